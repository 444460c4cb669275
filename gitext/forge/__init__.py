"""Forges: pull requests and CI jobs on GitHub and GitLab, through their own command-line programs."""
