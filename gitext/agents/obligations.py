"""Gathers what an agent's session has left undone, from records and local git alone."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from gitext.agents import published
from gitext.agents.stop_rules import Obligation, Work, find_obligation, needs_remote
from gitext.checks.pass_lookup import read_check_state
from gitext.git import diffs, history, refs, worktrees
from gitext.git.worktrees import Checkout
from gitext.plans.approvals import gate
from gitext.plans.model import Plan
from gitext.plans.work import journal
from gitext.plans.work.board import Board
from gitext.project import registry, review_holds, targets
from gitext.project.actors import same_actor
from gitext.project.config.model import Config, Endpoint
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord
from gitext.project.records.model import timestamp
from gitext.project.registry import Label
from gitext.text import one_line
from gitext.workflow.landing import lander_state, outcomes, queue_overview
from gitext.workflow.worktrees import own_work, trash

_RECENT_COMMITS = 500


def find_owed(project: Project, *, session_started: float | None, touched: Sequence[str] = ()) -> Obligation | None:
    """Returns the first thing that a session still owes in the checkouts that it `touched`.

    Without the session's start, nothing is provably its work.
    """
    found = (_find_owed_to_target(view, session_started, touched) for view in project.list_views())
    return next(filter(None, found), None)


def _find_owed_to_target(project: Project, session_started: float | None, touched: Sequence[str]) -> Obligation | None:
    config = _read_config(project)
    endpoint = config.agents.endpoint_under(config.workflow)
    default_tip = project.default_or_upstream_tip()
    if endpoint == "off" or session_started is None or default_tip is None:
        return None
    if "GITEXT_BRIEF" in os.environ:
        # `work` started this agent, and lands what it commits. Its sandbox may not even let it finish.
        endpoint = "committed"
    session = _SessionWork(project, endpoint, session_started, default_tip)
    roots = dict.fromkeys(map(os.path.realpath, touched))
    found = (
        find_obligation(work, endpoint, config.workflow, project.default_branch)
        for work in session.list_work(list(roots))
    )
    return next(filter(None, found), None)


def _read_config(project: Project) -> Config:
    """Reads the target's config. A broken one on another target must not hide what is owed elsewhere."""
    return project.gate_config_or_defaults() if project.target else project.gate_config()


class _SessionWork:
    """Finds the work that one session did for one target, and how far each piece has come."""

    def __init__(self, project: Project, endpoint: Endpoint, started: float, default_tip: str) -> None:
        self.project = project
        self.config = _read_config(project)
        self.endpoint = endpoint
        self.started = started
        self.default_tip = default_tip

    def list_work(self, roots: list[str]) -> Iterator[Work]:
        present = {
            os.path.realpath(found.path): found for found in worktrees.checkouts(self.project.repo) if found.exists
        }
        checkouts = [present[root] for root in roots if root in present]
        for checkout in checkouts:
            if targets.view_for_checkout(self.project, checkout).target == self.project.target:
                yield from self._list_work_in_checkout(checkout)
        if needs_remote(self.endpoint) and self.config.workflow != "pull-request":
            gone = (entry for entry in trash.list_entries(self.project) if os.path.realpath(entry.path) in roots)
            branches = {checkout.branch for checkout in checkouts}
            branches |= {entry.branch for entry in gone if entry.time >= self.started}
            yield from self._list_work_on_default_branch(checkouts, branches)

    def _list_work_in_checkout(self, checkout: Checkout) -> Iterator[Work]:
        is_default = checkout.branch == self.project.default_branch
        # There the edits are a person's: an agent may not write to it, and could not commit.
        if checkout.branch is None or (is_default and self.config.workflow != "main"):
            return
        label = None if checkout.is_main else registry.label_of(checkout.git_dir)
        work = Work(branch=checkout.branch, path=checkout.path, name=label.name if label else None)
        there = checkout.open(self.project.repo)
        try:
            if worktrees.operation_in_progress(there):
                return
            edited = diffs.uncommitted(there, each_file=True, submodules=False)
        finally:
            there.close()
        is_new = label is not None and label.created >= self.started
        if own := tuple(path for path in edited if is_new or self._was_edited(os.path.join(checkout.path, path))):
            yield work.replace(uncommitted=own, has_foreign_edits=len(own) < len(edited))
        # `finish` refuses a worktree with edits in it, and those are someone else's to commit.
        elif not (edited or is_default or self.endpoint == "committed") and self._has_committed(checkout):
            yield self._describe_commits(work, label)

    def _was_edited(self, path: str) -> bool:
        """Tells whether the file changed during the session. Only its folder tells when a file was deleted."""
        while not os.path.lexists(path):
            path = os.path.dirname(path)
        return os.lstat(path).st_ctime >= self.started

    def _has_committed(self, checkout: Checkout) -> bool:
        written = history.made_on(self.project.repo, checkout.head)
        return bool(written) and history.commit_time(self.project.repo, written[0]) >= int(self.started)

    def _describe_commits(self, work: Work, label: Label | None) -> Work:
        """Adds to `work` how its commits stand: not yet landed or proposed, or in a pull request."""
        project = self.project
        tip = project.repo.resolve(refs.HEADS + work.branch)
        if tip is None or own_work.has_landed(project, work.branch, tip, label):
            return work

        if queue_overview.is_queued(project, work.branch, tip):
            has_lander = lander_state.read(project) == "running"
            return work.replace(is_queued=True, has_lander=has_lander, has_upstream=bool(project.upstream_tip()))
        if (hold := review_holds.find(project, work.branch)) and not hold.pull_request:
            return work
        last = outcomes.find_last(project, work.branch, tip, label)
        # Someone took it out of the queue on purpose, and the agent must not put it back.
        if last and last.cancelled_by:
            return work
        if last and last.needs_new_commits:
            work = work.replace(refusal=Obligation(message=last.reason, command=one_line(last.remediation)))

        is_proposed = self.config.workflow == "pull-request"
        base = (project.upstream_tip() if is_proposed else None) or self.default_tip
        commits = [commit.id for commit in own_work.find_own_work(project, work.branch, tip, base, label).commits]
        if is_proposed:
            pull = published.find_last_pull_request(project, work.branch, [*commits, tip])
            is_gone = published.was_deleted(project, work.branch)
            if (pull and pull.state == "closed") or (is_gone and not (pull and pull.state == "merged")):
                return work
            if pull and pull.subject == tip:
                is_open = pull.state == "open" and needs_remote(self.endpoint)
                return work.replace(published=published.describe_proposal(project, pull, base) if is_open else None)
            if pull and pull.subject in commits:
                commits = commits[commits.index(pull.subject) + 1 :]
        return work.replace(unlanded=len(commits), is_held_up=self._is_held_up(label, base))

    def _is_held_up(self, label: Label | None, base: str) -> bool:
        """Tells whether `finish` would refuse for a reason that is none of the agent's making."""
        if read_check_state(self.project, base, self.config) == "failed":
            return True
        if not (label and label.plan):
            return False

        plan = gate.load_or_fault(self.project, label.plan)
        # Approvals and dependencies are for others to supply, and a plan with open boxes cannot land yet.
        return (
            not isinstance(plan, Plan)
            or bool(gate.PlanGate(self.project, self.config.plans, base).judge(plan, label.phase, (), base))
            or label.plan in journal.find_waiting_handoffs(self.project, Board(self.project))
        )

    def _list_work_on_default_branch(self, checkouts: list[Checkout], branches: set[str | None]) -> Iterator[Work]:
        """Yields what the session landed, or committed on the default branch itself."""
        project, repo = self.project, self.project.repo
        upstream = project.upstream_tip()
        if upstream is None:
            return

        limits = ("--topo-order", f"--max-count={_RECENT_COMMITS}", f"--max-age={int(self.started) - 1}")
        recent = history.commit_ids(repo, [self.default_tip], (), *limits)
        bases = {
            landing.subject: landing.base
            for landing in store.read_many(project, LandingRecord, recent)
            if landing.branch in branches
            and landing.onto == project.target
            and same_actor(landing.actor, project.actor)
            and landing.time >= timestamp(self.started)
        }
        for checkout in checkouts:
            if checkout.branch == project.default_branch and self.config.workflow == "main":
                bases |= dict.fromkeys(history.made_on(repo, checkout.head))
        own = [commit for commit in recent if commit in bases]
        if not own:
            return

        work = Work(branch=project.default_branch)
        if unpushed := set(history.commit_ids(repo, [own[0]], [upstream])).intersection(own):
            spans = (history.commit_ids(repo, [commit], [base]) for commit in unpushed if (base := bases[commit]))
            yield work.replace(unpushed=len(unpushed.union(*spans)))
        else:
            before = bases[own[-1]] or repo.resolve(f"{own[-1]}^")
            yield work.replace(published=published.describe_landing(project, own[0], before))
