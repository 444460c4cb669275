"""Finds out which git command is running a hook. Git tells its reference-transaction hook nothing of that."""

from __future__ import annotations

import os

from gitext.value import Value

_OPTIONS_WITH_A_VALUE = ("-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source")


class Invocation(Value):
    command: str = ""
    arguments: tuple[str, ...] = ()

    def has(self, *options: str) -> bool:
        """Whether one of these long options was given. Git also takes the start of an option's name."""
        given = [word for word in self.arguments if word.startswith("--") and len(word) > 2]
        return any(option.startswith(word) for option in options for word in given)

    @property
    def operands(self) -> list[str]:
        return [word for word in self.arguments if not word.startswith("-")]


def calling_command() -> Invocation:
    """The nearest git above this process, or an empty Invocation where a sandbox hides it."""
    import psutil

    try:
        parent = psutil.Process().parent()
        while parent and not (nearest := parse(parent.cmdline())).command:
            parent = parent.parent()
        if parent is None:
            return Invocation()
        above = parent.parent() if nearest.command == "commit" else None
        outer = parse(above.cmdline()) if above else Invocation()
    except psutil.Error:
        return Invocation()
    # These two leave the commit to a child when its message is to be edited.
    return outer if outer.command in ("cherry-pick", "revert") else nearest


def process_of(command: str) -> int | None:
    """The id of the nearest process above this one that runs that git command, unless a sandbox hides it."""
    import psutil

    try:
        return next((it.pid for it in psutil.Process().parents() if parse(it.cmdline()).command == command), None)
    except psutil.Error:
        return None


def parse(words: list[str]) -> Invocation:
    program = os.path.basename(words[0]) if words else ""
    if program.startswith("git-"):
        return Invocation(command=program.removeprefix("git-"), arguments=tuple(words[1:]))
    remaining = iter(words[1:] if program == "git" else [])
    for word in remaining:
        if word in _OPTIONS_WITH_A_VALUE:
            next(remaining, None)
        elif not word.startswith("-"):
            return Invocation(command=word, arguments=tuple(remaining))
    return Invocation()
