"""Judges a push: before it leaves a clone, and again when it reaches a server."""
