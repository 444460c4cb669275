"""Works out and checks what the default branch becomes without one of its landings. Nothing here moves a ref.

    o---A---B---C      before
    o---B'--C'         without A

B' and C' take over the records of B and C. A branch that landed as it was, such as that of B, still holds A, so its
new record says that A was left out. Otherwise that record would show A as landed.
"""

from __future__ import annotations

import bisect

from gitext.checks.results import GateResult
from gitext.errors import GitextError, Refusal
from gitext.gates.verify.rejections import refuse_rejected
from gitext.gates.verify.verdicts import has_verdicts
from gitext.git import equivalent_commits, history
from gitext.plans.catalog import Catalog
from gitext.project import override, targets
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord
from gitext.project.records.model import MAX_LINE_BYTES, Record
from gitext.text import some
from gitext.value import Value
from gitext.workflow.landing import catch_up
from gitext.workflow.landing.replay import Replayed


class Remainder(Value):
    """What takes the place of `old_tip`, and how the records of the later landings change with it."""

    old_tip: str
    new_tip: str
    add: tuple[Record, ...] = ()
    withdraw: tuple[Record, ...] = ()
    branches: tuple[str, ...] = ()
    """The branches whose landings were replayed."""


def replay_without(project: Project, undone: LandingRecord, tip: str, *, checks: bool) -> Remainder:
    """Replays what came after the landing without it, and refuses if any of that needs it.

    It raises RunStopped if the default branch leaves `tip` while the checks run.
    """
    return _Removal(project, undone, tip).replay(checks)


def advise_revert(landing: LandingRecord) -> str:
    """Words how to take back a landing that cannot be undone."""
    assert landing.base
    return f"In a new worktree, run: git revert {landing.base[:12]}..{landing.subject[:12]}"


class _Removal:
    def __init__(self, project: Project, undone: LandingRecord, tip: str) -> None:
        assert undone.base
        self.project = project
        self.repo = project.repo
        self.undone = undone
        self.base = undone.base
        self.tip = tip
        self.hidden = [self.base, undone.subject]
        self.steps = catch_up.list_steps(project, tip, self.hidden)
        self.later = store.read_many(project, LandingRecord, self.steps)
        self.outcome = f"{undone.branch} was not undone"

    def replay(self, checks: bool) -> Remainder:
        self._refuse_dependent_plans()
        became = self._replay_steps()
        new = became[self.steps[-1]].tip if self.steps else self.base
        self._refuse_lost_rejections(new)
        for file in (file for replayed in became.values() for file in replayed.resolved):
            self.project.listener.warn(f"Resolved {file.path} without {self.undone.branch} ({file.rule}).")
        result = GateResult(commit=new, results=())
        if checks and not override.active(self.project):
            self.project.listener.progress(f"Checking {self.project.default_branch} without {self.undone.branch}")
            result = catch_up.check_replay(self.project, new, self.tip)
            if not result.passed:
                raise self._blame(became, result)
        followers = catch_up.move_records(self.project, became, new, result)
        return Remainder(
            old_tip=self.tip,
            new_tip=new,
            add=(*(self._note_left_out(record, new) for record in followers), *self._move_declared_plans()),
            withdraw=tuple(self.later),
            branches=tuple(record.branch for record in self.later if record.base != record.subject),
        )

    def _replay_steps(self) -> dict[str, Replayed]:
        removed = history.commit_ids(self.repo, [self.undone.subject], [self.base])
        try:
            return catch_up.replay_steps(self.project, self.steps, self.hidden, removed)
        except catch_up.StepRefused as refused:
            conflict, paths = refused.refusal, refused.refusal.fields.get("files")
            if conflict.code != "NEEDS_UNDONE_LANDING" or not isinstance(paths, list):
                why = conflict.message.partition(": ")[2].rstrip(".")
                raise self._build_refusal(refused.step, f"cannot be replayed: {why or conflict.code}") from conflict
            why = f"builds on its changes to {some(paths)}" if paths else "holds a merge that would bring it back"
            raise self._build_refusal(refused.step, why).with_fields(files=paths) from conflict

    def _refuse_dependent_plans(self) -> None:
        planned = [record for record in self.later if record.plan not in (None, self.undone.plan)]
        if not (self.undone.plan and planned):
            return
        catalog = Catalog(self.project)
        for record in reversed(planned):
            if record.plan in catalog.plans and self.undone.plan in catalog.dependencies(record.plan):
                raise self._build_refusal(record.subject, f"is for {record.plan}, which depends on {self.undone.plan}")

    def _refuse_lost_rejections(self, new: str) -> None:
        """Refuses if the replay has changed the diff of a rejected commit, as the rejection would then be lost."""
        if not (self.steps and has_verdicts(self.project)) or override.active(self.project):
            return
        before, after = (history.commits(self.repo, [end], self.hidden) for end in (self.tip, new))
        surviving = set(equivalent_commits.change_ids(self.repo, after).values())
        changes = equivalent_commits.change_ids(self.repo, before)
        changed = [commit for commit in before if changes.get(commit.id) not in surviving]
        refuse_rejected(self.project, changed, self.project.gate_config_or_defaults(), self.base, self.outcome)

    def _blame(self, became: dict[str, Replayed], result: GateResult) -> GitextError:
        """Builds the error for failed checks. It halves the later landings to find the first that fails."""
        error = result.error(self.outcome, advise_revert(self.undone))
        if not isinstance(error, Refusal):
            return error
        tips = [self.base, *(became[step].tip for step in self.steps)]

        def fails(commit: str) -> bool:
            return not catch_up.check_replay(self.project, commit, self.tip).passed

        first_failing = bisect.bisect_left(tips[:-1], True, key=fails)
        if first_failing == 0:
            message = f"{error.message} They fail on what was there before that landing too."
            unchecked = f"To take back the last landing without any check: {targets.spell_undo(self.project)}"
            return error.replace(message=message, remediation=error.remediation if self.steps else unchecked)
        needs = self._build_refusal(self.steps[first_failing - 1], "fails the checks without it")
        return needs.replace(details=[error.message, *error.details], fields={**error.fields, **needs.fields})

    def _build_refusal(self, step: str, why: str) -> Refusal:
        landings = (record for record in self.later if record.subject == step and record.base != step)
        branch = next((record.branch for record in landings), None)
        needing = f"the later landing of {branch}" if branch else f"the later commit {step[:12]}"
        advice = (
            f"Undo that first: {targets.spell_undo(self.project, branch)}" if branch else advise_revert(self.undone)
        )
        return Refusal(
            "NEEDS_UNDONE_LANDING",
            f"{self.outcome}: {needing} {why}.",
            remediation=advice,
            fields={"branch": self.undone.branch, "needed_by": branch, "commit": step},
        )

    def _note_left_out(self, record: Record, new: str) -> Record:
        """Adds to a moved landing the commits that its branch started from and that the new tip lacks."""
        if not isinstance(record, LandingRecord) or not self.repo.find(record.original_tip):
            return record
        former = next(old for old in self.later if (old.original_tip, old.time) == (record.original_tip, record.time))
        below = [commit for commit in (former.base, self.undone.original_tip) if commit and self.repo.find(commit)]
        gone = set(history.commit_ids(self.repo, below, [new]))
        held = (commit for commit in history.commit_ids(self.repo, [record.original_tip], [new]) if commit in gone)
        noted = record.replace(left_out=tuple(dict.fromkeys([*record.left_out, *held])))
        if len(noted.line()) > MAX_LINE_BYTES:
            raise self._build_refusal(former.subject, "is too many commits away from it")
        return noted

    def _move_declared_plans(self) -> list[LandingRecord]:
        """Moves to the landing's base the other plans that were declared done at its last commit."""
        return [
            record.moved_to(self.base).replace(base=self.base, original_tip=self.base)
            for record in store.read(self.project, LandingRecord, self.undone.subject)
            if record.base == record.subject and record.plan not in (None, self.undone.plan)
        ]
