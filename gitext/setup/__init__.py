"""Sets gitext up in a repository, keeps its hooks working, and takes them out again."""
