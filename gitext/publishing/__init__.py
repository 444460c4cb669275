"""`push`: publishes a branch with its records."""
