"""The lint ratchet: what linters report, what the baseline allows, and how a baseline may change."""
