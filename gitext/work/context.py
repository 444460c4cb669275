"""All that an agent needs in order to take its next step, within a size bound."""

from __future__ import annotations

from gitext.claims.model import Claim
from gitext.lessons import matching
from gitext.plans import shelf
from gitext.plans.model import GOAL, Box, Summary
from gitext.project import Project
from gitext.records.journal import HandoffRecord, NoteRecord
from gitext.text import printable, shell_word
from gitext.value import Value, as_data
from gitext.work import activity, claiming, handoffs, journal
from gitext.work.board import CLAIMED, STARTED, Blocker, Board

DEFAULT_LIMIT = 6000
MIN_LIMIT = 1000
_LONGEST_TEXT = 4000
_LONGEST_LIST = 64


class Context(Value):
    id: str | None = None
    title: str = ""
    status: str = ""
    goal: str = ""
    claim: Claim | None = None
    worktree: str | None = None
    paths: tuple[str, ...] = ()
    """What it may write. Empty means anything, unless it is `truncated`."""
    blockers: tuple[Blocker, ...] = ()
    steps: tuple[str, ...] = ()
    """The open boxes."""
    lessons: tuple[str, ...] = ()
    mistakes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """From the journal, newest first."""
    handoff: str = ""
    changed: tuple[str, ...] = ()
    """The files that the handed-off commits change."""
    next: str
    truncated: bool = False


def context(
    project: Project, given: str | None = None, *, owner: str | None = None, limit: int = DEFAULT_LIMIT
) -> Context:
    """Of the named plan, else this worktree's, else the one that `owner` holds. It changes nothing.

    Both its JSON and its `rendered` text stay within `limit` bytes.
    """
    board = Board(project)
    plan_id = given or activity.plan_here(project) or (owner and claiming.held_by(project, board, owner))
    if not plan_id:
        claim = f"git repo next --claim --owner {shell_word(owner or 'NAME')}"
        return Context(next=claim if board.open else "git repo worktree add NAME")
    return _bounded(_of_plan(project, board, board.catalog.find(plan_id), owner), max(limit, MIN_LIMIT))


def _of_plan(project: Project, board: Board, plan: Summary, owner: str | None) -> Context:
    document = shelf.load(project, plan.id, plan.revision).document
    claim, worktree = board.claims.get(plan.id), board.activity.worktrees.get(plan.id)
    is_mine = claim is None or claim.belongs_to(owner or claim.owner, project.actor)
    found = board.blockers([plan])[plan.id] if plan.id in board.open else ()
    blockers = tuple(it for it in found if not (is_mine and it.code in (CLAIMED, STARTED)))
    entries = journal.entries(project, plan.id)
    handoff = handoffs.latest(entries)
    steps = [box for box in document.leaves if not box.done]
    paths = board.paths_of(plan)
    return Context(
        id=plan.id,
        title=plan.title,
        status=plan.status,
        goal=document.text_of(GOAL),
        claim=claim,
        worktree=worktree.path if worktree else None,
        paths=paths,
        blockers=blockers,
        steps=tuple(f"{box.number} {box.text}" for box in steps),
        lessons=tuple(f"{it.slug}: {it.title}. {it.fix}" for it in matching.for_patterns(project, paths)),
        mistakes=tuple(line.removeprefix("- ") for line in document.mistakes),
        notes=tuple(f"{it.topic}: {it.text}" for it in reversed(entries) if isinstance(it, NoteRecord)),
        handoff=handoff.text if handoff else "",
        changed=handoff.files if handoff else (),
        next=_next_command(project, board, plan, blockers, steps, handoff),
    )


def _next_command(
    project: Project,
    board: Board,
    plan: Summary,
    blockers: tuple[Blocker, ...],
    steps: list[Box],
    handoff: HandoffRecord | None,
) -> str:
    if plan.id not in board.open:
        return "git repo next"
    if blockers:
        return blockers[0].command or "git repo next"
    worktree = board.activity.worktrees.get(plan.id)
    if worktree is None:
        return start_command(project, plan.id, handoff)
    if activity.plan_here(project) != plan.id:
        return f"cd {shell_word(worktree.path)}"
    return f"git repo plan tick {plan.id} {steps[0].number}" if steps else "git repo worktree finish"


def start_command(project: Project, plan_id: str, handoff: HandoffRecord | None) -> str:
    start = f"git repo worktree add {plan_id} --plan {plan_id}"
    if handoff is None or handoff.tip is None:
        return start
    start += f" --base {handoff.tip}"
    if project.repo.find(handoff.tip) or not project.remote:
        return start
    # The branch's name came from another clone, so it stays out of the command.
    return f"git fetch {shell_word(project.remote)} && {start}"


def _bounded(whole: Context, limit: int) -> Context:
    """Halves the lists and the texts until it fits."""
    import json

    length, count = _LONGEST_TEXT, _LONGEST_LIST
    while True:
        cut = _cut(whole, length, count)
        cut = cut if cut == whole else cut.replace(truncated=True)
        if max(len(json.dumps(as_data(cut))), len(rendered(cut).encode())) <= limit:
            return cut
        if not count:
            return Context(id=whole.id, status=whole.status, next=f"git repo plan show {whole.id}", truncated=True)
        length, count = length // 2, count // 2


def _cut(whole: Context, length: int, count: int) -> Context:
    def short(text: str) -> str:
        return text if len(text) <= length else text[:length] + "..."

    texts = {name: short(getattr(whole, name)) for name in ("title", "goal", "handoff")}
    lists = {
        name: tuple(map(short, getattr(whole, name)[: max(count, 1)]))
        for name in ("paths", "steps", "lessons", "mistakes", "notes", "changed")
    }
    return whole.replace(**texts, **lists)


def rendered(found: Context) -> str:
    """As Markdown, for a person or a model."""
    if found.id is None:
        return f"No plan is tied to this checkout.\nNext: {found.next}"
    held = f", claimed by {found.claim.owner}" if found.claim else ""
    parts = [f"# {found.title}\nPlan {found.id}: {found.status}{held}", found.goal]
    sections = {
        "Handoff": [found.handoff] if found.handoff else [],
        "Changed before the handoff": found.changed,
        "Blocked": [blocker.message for blocker in found.blockers],
        "May write": found.paths or ([] if found.truncated else ["any file"]),
        "Open boxes": found.steps,
        "Lessons": found.lessons,
        "Previous mistakes": found.mistakes,
        "Journal": found.notes,
    }
    parts += ["\n- ".join([f"## {heading}", *lines]) for heading, lines in sections.items() if lines]
    if found.truncated:
        parts.append(f"This is shortened. All of the plan: git repo plan show {found.id}")
    return printable("\n\n".join([*filter(None, parts), f"Next: {found.next}"]))
