"""All that an agent needs in order to take its next step, within a size bound."""

from __future__ import annotations

import json
import shlex

from gitext.git import diffs
from gitext.plans import revisions
from gitext.plans.approvals import gate
from gitext.plans.claims.ledger import Claim
from gitext.plans.lessons import matches
from gitext.plans.model import Box, Summary
from gitext.plans.work import activity, given_up, journal, journal_entries, references
from gitext.plans.work.board import CLAIMED, STARTED, Blocker, Board
from gitext.plans.work.references import ReferenceCheckout
from gitext.project import registry, targets
from gitext.project.console import spell
from gitext.project.project import Project
from gitext.project.records.kinds import HandoffRecord, NoteRecord
from gitext.project.records.model import timestamp
from gitext.project.registry import Worktree
from gitext.text import printable, shell_word
from gitext.value import Value, as_data

DEFAULT_LIMIT = 6000
MIN_LIMIT = 1000
_LONGEST_TEXT = 4000
_LONGEST_LIST = 64
_PLACEHOLDERS = (" NAME", f" {given_up.ANY_WORKER}")


class PlanContext(Value):
    id: str | None = None
    title: str = ""
    status: str = ""
    goal: str = ""
    claim: Claim | None = None
    worktree: str | None = None
    paths: tuple[str, ...] = ()
    """What it may write. Empty means anything, unless it is `truncated`."""
    phase: int | None = None
    within: tuple[str, ...] = ()
    """The paths of its parallel phase or slice, which a file must match as well."""
    references: tuple[ReferenceCheckout, ...] = ()
    """The read-only checkouts of siblings that its worktree has."""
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
    next_argv: tuple[str, ...] | None = None
    """The next step for a program to run. It is None while a NAME or a HOST must be chosen."""
    next_cwd: str | None = None
    truncated: bool = False


def context(
    project: Project, given: str | None = None, *, owner: str | None = None, limit: int = DEFAULT_LIMIT
) -> PlanContext:
    """Gathers the context of the named plan, else this worktree's, else the one that `owner` holds.

    It changes nothing. Both its JSON and its text stay within `limit` bytes.
    """
    board = Board(project)
    here = project.repo.root or project.repo.common_dir
    plan_id = given or activity.plan_here(project) or (owner and board.find_held_plan(owner))
    if not plan_id:
        return _with_arguments(_gather_without_plan(project, board, owner), here)
    found = _gather_for_plan(project, board, board.catalog.find(plan_id), owner)
    return _fit_to_limit(found, here, max(limit, MIN_LIMIT))


def _gather_without_plan(project: Project, board: Board, owner: str | None) -> PlanContext:
    """In a worktree the next step is to land its work. Only one that has none yet points to the open plans."""
    repo = project.repo
    claim = f"git repo next --claim --owner {shell_word(owner or 'NAME')}"
    label = registry.label_of(repo.git_dir)
    if label is None or repo.root is None:
        return PlanContext(next=claim if board.open else "git repo worktree add NAME")
    is_unused = bool(board.open) and repo.resolve("HEAD") == label.base and not diffs.uncommitted(repo)
    return PlanContext(worktree=repo.root, next=claim if is_unused else "git repo worktree finish")


def _gather_for_plan(project: Project, board: Board, plan: Summary, owner: str | None) -> PlanContext:
    stored = revisions.load(project, plan.id, plan.revision)
    entries = journal_entries.read(project, plan.id)
    handoff, claim = journal.find_latest_handoff(entries), board.claims.get(plan.id)
    worktree = _find_worktree(project, board, plan.id, handoff)
    phase = worktree.label.phase if worktree else None
    is_open = plan.id in board.open or (phase is not None and plan.status != "done" and not plan.archived)
    is_mine = claim is None or claim.belongs_to(owner or claim.owner, project.actor)
    found = board.blockers([plan])[plan.id] if is_open else ()
    blockers = tuple(blocker for blocker in found if not (is_mine and blocker.code in (CLAIMED, STARTED)))
    unticked = set(gate.open_boxes(stored, phase))
    steps = [box for box in stored.document.leaves if box.number in unticked]
    part, place = stored.document.find_phase(phase), board.catalog.place_of(plan.id)
    within = (part and part.parallel) or (place and place.slice.parallel) or ()
    paths = plan.paths or within
    if blockers or not is_open:
        step = (blockers and blockers[0].command) or "git repo next"
    elif worktree:
        step = _work_command(project, plan.id, worktree, steps)
    else:
        step = _start_command(project, board, plan.id, handoff)
    return PlanContext(
        id=plan.id,
        title=plan.title,
        status=plan.status,
        goal=stored.document.goal,
        claim=claim,
        worktree=worktree.path if worktree else None,
        paths=paths,
        phase=phase,
        within=() if within == paths else within,
        references=references.list_checkouts(worktree.checkout.git_dir) if worktree else (),
        blockers=blockers,
        steps=tuple(f"{box.number} {box.text}" for box in steps),
        lessons=tuple(
            f"{lesson.slug}: {lesson.title}. {lesson.fix}" for lesson in matches.for_patterns(project, paths)
        ),
        mistakes=tuple(line.removeprefix("- ") for line in stored.document.mistakes),
        notes=tuple(f"{note.topic}: {note.text}" for note in reversed(entries) if isinstance(note, NoteRecord)),
        handoff=handoff.text if handoff else "",
        changed=handoff.files if handoff else (),
        next=step,
    )


def _with_arguments(found: PlanContext, here: str) -> PlanContext:
    """Adds the next step as a program's arguments and a folder. No program can `cd`, so it asks again over there."""
    step = found.next
    if step.endswith(_PLACEHOLDERS):
        return found
    if step.startswith("cd "):
        step, here = "git repo context", shlex.split(step)[1]
    words = shlex.split(spell(step))
    return found.replace(next_argv=("sh", "-c", spell(step)) if "&&" in words else tuple(words), next_cwd=here)


def _find_worktree(project: Project, board: Board, plan_id: str, handoff: HandoffRecord | None) -> Worktree | None:
    """Returns the plan's worktree, unless the work has since gone on elsewhere and was handed back."""
    worktree = board.activity.worktrees.get(plan_id)
    if worktree and handoff and handoff.tip and timestamp(board.activity.times[plan_id] + 1) < handoff.time:
        return worktree if project.repo.resolve(worktree.checkout.head) == handoff.tip else None
    return worktree


def _work_command(project: Project, plan_id: str, worktree: Worktree, steps: list[Box]) -> str:
    if activity.plan_here(project) != plan_id:
        return f"cd {shell_word(worktree.path)}"
    return f"git repo plan tick {plan_id} {steps[0].number}" if steps else "git repo worktree finish"


def _start_command(project: Project, board: Board, plan_id: str, handoff: HandoffRecord | None) -> str:
    name = f"{plan_id}-{handoff.id[:4]}" if handoff and plan_id in board.activity.worktrees else plan_id
    view = targets.view_for_branch(project, handoff.branch if handoff else None)
    start = f"{targets.spell_add(name, view.target)} --plan {plan_id}"
    if handoff and handoff.phase is not None:
        start += f" --phase {handoff.phase}"
    if handoff is None or handoff.tip is None:
        return start
    start += f" --base {handoff.tip}"
    if project.repo.find(handoff.tip) or not project.remote:
        return start
    # The branch's name came from another clone, so it stays out of the command.
    return f"git fetch {shell_word(project.remote)} && {start}"


def _fit_to_limit(found: PlanContext, here: str, limit: int) -> PlanContext:
    """Halves the lists and the texts until the context fits, with its next step as arguments."""
    whole = _with_arguments(found, here)
    length, count = _LONGEST_TEXT, _LONGEST_LIST
    while True:
        cut = _shorten(whole, length, count)
        cut = cut if cut == whole else cut.replace(truncated=True)
        if max(len(json.dumps(as_data(cut))), len(to_markdown(cut).encode())) <= limit:
            return cut
        if not count:
            show = f"git repo plan show {whole.id}"
            shortest = PlanContext(id=whole.id, status=whole.status, next=show, truncated=True)
            return _with_arguments(shortest, whole.next_cwd or here)
        length, count = length // 2, count // 2


def _shorten(whole: PlanContext, length: int, count: int) -> PlanContext:
    def short(text: str) -> str:
        return text if len(text) <= length else text[:length] + "..."

    texts = {name: short(getattr(whole, name)) for name in ("title", "goal", "handoff")}
    lists = {
        name: tuple(map(short, getattr(whole, name)[: max(count, 1)]))
        for name in ("paths", "within", "steps", "lessons", "mistakes", "notes", "changed")
    }
    return whole.replace(**texts, **lists, references=whole.references[: max(count, 1)])


def to_markdown(found: PlanContext) -> str:
    """Returns the context as Markdown, for a person or a model."""
    if found.id is None:
        advice = " It is a worktree: edit and commit here, and finish once the work is done." if found.worktree else ""
        return f"No plan is tied to this checkout.{advice}\nNext: {found.next}"
    held = f", claimed by {found.claim.owner}" if found.claim else ""
    parts = [f"# {found.title}\nPlan {found.id}: {found.status}{held}", found.goal]
    sections = {
        "Handoff": [found.handoff] if found.handoff else [],
        "Changed before the handoff": found.changed,
        "Blocked": [blocker.message for blocker in found.blockers],
        "May write": found.paths or ([] if found.truncated else ["any file"]),
        "And only within": found.within,
        "Other repositories, to read and never to change": [
            f"{each.repo} at {each.ref or 'its default branch'} ({each.commit[:12]}): {each.path}"
            for each in found.references
        ],
        "Open boxes": found.steps,
        "Lessons": found.lessons,
        "Previous mistakes": found.mistakes,
        "Journal": found.notes,
    }
    parts += ["\n- ".join([f"## {heading}", *lines]) for heading, lines in sections.items() if lines]
    if found.truncated:
        parts.append(f"This is shortened. All of the plan: git repo plan show {found.id}")
    return printable("\n\n".join([*filter(None, parts), f"Next: {found.next}"]))
