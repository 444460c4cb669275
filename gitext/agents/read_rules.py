"""Refuses a tool call that would show an agent a denied file or a sealed value."""

from __future__ import annotations

import itertools
import os
from collections.abc import Sequence

from gitext.agents.denied_paths import DeniedPaths
from gitext.agents.places import Places
from gitext.agents.shell.model import UNKNOWN_FOLDER, GitextCall, Read
from gitext.errors import Refusal
from gitext.git.command_line import Options
from gitext.project.project import Project
from gitext.text import shell_word, some

MAX_EXPANDED = 2000

_SEALED_FILE = ".repo/env.toml"
_ASK = "Ask the person you work for if you need more. They can lift this in [agents] deny."


def judge_reads(project: Project, places: Places, reads: Sequence[Read]) -> Refusal | None:
    """Refuses the first read that names a denied path, or would print a denied file that it comes upon."""
    denied = DeniedPaths(project, places)
    if denied.is_off:
        return None
    return next(filter(None, (_judge_read(read, denied, places) for read in dict.fromkeys(reads))), None)


def judge_env_command(project: Project, places: Places, call: GitextCall) -> Refusal | None:
    """Refuses the `env` commands that print sealed values."""
    options = Options(call.arguments, "--scope --format")
    command, started = options.operands[:2], options.after_dashes or options.operands[2:]
    reveals = (
        command == ["env", "export"]
        or (command == ["env", "get"] and options.has("--reveal"))
        or (command == ["env", "run"] and (started == ["env"] or started[:1] == ["printenv"]))
    )
    if not reveals or options.has("-h --help"):
        return None
    root = places.top_level(call.folder or os.sep) or os.path.realpath(project.repo.root or os.sep)
    if DeniedPaths(project, places).lifts(os.path.join(root, _SEALED_FILE)):
        return None
    return Refusal(
        "READ_DENIED",
        "Agents may not see sealed values, so the command was not run.",
        remediation="Give them to a program without showing them: git repo env run -- COMMAND\n"
        "List their names: git repo env ls",
    )


def _judge_read(read: Read, denied: DeniedPaths, places: Places) -> Refusal | None:
    path = os.path.join(places.top_level(read.path) or read.path, read.from_root) if read.from_root else read.path
    expanded = _expand(path)
    if read.search is None and read.copied_to is None and os.path.isdir(path):
        # A pattern such as secrets/** names all that is in a folder, but not the folder.
        expanded.append(os.path.join(path, "*"))
    if read.search is None or expanded == [path]:
        shown = (each for each in expanded if denied.covers(each) and not _stays_denied(each, read.copied_to, denied))
        if found := next(shown, None):
            return _refuse_read(found)
    if read.search is None:
        return None
    from gitext.agents import searches

    printed = searches.list_printed(expanded, read.search, denied, places)
    return _refuse_search(printed) if printed else None


def _stays_denied(source: str, target: str | None, denied: DeniedPaths) -> bool:
    """Tells whether a copy is as hidden as its source, like a worktree's `.env` from the main checkout's."""
    if target is None:
        return False
    return denied.covers(os.path.join(target, os.path.basename(source)) if os.path.isdir(target) else target)


def _expand(path: str) -> list[str]:
    """Lists the paths that the shell makes of braces and wildcards. A path that exists stands for itself."""
    if not any(mark in path for mark in "*?[{") or os.path.lexists(path):
        return [path]
    import glob

    import bracex

    # The folders that exist are no pattern, whatever their names hold.
    folder = os.path.dirname(path)
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    try:
        forms = bracex.expand(path[len(folder) :].lstrip(os.sep), limit=MAX_EXPANDED)
    except (bracex.ExpansionLimitException, RecursionError):
        return []
    names = itertools.chain.from_iterable(glob.iglob(form, root_dir=folder) for form in forms)
    return [os.path.join(folder, name) for name in itertools.islice(names, MAX_EXPANDED)]


def _refuse_read(path: str) -> Refusal:
    name = os.path.normpath(path).removeprefix(UNKNOWN_FOLDER + os.sep)
    return Refusal(
        "READ_DENIED",
        f"Agents may not read {name}, which may hold secrets, so the call was not run.",
        remediation=f"Programs may still load it, and you may read an example such as .env.example. {_ASK}",
    )


def _refuse_search(paths: Sequence[str]) -> Refusal:
    names = sorted({os.path.basename(path) for path in paths})[:5]
    for_grep = " ".join(f"--exclude={shell_word(name)}" for name in names)
    for_ripgrep = " ".join(f"-g {shell_word(f'!{name}')}" for name in names)
    for_git = " ".join(shell_word(f":!*{name}") for name in names)
    return Refusal(
        "READ_DENIED",
        f"This would print lines of {some(paths)}, which agents may not read, so it was not run.",
        remediation="Name a narrower folder or kind of file, list only the files' names, or leave those out.\n"
        f"With grep: {for_grep}\nWith rg: {for_ripgrep}\nWith git: -- {for_git}",
    )
