"""The commands that a project has given names to."""
