"""Writes a pull request's title and body, and keeps them current for as long as nobody has edited them.

This clone notes what it last wrote. A title or a body is rewritten only while the forge still shows just that.
"""

from __future__ import annotations

import hashlib
import re
import time
from collections.abc import Sequence

from gitext import files
from gitext.errors import Refusal
from gitext.forge.base import Forge
from gitext.forge.model import Description, PullRequest
from gitext.git import history, trees
from gitext.git.history import Commit
from gitext.git.repository import Repository
from gitext.plans.approvals.gate import load_or_fault
from gitext.plans.model import Plan
from gitext.project import state_files
from gitext.project.project import Project
from gitext.project.records.secret_screen import refuse_secrets
from gitext.project.registry import Label
from gitext.value import Value
from gitext.workflow.landing.replay import Replayed

# These are below what any of the forges keeps, also with a draft's prefix, so what is written reads back the same.
MAX_TITLE = 240
MAX_BODY = 60_000
_MAX_TEMPLATE_BYTES = 20_000
_NOTES_KEPT_SECONDS = 365 * 24 * 3600
_FRONTMATTER = r"\A---\n.*?\n---\n"


class Wording(Value):
    """A title and a body, either of which may be absent: those that a user gave, or those that gitext wrote."""

    title: str | None = None
    body: str | None = None


class Draft(Value):
    """The text for a pull request, screened for secrets."""

    given: Wording
    generated: Description

    @property
    def description(self) -> Description:
        body = self.generated.body if self.given.body is None else self.given.body
        return Description(title=self.given.title or self.generated.title, body=body)


def write_draft(project: Project, forge: Forge, replayed: Replayed, label: Label | None, given: Wording) -> Draft:
    """Writes the text from the plan, the commits and the template, and refuses it if it would publish a secret."""
    commits = history.commits(project.repo, [replayed.tip], [replayed.base])
    plan = load_or_fault(project, label.plan) if label and label.plan else None
    planned = describe_plan(plan, label.phase) if label and isinstance(plan, Plan) else ""
    upstream = project.onto(None).upstream_tip()
    template = read_template(project.repo, upstream, forge.TEMPLATES) if upstream else ""
    draft = Draft(given=given, generated=compose(planned, commits, template))
    try:
        refuse_secrets(project, {"The title": draft.description.title, "The body": draft.description.body}, [template])
    except Refusal as refusal:
        raise refusal.replace(
            message="Nothing was pushed: the pull request's text would publish a secret.",
            remediation="Take it out of --title, --body, the commit's message or the plan, then finish again.",
        ) from None
    return draft


def compose(planned: str, commits: Sequence[Commit], template: str) -> Description:
    """Joins what the plan says, a lone commit's body or else the list of subjects, and the template."""
    first, *others = commits
    listed = "\n".join(f"- {commit.subject}" for commit in commits)
    changes = listed if others else first.message.strip().partition("\n")[2].strip()
    summary = "\n\n".join(filter(None, [planned, changes]))[: MAX_BODY - len(template) - 2]
    body = "\n\n".join(filter(None, [summary, template]))
    title, body = (text.encode(errors="replace").decode() for text in (first.subject[:MAX_TITLE], body))
    return Description(title=title, body=body)


def describe_plan(plan: Plan, phase: int | None) -> str:
    """Names the plan and the phase, and gives the plan's goal. The rest of a plan is for whoever carries it out."""
    document = plan.document
    heading = f"Plan `{plan.id}`: {document.title}"
    box = document.find_phase(phase)
    part = f"Phase {box.number}: {box.text}" if box else ""
    return "\n\n".join(filter(None, [heading, part, document.goal.strip()]))


def read_template(repo: Repository, tip: str, places: Sequence[str]) -> str:
    """Reads the first template that the commit has in one of the places, whatever the case of its name."""
    folders = {path.rpartition("/")[0] for path in places}
    present = {path.lower(): path for path in trees.paths_in_folders(repo, tip, folders)}
    for path in (present[name] for name in places if name in present):
        content = None if repo.is_link(tip, path) else repo.read_up_to(f"{tip}:{path}", _MAX_TEMPLATE_BYTES)
        if content is not None:
            text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
            return re.sub(_FRONTMATTER, "", text, flags=re.DOTALL).strip()
    return ""


def note_created(project: Project, pull: PullRequest, draft: Draft) -> None:
    """Notes which of a new pull request's texts are gitext's own."""
    title = draft.generated.title if draft.given.title is None else None
    body = draft.generated.body if draft.given.body is None else None
    state_files.save(_locate_note(project, pull), Wording(title=title, body=body))
    files.expire(project.state("descriptions"), time.time() - _NOTES_KEPT_SECONDS)


def refresh(project: Project, forge: Forge, pull: PullRequest, draft: Draft) -> PullRequest:
    """Sets what the user gave on an open pull request, and brings up to date what is still gitext's own."""
    written = state_files.load(_locate_note(project, pull), Wording) or Wording()
    given, generated = draft.given, draft.generated
    is_outdated = written.title not in (None, generated.title) or written.body not in (None, generated.body)
    if given == Wording() and not is_outdated:
        return pull
    # This is read after the checks, which leaves a person only a moment for an edit that would go unseen.
    shown = forge.describe(pull.number)
    own = Wording(
        title=generated.title if given.title is None and is_unedited(written.title, shown.title) else None,
        body=generated.body if given.body is None and is_unedited(written.body, shown.body) else None,
    )
    title = given.title or (own.title if own.title != written.title else None)
    body = given.body if own.body in (None, written.body) else own.body
    if title is not None or body is not None:
        pull = forge.reword(pull.replace(draft=shown.draft), title, body)
    state_files.save(_locate_note(project, pull), own)
    return pull


def is_unedited(written: str | None, shown: str) -> bool:
    """Says whether the forge shows what gitext wrote. Forges change line ends, and trim and indent lines."""
    return written is not None and written.split() == shown.split()


def _locate_note(project: Project, pull: PullRequest) -> str:
    return project.state("descriptions", hashlib.sha256(pull.url.encode()).hexdigest()[:20])
