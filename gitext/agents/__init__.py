"""Coding agents: one policy behind the hooks of every host."""
