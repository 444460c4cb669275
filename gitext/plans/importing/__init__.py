"""Brings in the plans and lessons that other tools keep as files."""
