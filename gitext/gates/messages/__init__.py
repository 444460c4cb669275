"""Commit messages: the one being written, and those of a range."""
