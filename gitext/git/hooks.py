"""Tells git where its hooks are, and asks it to run one.

Finds out which git command is running a hook. Git tells its reference-transaction hook nothing of that.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator

from gitext import files
from gitext.git.process import Finished
from gitext.git.repository import ANY_STATUS, Repository
from gitext.value import Value

CONFIG_HOOKS_SINCE = (2, 54)
_NO_SUCH_KEY = 5

NO_HOOK_FILES = ("-c", "core.hooksPath=/dev/null")
NO_GUARD_IN_CONFIG = ("-c", "hook.gitext-reference-transaction.enabled=false")


def hooks_paths(repo: Repository) -> list[str]:
    """Each core.hooksPath that holds for all worktrees and outlasts this command. The last one wins."""
    if "core.hookspath" not in repo.settings:
        return []
    fields = repo.run("config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath", ok=(0, 1)).fields
    scoped = zip(fields[::2], fields[1::2], strict=True)
    return [path for scope, path in scoped if scope not in ("command", "worktree")]


def add_include(repo: Repository, path: str) -> None:
    repo.run("config", "--local", "--add", "include.path", path)
    repo.forget_settings()


def remove_include(repo: Repository, path: str) -> None:
    repo.run("config", "--local", "--fixed-value", "--unset-all", "include.path", path, ok=(0, _NO_SUCH_KEY))
    repo.forget_settings()


def quote_config_value(value: str) -> str:
    """A value or a subsection's name, as a git config file spells it."""
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


def run_hook(
    repo: Repository, event: str, arguments: list[str], *, settings: dict[str, str], env: dict[str, str]
) -> Finished:
    options = [word for key, value in settings.items() for word in ("-c", f"{key}={value}")]
    return repo.run(*options, "hook", "run", event, "--", *arguments, env=env, ok=ANY_STATUS)


_OPTIONS_WITH_A_VALUE = ("-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source")


class Invocation(Value):
    command: str = ""
    arguments: tuple[str, ...] = ()

    def has(self, *options: str) -> bool:
        """Whether one of these long options was given. Git also takes the start of an option's name."""
        given = [word for word in self.arguments if word.startswith("--") and len(word) > 2]
        return any(option.startswith(word) for option in options for word in given)

    def value_of(self, option: str) -> str:
        """The last value given to a long option, in either of its forms."""
        value = ""
        for word, following in zip(self.arguments, (*self.arguments[1:], ""), strict=False):
            name, equals, attached = word.partition("=")
            if name == option:
                value = attached if equals else following
        return value

    @property
    def operands(self) -> list[str]:
        return [word for word in self.arguments if not word.startswith("-")]


def calling_command() -> Invocation:
    """The nearest git above this process, or an empty Invocation where a sandbox hides it."""
    above = (parse_invocation(words) for _, words in ancestors())
    nearest = next((invocation for invocation in above if invocation.command), Invocation())
    outer = next(above, nearest) if nearest.command == "commit" else nearest
    # These two leave the commit to a child when its message is to be edited.
    return outer if outer.command in ("cherry-pick", "revert") else nearest


def rewriting_tool() -> str | None:
    """The name of the tool above this process that is rewriting whole histories, if there is one."""
    # The first word of a script's process is its interpreter.
    for caller in (parse_invocation(words[start:]) for _, words in ancestors() for start in (0, 1)):
        if caller.command in ("filter-repo", "filter-branch"):
            return caller.command
        if caller.command == "lfs" and caller.operands[:1] == ["migrate"] and not caller.has("--no-rewrite"):
            return "lfs migrate"
    return None


def process_of(command: str) -> int | None:
    """The id of the nearest process above this one that runs that git command, unless a sandbox hides it."""
    return next((pid for pid, words in ancestors() if parse_invocation(words).command == command), None)


def ancestors() -> Iterator[tuple[int, list[str]]]:
    """The id and the words of each process above this one, as far as they can be seen."""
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
