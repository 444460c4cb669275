"""Outlines a repository's folders, files and definitions within a size budget."""
