"""Environment values that are committed, each plain or sealed with age."""
