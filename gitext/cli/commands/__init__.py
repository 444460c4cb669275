"""The commands. Those that need different parts of gitext are in different modules, so that each starts quickly."""
