"""Runs named commands when something happens to a branch."""
