"""The command line: a file for each command group. It decides nothing."""
