"""Environment values that are committed, each plain or sealed with age."""

ENV_PATH = ".repo/env.toml"
KEY_VARIABLE = "GITEXT_ENV_KEY"
SCOPE_VARIABLE = "GITEXT_ENV"
GIVEN_VARIABLE = "GITEXT_ENV_GIVEN"
"""Tells a child which file's values, and which scope's, its environment already holds."""
