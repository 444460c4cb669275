"""The rules that commits and ref updates must meet, in hooks, in `finish`, on the server and in CI."""
