"""The life of a change: its worktree, its landing, its push and its release."""
