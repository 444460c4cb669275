"""Keeps a plain `git fetch` away from this clone's records.

Guides to git notes recommend the refspec `+refs/notes/*:refs/notes/*`. With it a fetch overwrites records that are not
shared yet, and `--prune` deletes them.
"""

from __future__ import annotations

from gitext.git import exchanging, refs
from gitext.sharing.names import PREFIXES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.project import Project


def shield_records(project: Project) -> None:
    """Adds a negative refspec beside each one that would write to a record ref. A mirror is meant to be overwritten."""
    repo = project.repo
    for remote in refs.remotes(repo):
        refspecs = repo.settings.get(f"remote.{remote}.fetch", [])
        wanted = dict.fromkeys(exclusion for refspec in refspecs for exclusion in _exclusions(refspec))
        for exclusion in wanted:
            if exclusion not in refspecs and not repo.is_enabled(f"remote.{remote}.mirror"):
                exchanging.add_fetch_refspec(repo, remote, exclusion)
                project.listener.warn(f"Added {exclusion} to remote.{remote}.fetch, so that a fetch spares records.")


def _exclusions(refspec: str) -> list[str]:
    source, _, destination = refspec.removeprefix("+").partition(":")
    if destination.startswith(PREFIXES):
        return [f"^{source}"]
    stem = destination.removesuffix("*")
    covered = [prefix for prefix in PREFIXES if destination.endswith("*") and prefix.startswith(stem)]
    return ["^" + source.replace("*", f"{prefix.removeprefix(stem)}*") for prefix in covered]
