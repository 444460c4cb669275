"""Judges a range of commits by its messages and its evidence, as CI and the server do."""
