"""Has the forge's CI run the checks with `on = "ci"`, on a candidate branch that exists only for that run."""

from __future__ import annotations

import contextlib
import select
import subprocess
import threading
import time

from gitext.checks import ci_passes, gate
from gitext.checks.processes import RunControl
from gitext.checks.results import FAILED, PASSED, CheckResult, GateResult
from gitext.errors import GitextError
from gitext.forge.remote_forge import require_forge
from gitext.gates.push import candidates
from gitext.gates.push.outgoing import judge_updates
from gitext.git import cherry_pick
from gitext.git.cherry_pick import Committer
from gitext.git.refs import HEADS, RefUpdate
from gitext.git.remotes import RemoteBranch
from gitext.project import candidate_journal
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.text import some
from gitext.workflow.landing import candidate_process
from gitext.workflow.landing.candidate_process import Candidate, JobVerdict

_LOOK_SECONDS = 0.05
_DELETING_SECONDS = 10
_SPARE_SECONDS = 120


def run_gate(
    project: Project, commit: str, config: Config, *, landing: bool = False, control: RunControl | None = None
) -> GateResult:
    """Runs the finish-stage checks here, and once those have passed, the ones on CI."""
    here = gate.run_gate(project, commit, config, "finish", landing=landing, control=control)
    awaited = ci_passes.list_awaited(project, here, config)
    if not awaited:
        return here
    fresh = {result.name: result for result in run_on_ci(project, commit, config, awaited, control)}
    return here.replace(results=tuple(fresh.get(result.name, result) for result in here.results))


def run_on_ci(
    project: Project, commit: str, config: Config, names: list[str], control: RunControl | None = None
) -> list[CheckResult]:
    """Runs the checks, even those that have passed before. After one has failed, the others may stay unknown.

    If CI gives no verdict, it raises an error for which `is_without_verdict` holds.
    """
    started = time.monotonic()
    try:
        candidate = _prepare(project, commit, config, names)
        project.listener.progress(f"Waiting for CI to run {some(names)} on {candidate.branch.name}")
        verdicts = {verdict.check: verdict for verdict in _await_verdicts(project, candidate, control or RunControl())}
    except GitextError as error:
        raise error.with_fields(ci_checks=names) from error
    seconds = round(time.monotonic() - started, 3)
    known = ci_passes.find(project, commit, config, names)
    ended = {result.name: _apply(result, verdicts[result.name], seconds) for result in known if result.name in verdicts}
    ci_passes.record(project, commit, config, list(ended.values()))
    return [ended.get(result.name, result) for result in known]


def is_without_verdict(error: GitextError) -> bool:
    """Says whether the error kept CI from judging a commit, so that it is no failure of a check."""
    return "ci_checks" in error.fields


def judge_publishing(project: Project, commit: str) -> None:
    """Raises unless the push gate lets the commit out on a candidate branch, with all that it would take along."""
    assert project.remote
    update = RefUpdate(ref=HEADS + candidates.choose_name(), old=None, new=commit)
    judge_updates(project.onto(None), project.remote, project.remote, [update])


def _prepare(project: Project, commit: str, config: Config, names: list[str]) -> Candidate:
    repo, name = project.repo, candidates.choose_name()
    require_forge(project, config)
    assert project.remote
    # The pre-push hook does this too, but it may be missing or turned off.
    judge_publishing(project, commit)
    marker = cherry_pick.recommit(
        repo,
        commit,
        tree=repo.tree_of(commit),
        parents=[commit],
        message=candidates.word_message(name),
        committer=Committer.configured(repo),
    )
    # The job has to be the first to time out, as only its failure can blame a branch.
    longest = config.forge.start_timeout + max(config.checks[check].timeout for check in names)
    return Candidate(
        commit=marker,
        branch=RemoteBranch(remote=project.remote, name=name),
        checks=tuple(names),
        forge=config.forge,
        timeout=max(config.forge.timeout, longest),
    )


def _await_verdicts(project: Project, candidate: Candidate, control: RunControl) -> tuple[JobVerdict, ...]:
    control.raise_if_stopped()
    # The process keeps the time itself, unless its push hangs.
    deadline = time.monotonic() + candidate.timeout + _SPARE_SECONDS
    process = candidate_process.start(project, candidate)
    assert process.stdin and process.stdout
    try:
        with process.stdin, process.stdout:
            while not select.select([process.stdout], [], [], _LOOK_SECONDS)[0]:
                control.raise_if_stopped()
                if time.monotonic() > deadline:
                    raise candidate_process.build_timeout_error(candidate)
            line = process.stdout.readline()
        # The caller should find the branch gone. A run that was stopped does not wait for that.
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_DELETING_SECONDS)
    finally:
        threading.Thread(target=process.wait, daemon=True).start()
    verdicts = candidate_process.parse_answer(line)
    if any(noted.branch == candidate.branch.name for noted in candidate_journal.list_abandoned(project)):
        project.listener.warn(f"{candidate.branch.name} could not be deleted yet. Later commands will try again.")
    return verdicts


def _apply(result: CheckResult, verdict: JobVerdict, seconds: float) -> CheckResult:
    ended = result.replace(reused=False, seconds=seconds, log=verdict.url, tail=verdict.tail)
    if verdict.passed:
        return ended.replace(state=PASSED)
    return ended.replace(state=FAILED, reason=f"The job {result.name} failed on the forge's CI.")
