"""Installed packages of commands and checks, and how they extend a config."""
