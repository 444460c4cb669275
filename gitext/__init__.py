"""A git extension for repositories where many people and coding agents work at once."""

__version__ = "0.2.0"
