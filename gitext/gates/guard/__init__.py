"""The ref guard lets the default branch move only as the workflow allows."""
