"""Results that wait for their owner's next turn."""
