"""Finds a note in a notes tree, and reads and writes its lines."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from gitext.git import history
from gitext.git.objects import GitObject
from gitext.git.repository import Repository

# After a fetch or a push git walks every tree of the old tip, so a second level of folders would make `sync` slower.
_FAN_OUT = 1
_DEEPEST_FAN_OUT = 3


def path_of(subject: str, fan_out: int = _FAN_OUT) -> str:
    """Returns the path of an object's note, with `fan_out` levels of two-character folders."""
    return "/".join([*(subject[2 * level : 2 * level + 2] for level in range(fan_out)), subject[2 * fan_out :]])


def by_subject(repo: Repository, files: Mapping[str, str]) -> dict[str, list[str]]:
    """Groups the blobs of a notes tree by the object that they annotate. Any other file is left out."""
    notes: dict[str, list[str]] = {}
    for path, blob in files.items():
        subject, fan_out = path.replace("/", ""), path.count("/")
        is_id = len(subject) == len(repo.null_id) and not subject.strip("0123456789abcdef")
        if is_id and fan_out <= _DEEPEST_FAN_OUT and path == path_of(subject, fan_out):
            notes.setdefault(subject, []).append(blob)
    return notes


def blobs_of(repo: Repository, tip: str | None, subject: str) -> dict[str, str]:
    """Returns the blobs of one object's note, by path."""
    return blobs_of_each(repo, tip, [subject])[subject]


def blobs_of_each(repo: Repository, tip: str | None, subjects: Iterable[str]) -> dict[str, dict[str, str]]:
    """Returns the blobs of each object's note, by path, reading each tree once.

    `git notes` picks the fan-out by the number of notes, so any may be in use.
    """
    found: dict[str, dict[str, str]] = {subject: {} for subject in subjects}
    below = {f"{tip}^{{tree}}": list(found)} if tip else {}
    for fan_out in range(_DEEPEST_FAN_OUT + 1):
        start = 2 * fan_out
        notes: dict[str, str] = {}
        deeper: dict[str, list[str]] = {}
        for tree, inside in zip(repo.find_each(below, content=True), below.values(), strict=True):
            for subject in inside:
                if tree and _may_hold(tree, subject[start:]):
                    notes[subject] = f"{tree.id}:{subject[start:]}"
                if tree and _may_hold(tree, subject[start : start + 2]):
                    deeper.setdefault(f"{tree.id}:{subject[start : start + 2]}", []).append(subject)
        for subject, blob in zip(notes, repo.find_each(notes.values()), strict=True):
            if blob and blob.kind == "blob":
                found[subject][path_of(subject, fan_out)] = blob.id
        below = deeper
    return found


def _may_hold(tree: GitObject, name: str) -> bool:
    """Says whether the tree may have that entry. The bytes of an id can look like a name, so git has the last word."""
    return tree.kind == "tree" and b" %s\0" % name.encode() in tree.content


def lines_of(repo: Repository, blobs: Iterable[str]) -> list[bytes]:
    return distinct_lines(history.object_content(repo, blob) for blob in blobs)


def distinct_lines(contents: Iterable[bytes]) -> list[bytes]:
    """Returns each line once, in order. `git notes` trims line ends, so space there does not tell two apart."""
    lines = (line.rstrip() for content in contents for line in content.split(b"\n"))
    return list(dict.fromkeys(filter(None, lines)))


def join_lines(lines: Iterable[bytes]) -> bytes:
    return b"".join(line + b"\n" for line in lines)


def rewrite_note(subject: str, old_paths: Iterable[str], content: bytes) -> dict[str, bytes | None]:
    """Returns the changes to a notes tree that leave the note in one blob."""
    return {**dict.fromkeys(old_paths), path_of(subject): content}
