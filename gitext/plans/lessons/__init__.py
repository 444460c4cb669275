"""Lessons: mistakes that outlive a task, shown to whoever next touches the same files."""
