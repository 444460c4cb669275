"""Reports a landing: in records for everyone, and in an outcome for the one who asked."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.checks.results import GateResult
from gitext.errors import Refusal
from gitext.gates.verify import former_diffs
from gitext.gates.verify.span import Span
from gitext.gates.verify.verdicts import has_verdicts, require_approvals
from gitext.git import history
from gitext.project import targets
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord, OverrideRecord, PassedCheck
from gitext.project.records.model import MAX_LINE_BYTES, Record
from gitext.project.records.signatures import sign_if_possible
from gitext.text import counted, shell_word
from gitext.workflow.landing.replay import Replayed
from gitext.workflow.landing.request import AdmittedRequest, CheckSummary, Declined, Landed
from gitext.workflow.worktrees import own_work

# A record may yet get a plan, or the checks of a later replay.
_SPARE_BYTES = 8192


def build_records(
    project: Project, admitted: AdmittedRequest, replayed: Replayed, tip: str, result: GateResult
) -> list[Record]:
    """Builds a branch's landing record, followed by a record for each gate that was lifted for it.

    `tip` is the end of the whole batch, which `result` is about.
    """
    request = admitted.request
    asker = {"actor": request.actor, "via": request.via}
    landing = LandingRecord.new(
        project,
        replayed.tip,
        branch=request.branch,
        onto=project.target,
        original_tip=request.tip,
        squashed=True if admitted.squashed else None,
        base=replayed.base,
        left_out=admitted.work.left_out,
        checked_tree=project.repo.tree_of(tip),
        checks=list_passed_checks(result),
        **asker,
    )
    landing = note_resolutions(project, landing, replayed, admitted.configs)
    if request.label and admitted.scope:
        landing = landing.replace(plan=request.label.plan, scope=admitted.scope, phase=request.label.phase)
    lifted = {"finish": request.override}
    if request.accept_config and admitted.changes_config:
        lifted["config"] = "finish --accept-config"
    overrides = (
        OverrideRecord.new(project, replayed.tip, gate=gate, reason=reason, base=replayed.base, **asker)
        for gate, reason in lifted.items()
        if reason is not None
    )
    return [landing, *(sign_if_possible(project, record) for record in overrides)]


def note_resolutions(
    project: Project, landing: LandingRecord, replayed: Replayed, configs: Sequence[Config]
) -> LandingRecord:
    """Adds to a landing record what the replay resolved, and what lets verdicts follow, as far as a record has room."""
    # A landing that was resolved once lies next to another's lines, so a later replay may change its context unasked.
    if not (replayed.resolved or landing.resolved):
        return landing
    files = tuple(dict.fromkeys((*(landing.resolved or ()), *replayed.resolved)))
    landing = landing.replace(resolved=files)
    while landing.resolved and not _has_room(landing):
        landing = landing.replace(resolved=landing.resolved[: len(landing.resolved) // 2])
    if replayed.copies and (has_verdicts(project) or any(config.verify.verdicts != "off" for config in configs)):
        named = [commit for pair in replayed.copies for commit in pair]
        commits = {commit.id: commit for commit in history.commits(project.repo, named, (), "--no-walk")}
        for diff in former_diffs.capture(project.repo, [(commits[old], commits[new]) for old, new in replayed.copies]):
            longer = landing.replace(former_diffs=(*(landing.former_diffs or ()), diff))
            landing = longer if _has_room(longer) else landing
    return landing


def _has_room(landing: LandingRecord) -> bool:
    return len(landing.line()) < MAX_LINE_BYTES - _SPARE_BYTES


def list_passed_checks(result: GateResult) -> tuple[PassedCheck, ...]:
    return tuple(
        PassedCheck(name=check.name, inputs=check.inputs, definition=check.definition) for check in result.results
    )


def summarize_checks(result: GateResult) -> tuple[CheckSummary, ...]:
    return tuple(CheckSummary(name=check.name, reused=check.reused, seconds=check.seconds) for check in result.results)


def _lacks_approval(project: Project, admitted: AdmittedRequest, replayed: Replayed) -> bool:
    """Says whether the replay has made a change that no verdict covers, as it does beside another's edit."""
    request = admitted.request
    if not replayed.commits or replayed.tip == request.tip or request.override is not None:
        return False
    config = admitted.configs[0]
    if config.verify.verdicts == "off" or config.workflow == "pull-request":
        return False
    made = history.commits(project.repo, [replayed.tip], [replayed.base])
    return bool(require_approvals(Span(project, admitted.default_tip, replayed.tip, config, made)))


def report_landed(project: Project, admitted: AdmittedRequest, replayed: Replayed) -> Landed:
    """Builds the outcome for a branch that was replayed."""
    notices = list(replayed.notices)
    if admitted.squashed:
        notices.append(f'Squashed {counted(len(admitted.commits), "commit")} into "{admitted.squashed[0].subject}".')
    if not replayed.resolved and _lacks_approval(project, admitted, replayed):
        landed = f"{replayed.base[:12]}..{replayed.tip[:12]}"
        notices.append(f"Its diff has changed since the review, and needs a verdict: git repo verdict approve {landed}")
    if inherited := admitted.work.inherited:
        notices.append(
            f"Left out {counted(len(inherited), 'commit')} that had been taken off {project.default_branch}."
        )
    if superseded := admitted.work.superseded:
        notices.append(f"Left out {counted(len(superseded), 'commit')} of its parent, which landed in another form.")
    return Landed(
        commit=replayed.tip,
        commits=replayed.commits,
        notices=tuple(notices),
        resolved=replayed.resolved,
        left_out=bool(inherited),
    )


def report_nothing_new(project: Project, admitted: AdmittedRequest, default_tip: str) -> Landed | Declined:
    """Builds the outcome for a branch that adds nothing to the default branch."""
    request = admitted.request
    if admitted.work.inherited and request.label and request.label.is_kept_at(request.tip):
        return Landed(commit=default_tip, commits=0, left_out=True)
    if admitted.work.inherited:
        owner = own_work.find_returned_worktree(project, admitted.work.inherited[0], default_tip)
        anew = f"{targets.spell_add('NAME', project.target)} --base {shell_word(request.branch)}"
        again = f"git repo worktree finish {shell_word(owner.name)}" if owner else anew
        refusal = Refusal(
            "NEEDS_UNDONE_LANDING",
            f"{request.branch} holds only commits that were taken off {project.default_branch}.",
            remediation=f"To land them again: {again}",
            fields={"branch": request.branch, "commits": list(admitted.work.inherited)},
        )
        return Declined.from_error(refusal)
    as_it_is = any(record.branch == request.branch for record in store.read(project, LandingRecord, request.tip))
    return Landed(commit=admitted.work.landed_as or (request.tip if as_it_is else default_tip), commits=0)
