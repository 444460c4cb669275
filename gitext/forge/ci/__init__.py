"""CI: what the jobs on a commit say, kept in notes, and waiting for them."""
