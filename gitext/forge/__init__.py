"""Forges: pull requests and CI jobs on GitHub, GitLab, Gitea and Forgejo."""
