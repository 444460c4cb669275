"""Labelled command lines, and the repository that they assume."""
