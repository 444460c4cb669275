"""Writes the files that connect coding agents to gitext, and takes them away again."""
