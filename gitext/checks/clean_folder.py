"""Finds what a failed check lacked in the clean folder, a landing worktree, and a user's checkout has.

Only what was seen counts: a thing that the check's output reports as not found, or a pass on record.
"""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Sequence

from gitext import files
from gitext.checks.results import FAILED, CheckResult
from gitext.git import trees, worktrees
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import CheckRecord

_READ_CHARACTERS = 1 << 20
_MOST_NAMES = 50
_NOT_FOUND = re.compile(
    r"not found|no such file|no module named|ENOENT|does not exist"
    r"|(cannot|could not|failed to) (find|open|load|resolve)",
    re.IGNORECASE,
)
# A name is quoted, or stands before the complaint as in `sh: 1: pytest: not found`.
_NAME = re.compile(
    r"""['"`]([^\s'"`]+)['"`]|(?<!\S)([^\s:'"`]+): (?:command not found|not found|No such file)"""
    r"|(?:No module named|cannot open) ([\w./-]+)"
)
_LEADING_DOTS = re.compile(r"^(\.\.?/)+")
_INSTALL_FOLDERS = ("bin", ".bin", "lib/python*/site-packages")


def explain_failure(project: Project, root: str, result: CheckResult) -> CheckResult:
    """Adds to a check that failed in `root` what is known of why it would fail only there."""
    if result.state != FAILED or result.timed_out:
        return result
    runs = [run for run in store.read(project, CheckRecord, result.inputs) if run.definition == result.definition]
    # Content that has passed in a clean folder, or failed in a checkout, has another fault.
    if any((run.result == "pass") == run.clean for run in runs):
        return result
    names = _list_unfound_names(result, root)
    passed_in_place = any(not run.clean for run in runs)
    if not (names or passed_in_place):
        return result

    lacked: set[str] = set()
    absent: set[str] = set()
    checkouts = {repo.root: repo for repo in (worktrees.home(project.repo), project.repo) if repo.root}
    for checkout, repo in checkouts.items():
        ignored = trees.ignored_paths(repo)
        absent.update(path for path in ignored if _is_worth_naming(checkout, path))
        lacked.update(path for name in names for path in _find_ignored(checkout, ignored, name))
    return result.replace(
        passed_in_place=passed_in_place,
        not_found=_select_absent(root, lacked),
        left_out=_select_absent(root, absent) if passed_in_place else (),
    )


def _list_unfound_names(result: CheckResult, root: str) -> list[str]:
    """Lists the programs, modules and paths that the output reports as not found."""
    lines = result.tail.splitlines()
    if result.log and os.path.isfile(result.log):
        with open(result.log, encoding="utf-8", errors="replace") as log:
            lines += log.read(_READ_CHARACTERS).splitlines()
    found = ("".join(groups) for line in lines if _NOT_FOUND.search(line) for groups in _NAME.findall(line))
    names = (_LEADING_DOTS.sub("", name.removeprefix("file://").removeprefix(f"{root}/")) for name in found)
    return list(dict.fromkeys(name for name in names if name and not os.path.isabs(name)))[:_MOST_NAMES]


def _find_ignored(checkout: str, ignored: Sequence[str], name: str) -> Iterator[str]:
    """Yields the ignored paths of a checkout that are the named file, or the program or package of that name."""
    for path in ignored:
        # A test in `packages/a` calls `packages/a/dist/index.js` by the name `dist/index.js`.
        spellings = [named for named in (name, os.path.join(os.path.dirname(path), name)) if _is_below(named, path)]
        if spellings:
            # A module is often named without its extension.
            if any(glob.glob(f"{glob.escape(named)}*", root_dir=checkout) for named in spellings):
                yield path
        elif os.path.isdir(os.path.join(checkout, path)):
            folders = [f"{glob.escape(path)}/{folder}" for folder in _INSTALL_FOLDERS]
            if os.path.basename(path) == "node_modules":
                folders.append(glob.escape(path))
            for folder in folders:
                for ending in ("", ".py"):
                    yield from glob.glob(f"{folder}/{glob.escape(name)}{ending}", root_dir=checkout)


def _is_below(path: str, folder: str) -> bool:
    return files.is_within(f"/{path}", f"/{folder}")


def _is_worth_naming(checkout: str, path: str) -> bool:
    """Leaves out caches and gitext's own folders, such as that of the worktrees."""
    is_cache = path.endswith(("__pycache__", "_cache", ".pyc", ".DS_Store"))
    holds_worktrees = any(glob.iglob(f"{glob.escape(os.path.join(checkout, path))}/*/.git"))
    return not (is_cache or holds_worktrees or path.startswith(".repo/"))


def _select_absent(root: str, paths: set[str]) -> tuple[str, ...]:
    return tuple(sorted(path for path in paths if not os.path.lexists(os.path.join(root, path))))[:_MOST_NAMES]
