"""Finds what an update of a record ref would erase. It only reads, so it works in pre-receive's quarantine."""

from __future__ import annotations

from collections.abc import Mapping

from gitext.git import history
from gitext.git.refs import RefUpdate
from gitext.git.repository import Repository
from gitext.project.project import Project
from gitext.project.records import notes
from gitext.project.records.model import NOTES_PREFIX
from gitext.project.sharing.record_refs import is_record_ref
from gitext.text import counted


def lost_records(project: Project, update: RefUpdate) -> list[str]:
    """Returns a phrase for each thing that the update would erase, and none if it only adds."""
    repo, ref, old, new = project.repo, update.ref, update.old, update.new
    if not is_record_ref(ref) or old is None or not _is_commit(repo, old):
        return []
    if new is None or not _is_commit(repo, new):
        return [f"everything in {ref}"]
    if not ref.startswith(NOTES_PREFIX):
        return [] if history.is_ancestor(repo, old, new) else [f"the history of {ref} up to {old[:12]}"]
    differing = history.difference(repo, old, new)
    lost = missing_lines(repo, new, own=differing.second, other=differing.first)
    return [f"{counted(len(lines), 'record')} on {subject[:12]} in {ref}" for subject, lines in lost.items()]


def missing_lines(
    repo: Repository, tip: str, *, own: Mapping[str, str], other: Mapping[str, str]
) -> dict[str, list[bytes]]:
    """Finds the lines of each note that `tip` lacks, given the files in which it and another notes tree differ."""
    moved = notes.by_subject(repo, own)
    missing = {}
    for subject, blobs in notes.by_subject(repo, other).items():
        # A change of fan-out moves every note and changes none.
        if changed := [blob for blob in blobs if blob not in moved.get(subject, ())]:
            held = set(notes.lines_of(repo, notes.blobs_of(repo, tip, subject).values()))
            if lines := [line for line in notes.lines_of(repo, changed) if line not in held]:
                missing[subject] = lines
    return missing


def _is_commit(repo: Repository, object_id: str) -> bool:
    found = repo.find(object_id)
    return found is not None and found.kind == "commit"
