"""Measures gitext beside its peers, in one run. README.md says how to add a benchmark."""
