"""The line in which clones wait to push one branch, so that each checks its landings on a tip that stays."""
