"""The docs check: a generated index, and links and code samples that work."""
