"""Sharing: exchanges records with a remote, and merges them so that none is lost."""
