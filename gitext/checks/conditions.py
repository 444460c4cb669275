"""Digests what a pass depends on besides files and config: the `pass_env` values, and the programs on PATH.

A digest from here can be guessed from a short value, so it never goes into a record or into output.
"""

from __future__ import annotations

import functools
import os

from gitext.checks import inputs, variables
from gitext.checks.environment import Surroundings, find_program
from gitext.project.config.model import Config
from gitext.project.project import Project

# A script or a Makefile starts these without `run` naming them.
_TOOLCHAINS = ("python", "python3", "node", "ruby", "java", "go", "cargo", "cc")


def digest(project: Project, config: Config, check: str | None = None) -> str:
    """Returns a digest of a check's conditions, or with no name of setup's."""
    commands = (config.worktree.setup or "", config.checks[check].run if check else "")
    given = variables.passable(project.variables)
    outside = _find_outside_variables(project, tuple(given.items()))
    folders = [folder for folder in outside.get("PATH", os.defpath).split(os.pathsep) if os.path.isabs(folder)]
    names = sorted({*_TOOLCHAINS, *(word for command in commands for word in inputs.words(command))})
    # A word with a slash is a file of the tree, or the same for every caller.
    found = [find_program(name, os.sep, folders) for name in names if "/" not in name]
    programs = [_identify_program(program) for program in found if program]
    passed = variables.named(given, variables.pass_env(config, check))
    return inputs.digest(passed, variables.named(outside, variables.SELECTORS), programs)


# `status` asks once for each worktree. The programs are not cached, as one may be upgraded while the lander runs.
@functools.lru_cache(maxsize=64)
def _find_outside_variables(project: Project, given: tuple[tuple[str, str], ...]) -> dict[str, str]:
    """Returns the fixed variables, without what leads into a checkout."""
    return Surroundings(project, None).without_other_checkouts(variables.allowed(dict(given), ()))


def _identify_program(program: str) -> tuple[str, int, int]:
    """Returns a program's path, size and time.

    Only the folder is resolved, because the Pythons of different environments are links to one file.
    """
    folder, name = os.path.split(program)
    status = os.stat(program)
    return os.path.join(os.path.realpath(folder), name), status.st_size, status.st_mtime_ns
