"""Lands branches on the default branch: checked, in batches, and safe against a crash at any point."""
