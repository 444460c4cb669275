"""Says what the next release would be, and changes nothing."""

from __future__ import annotations

from gitext.errors import Refusal
from gitext.git import history, tags
from gitext.project.project import Project
from gitext.text import shell_word
from gitext.value import Value
from gitext.workflow.landing.preflight import build_no_default_branch_error
from gitext.workflow.release.next_release import Draft, History
from gitext.workflow.release.versions import Version


class Release(Value):
    state: str
    """One of "released", "proposed", "planned" and "nothing"."""
    version: str | None = None
    tag: str | None = None
    commit: str | None = None
    notes: str = ""
    files: tuple[str, ...] = ()
    pull_request: str | None = None


def preview(project: Project, wanted: Version | None) -> Release:
    project = project.from_home()
    tip, upstream = project.default_tip(), project.upstream_tip()
    is_behind = tip and upstream and history.is_ancestor(project.repo, tip, upstream)
    past = history_at(project, upstream if is_behind else tip)
    if project.remote and not past.last_tag:
        _require_fetched_tags(project, project.remote)
    draft = past.draft(wanted)
    return described("planned", past, draft) if draft else Release(state="nothing", tag=past.last_tag)


def _require_fetched_tags(project: Project, remote: str) -> None:
    """A clone that was made without tags looks like a project that has never been released."""
    if tags.on_remote(project.repo, remote).keys() - tags.names(project.repo):
        raise Refusal(
            "HISTORY_INCOMPLETE",
            f"This clone lacks tags that {remote} has, so the last release is unknown.",
            remediation=f"git fetch --tags {shell_word(remote)}",
        )


def history_at(project: Project, tip: str | None = None) -> History:
    tip = tip or project.default_tip()
    if tip is None:
        raise build_no_default_branch_error(project)
    return History(project, tip)


def described(state: str, past: History, draft: Draft) -> Release:
    version = str(draft.version)
    return Release(
        state=state, version=version, tag=past.tags.name(draft.version), notes=draft.notes, files=tuple(draft.files)
    )
