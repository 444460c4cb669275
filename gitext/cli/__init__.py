"""The command line parses, prints and exits, and decides nothing."""
