"""Merges a pull request on its forge: `pr merge`, and the end of `finish --auto`."""
