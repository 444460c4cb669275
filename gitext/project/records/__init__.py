"""Records: immutable JSON lines in git notes. This package is the one way to append and read them."""
