"""The worktrees that gitext manages: adding, listing, cleaning up and bringing back."""
