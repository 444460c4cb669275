"""Runs the configured checks, and remembers their passes by content."""
