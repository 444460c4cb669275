"""The entry points that git's hooks call. They import neither click nor anything else that is slow."""
