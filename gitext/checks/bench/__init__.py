"""Compares the speed of commands with each other, and with the same commands at another commit."""
