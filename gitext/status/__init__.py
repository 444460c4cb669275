"""The overview of a repository: its worktrees, and how they stand."""
