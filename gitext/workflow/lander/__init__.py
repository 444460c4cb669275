"""The lander: the one process that checks and lands the queue's branches."""
