"""Merging: how each forge is asked to merge a pull request, now or once it is ready."""
