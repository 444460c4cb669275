"""Parses git command lines, and finds the one that is running a hook, which git does not tell its hooks."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence

from gitext import files
from gitext.value import Value

_GLOBAL_OPTIONS_WITH_A_VALUE = "-C -c --git-dir --work-tree --namespace --config-env --attr-source"


class Options:
    """Tells a command's options from their values and its operands, so that data is never taken for an option."""

    def __init__(self, words: Sequence[str], valued: str = "", *, attached: str = "", stop: bool = False) -> None:
        """Parses the words.

        `valued` lists the options that take a value, and `attached` those whose value can only follow at once.

        With `stop`, the first operand ends the options, as for a program that starts another.
        """
        self.given: list[tuple[str, str | None]] = []
        self.operands: list[str] = []
        self.after_dashes: list[str] | None = None
        self._valued, self._attached = valued.split(), attached.split()
        rest = list(reversed(words))
        while rest:
            word = rest.pop()
            if word == "--":
                self.after_dashes = rest[::-1]
                break
            if word.startswith("--"):
                name, has_value, value = word.partition("=")
                takes_next = not has_value and name in self._valued and rest
                self.given.append((name, rest.pop() if takes_next else value if has_value else None))
            elif word.startswith("-") and word != "-":
                self._cluster(word, rest)
            else:
                self.operands += [word, *reversed(rest)] if stop else [word]
                rest = [] if stop else rest

    def _cluster(self, word: str, rest: list[str]) -> None:
        for position, letter in enumerate(word[1:], 2):
            name = f"-{letter}"
            if name in self._valued or name in self._attached:
                self.given.append((name, word[position:] or (rest.pop() if rest and name in self._valued else None)))
                return
            self.given.append((name, None))

    @property
    def all_operands(self) -> list[str]:
        return [*self.operands, *(self.after_dashes or ())]

    def has(self, names: str) -> bool:
        """Says whether any of these options is given. Git and the GNU tools accept the start of a long one."""
        wanted = names.split()
        return any(
            name == full or (len(name) > 4 and full.startswith(name)) for name, _ in self.given for full in wanted
        )

    def values(self, names: str) -> list[str]:
        return [value for name, value in self.given if value is not None and name in names.split()]


def parse_global_options(arguments: Sequence[str]) -> Options:
    """Parses the words after `git`. The operands are the subcommand and all its arguments."""
    return Options(arguments, _GLOBAL_OPTIONS_WITH_A_VALUE, stop=True)


class Invocation(Value):
    """A git subcommand with its arguments."""

    command: str = ""
    arguments: tuple[str, ...] = ()

    def has(self, *options: str) -> bool:
        """Says whether one of these long options was given. Git also takes the start of an option's name."""
        given = [word for word in self.arguments if word.startswith("--") and len(word) > 2]
        return any(option.startswith(word) for option in options for word in given)

    def value_of(self, option: str) -> str:
        """Returns the last value given to a long option, in either of its forms."""
        return next(reversed(Options(self.arguments, option).values(option)), "")

    @property
    def operands(self) -> list[str]:
        return [word for word in self.arguments if not word.startswith("-")]


def calling_command() -> Invocation:
    """Finds the nearest git above this process. The result is empty where a sandbox hides it."""
    above = (parse_invocation(words) for _, words in ancestors())
    nearest = next((invocation for invocation in above if invocation.command), Invocation())
    outer = next(above, nearest) if nearest.command == "commit" else nearest
    # These two leave the commit to a child when its message is to be edited.
    return outer if outer.command in ("cherry-pick", "revert") else nearest


def rewriting_tool() -> str | None:
    """Names the tool above this process that is rewriting whole histories, if there is one."""
    # The first word of a script's process is its interpreter.
    for caller in (parse_invocation(words[start:]) for _, words in ancestors() for start in (0, 1)):
        if caller.command in ("filter-repo", "filter-branch"):
            return caller.command
        if caller.command == "lfs" and caller.operands[:1] == ["migrate"] and not caller.has("--no-rewrite"):
            return "lfs migrate"
    return None


def process_of(command: str) -> int | None:
    """Returns the id of the nearest process above this one that runs that git command, unless a sandbox hides it."""
    return next((pid for pid, words in ancestors() if parse_invocation(words).command == command), None)


def ancestors() -> Iterator[tuple[int, list[str]]]:
    """Yields the id and the words of each process above this one, as far as they can be seen."""
    # psutil reads the same two files on Linux, but its import would be half of the pre-push hook's time.
    return _ancestors_in_proc() if sys.platform == "linux" else _ancestors_by_psutil()


def _ancestors_in_proc() -> Iterator[tuple[int, list[str]]]:
    try:
        pid = os.getppid()
        while status := files.read_bytes(f"/proc/{pid}/stat"):
            yield pid, os.fsdecode(files.read_bytes(f"/proc/{pid}/cmdline") or b"").split("\0")[:-1]
            # The state and the parent follow the program's name, which is in brackets and may hold anything.
            pid = int(status.rpartition(b")")[2].split()[1])
    except OSError:
        return


def _ancestors_by_psutil() -> Iterator[tuple[int, list[str]]]:
    import psutil

    try:
        for parent in psutil.Process().parents():
            yield parent.pid, parent.cmdline()
    except psutil.Error:
        return


def parse_invocation(words: list[str]) -> Invocation:
    """Parses the command line of a process. The result is empty if the program is not git."""
    program = os.path.basename(words[0]) if words else ""
    if program.startswith("git-"):
        return Invocation(command=program.removeprefix("git-"), arguments=tuple(words[1:]))
    command, *arguments = parse_global_options(words[1:] if program == "git" else []).operands or [""]
    return Invocation(command=command, arguments=tuple(arguments))
