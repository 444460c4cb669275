"""Says what the next release would be, and changes nothing."""

from __future__ import annotations

from typing import Literal

from gitext.errors import Refusal
from gitext.git import history, tags
from gitext.project.project import Project
from gitext.text import shell_word
from gitext.value import Value
from gitext.workflow.landing.preflight import build_no_default_branch_error
from gitext.workflow.release.next_release import ReleaseDraft, ReleaseHistory
from gitext.workflow.versions import Version

ReleaseState = Literal["released", "proposed", "planned", "nothing"]


class Release(Value):
    """How far a `release` got, or what a dry run would do."""

    state: ReleaseState
    version: str | None = None
    tag: str | None = None
    commit: str | None = None
    notes: str = ""
    files: tuple[str, ...] = ()
    pull_request: str | None = None


def preview_release(project: Project, wanted: Version | None) -> Release:
    project = project.from_home()
    tip, upstream = project.default_tip(), project.upstream_tip()
    is_behind = tip and upstream and history.is_ancestor(project.repo, tip, upstream)
    past = read_history(project, upstream if is_behind else tip)
    if project.remote and not past.last_tag:
        _require_fetched_tags(project, project.remote)
    try:
        draft = past.draft_release(wanted)
    except Refusal as refusal:
        if refusal.code != "VERSION_UNCLEAR":
            raise
        # Whoever follows the hint has asked only for a preview, and a pushed tag cannot be taken back.
        raise refusal.replace(remediation=f"{refusal.remediation} --dry-run") from refusal
    return describe_draft("planned", past, draft) if draft else Release(state="nothing", tag=past.last_tag)


def _require_fetched_tags(project: Project, remote: str) -> None:
    """Refuses if the remote has tags that this clone lacks, since it would then look as if it was never released."""
    if tags.on_remote(project.repo, remote).keys() - tags.names(project.repo):
        raise Refusal(
            "HISTORY_INCOMPLETE",
            f"This clone lacks tags that {remote} has, so the last release is unknown.",
            remediation=f"git fetch --tags {shell_word(remote)}",
        )


def read_history(project: Project, tip: str | None = None) -> ReleaseHistory:
    tip = tip or project.default_tip()
    if tip is None:
        raise build_no_default_branch_error(project)
    return ReleaseHistory(project, tip)


def describe_draft(state: ReleaseState, past: ReleaseHistory, draft: ReleaseDraft) -> Release:
    version = str(draft.version)
    return Release(
        state=state,
        version=version,
        tag=past.tags.format_name(draft.version),
        notes=draft.notes,
        files=tuple(draft.files),
    )
