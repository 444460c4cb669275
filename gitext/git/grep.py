"""Searches files on disk with git's grep, which knows each of the usual syntaxes of a pattern."""

from __future__ import annotations

import os
from collections.abc import Sequence

from gitext.git.process import LOCAL_VARIABLES, Git, environment_without


def list_matching(paths: Sequence[str], patterns: Sequence[str], options: Sequence[str]) -> list[str]:
    """Returns those of the absolute paths that have a matching line, or all of them if git cannot read a pattern."""
    folder = os.path.commonpath([os.path.dirname(path) for path in paths])
    wanted = [word for pattern in patterns for word in ("-e", pattern)]
    names = [os.path.relpath(path, folder) for path in paths]
    listing = ["grep", "--no-index", "--no-exclude-standard", "--no-color", "--no-full-name", "-l", "-z"]
    environment = environment_without(*LOCAL_VARIABLES)
    found = Git(["-C", folder, "--literal-pathspecs", *listing, *options, *wanted, "--", *names], environment).finish()
    return [os.path.join(folder, name) for name in found.fields] if found.status in (0, 1) else list(paths)
