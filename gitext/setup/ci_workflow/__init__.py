"""Carries out `init --ci`. `github` and `gitlab` are links to the recipes in contrib/, so a wheel has them too."""
