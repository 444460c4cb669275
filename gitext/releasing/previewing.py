"""Says what the next release would be, and changes nothing."""

from __future__ import annotations

from gitext.git import history
from gitext.policy import versions
from gitext.policy.versions import Version
from gitext.project import Project
from gitext.releasing.deriving import Draft, History
from gitext.value import Value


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
    draft = past.draft(wanted)
    return described("planned", past, draft) if draft else Release(state="nothing", tag=past.last_tag)


def history_at(project: Project, tip: str | None = None) -> History:
    tip = tip or project.default_tip()
    if tip is None:
        from gitext.landing.subject import no_default_branch

        raise no_default_branch(project)
    return History(project, project.gate_config().release, tip)


def described(state: str, past: History, draft: Draft) -> Release:
    version = versions.written(draft.version)
    return Release(
        state=state, version=version, tag=past.tag(draft.version), notes=draft.notes, files=tuple(draft.files)
    )
