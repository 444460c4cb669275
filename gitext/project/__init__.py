"""What every feature stands on: the project, its config, its records and its local state."""
