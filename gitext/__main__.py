"""Runs the command line as `python -m gitext`."""

from gitext.cli.main import main

main()
