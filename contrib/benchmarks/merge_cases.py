"""Repeats a clone's merges to find the files that conflicted, and what the maintainers made of them."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gitext.workflow.conflicts.sides import Sides

MOST_MERGES = 1500
MOST_FILES_OF_A_MERGE = 5

_HUNK = re.compile(
    r"^<<<<<<< [^\n]*\n(?P<ours>.*?)^\|\|\|\|\|\|\| [^\n]*\n(?P<base>.*?)^=======\n(?P<theirs>.*?)^>>>>>>> [^\n]*\n",
    re.DOTALL | re.MULTILINE,
)


@dataclass(frozen=True)
class Case:
    """A file on which git gives up. `marked` is git's result, and `committed` is the maintainers'."""

    sides: Sides
    marked: str
    committed: str

    def union(self) -> str:
        """Returns the file with both sides of each conflict, as `merge=union` leaves it."""
        return _HUNK.sub(lambda hunk: hunk["ours"] + hunk["theirs"], self.marked)

    def agrees_with(self, result: str) -> bool:
        """Tells whether the result keeps the same conflicting lines as the maintainers kept, in any order."""
        sections = (section for hunk in _HUNK.finditer(self.marked) for section in hunk.groups())
        disputed = _lines_with_words("".join(sections))
        return disputed.isdisjoint(_lines_with_words(result) ^ _lines_with_words(self.committed))


def find_cases(clone: Path, scratch: Path) -> Iterator[Case]:
    """Yields each distinct conflict of the clone's newest merges. The merges write only to the empty `scratch`."""
    subprocess.run(["git", "clone", "--quiet", "--mirror", "--shared", "--", clone, scratch], check=True)
    merges = _read(scratch, "rev-list", "--all", "--min-parents=2", "--max-parents=2", f"--max-count={MOST_MERGES}")
    seen: set[Sides] = set()
    for merge in merges.split():
        for case in _repeat_merge(scratch, merge):
            if case.sides not in seen:
                seen.add(case.sides)
                yield case


def _repeat_merge(git_dir: Path, merge: str) -> Iterator[Case]:
    parents = f"{merge}^1", f"{merge}^2"
    merge_tree = ("-c", "merge.conflictStyle=diff3", "merge-tree", "--write-tree", "--name-only", "--no-messages")
    tree, _, paths = _read(git_dir, *merge_tree, *parents).partition("\n")
    if not paths:
        return
    revisions = (_read(git_dir, "merge-base", *parents).strip(), *parents, tree, merge)
    for path in paths.splitlines()[:MOST_FILES_OF_A_MERGE]:
        versions = [_read(git_dir, "cat-file", "blob", f"{revision}:{path}") for revision in revisions]
        base, ours, theirs, marked, committed = versions
        if all(versions) and _HUNK.search(marked) and "\n<<<<<<< " not in committed:
            yield Case(Sides(path=path, base=base, ours=ours, theirs=theirs), marked, committed)


def _read(git_dir: Path, *arguments: str) -> str:
    """Returns git's output whatever its status, as a conflict and a file that one side lacks are both expected."""
    finished = subprocess.run(["git", "--git-dir", git_dir, *arguments], capture_output=True)
    return finished.stdout.decode(errors="replace")


def _lines_with_words(text: str) -> set[str]:
    return {line.strip() for line in text.splitlines() if re.search(r"\w", line)}
