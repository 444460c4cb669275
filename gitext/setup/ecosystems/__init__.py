"""Guesses a project's setup command and checks from its files, with one module for each ecosystem."""
