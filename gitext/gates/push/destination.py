"""Works out what a remote has, from what this clone remembers of it."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.gates.push.ref_updates import Destination
from gitext.git import push_updates, refs
from gitext.git.process import GitError
from gitext.git.refs import TAGS
from gitext.project.project import Project

_TRACKING = "refs/remotes/"


def survey(project: Project, remote: str, url: str, updates: Sequence[refs.RefUpdate]) -> Destination:
    """Works out which commits the remote has. `remote` is a remote's name, or the URL again."""
    repo = project.repo
    tracking = refs.list_refs(repo, _TRACKING)
    prefix = f"{_TRACKING}{push_updates.remote_named(repo, remote) or remote}/"
    known = {refs.HEADS + ref.removeprefix(prefix): tip for ref, tip in tracking.items() if ref.startswith(prefix)}
    # With nothing remembered, all of a new ref's history would look new.
    told = _ask_for_refs(project, url) if not known and any(update.old is None for update in updates) else {}
    told |= {update.ref: update.old for update in updates if update.old}
    known |= {ref: commit for ref, tip in told.items() if (commit := push_updates.commit_of(repo, tip))}

    # A fork lacks what teammates published, whichever of the two remotes the default branch follows.
    own_remote = f"{_TRACKING}{project.remote}/"
    default_branches = {
        f"{_TRACKING}{name}/{branch}" for name in refs.remotes(repo) for branch in (project.default_branch, "HEAD")
    }
    elsewhere = tuple(tip for ref, tip in tracking.items() if ref.startswith(own_remote) or ref in default_branches)
    return Destination(refs=known, elsewhere=elsewhere, merged_tip=project.upstream_tip())


def _ask_for_refs(project: Project, url: str) -> dict[str, str]:
    """Asks the remote for its branches and tags."""
    try:
        everything = push_updates.advertised(project.repo, url)
    except GitError:
        # A remote may take pushes and allow no reading. More commits are then judged, never fewer.
        return {}
    return {ref: tip for ref, tip in everything.items() if ref.startswith((refs.HEADS, TAGS))}
