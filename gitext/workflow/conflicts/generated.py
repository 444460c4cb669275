"""Says which files are generated, and what it takes to regenerate them."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.project.config.model import Config
from gitext.project.globs import Globs
from gitext.project.records.kinds import ResolvedFile
from gitext.value import Value

REGENERATE_RULE = "regenerate"


class Order(Value):
    """A request to regenerate files. `commit` has the merged sources, and the landed side's version of `paths`."""

    branch: str
    commit: str
    paths: tuple[str, ...]
    config: Config
    remediation: str = "git repo worktree update"
    """What to do if a command fails."""


def list_generated(files: Sequence[ResolvedFile]) -> list[str]:
    """Lists the settled files that still hold the landed side's content, and have yet to be regenerated."""
    return list(dict.fromkeys(file.path for file in files if file.rule == REGENERATE_RULE))


def find_command(config: Config, path: str) -> str | None:
    """Finds the command that regenerates the file. The first pattern that matches counts."""
    commands = config.landing.regenerate
    return next((command for pattern, command in commands.items() if Globs([pattern]).matches(path)), None)
