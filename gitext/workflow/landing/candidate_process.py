"""Runs as a process of its own: publishes one candidate, reports what its jobs say, and deletes its branch.

Its starter holds its standard input open, and closes that when it has the answer or no longer wants one. The input also
ends when the starter is killed outright, so the branch goes at once in every case. If this process dies too, the
journal has the branch, and a later command starts a sweep.
"""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import sys
import threading
from typing import Any

from gitext.errors import GitextError, NoAnswer
from gitext.forge import logins
from gitext.forge.base import Forge
from gitext.forge.ci import check_jobs
from gitext.forge.ci.shared_poll import Poller
from gitext.forge.ci.wait import read_log_tail
from gitext.forge.model import Job
from gitext.forge.remote_forge import require_forge
from gitext.git import objects, refs, remotes
from gitext.git.remotes import RemoteBranch
from gitext.project import candidate_journal, own_programs, state_files
from gitext.project.candidate_journal import NotedCandidate
from gitext.project.config.model import Config, ForgeConfig
from gitext.project.console import explain_exception
from gitext.project.project import Project
from gitext.text import printable, some
from gitext.value import Value
from gitext.workflow.landing.request import Declined

# Nobody is there to answer a question.
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}


class Candidate(Value):
    """A commit for CI, the branch that it goes to, and the checks whose jobs are awaited."""

    commit: str
    branch: RemoteBranch
    checks: tuple[str, ...]
    forge: ForgeConfig
    timeout: float


class JobVerdict(Value):
    check: str
    passed: bool
    url: str | None
    tail: str


def start(project: Project, candidate: Candidate | None) -> subprocess.Popen[bytes]:
    """Starts the process, in a session of its own so that it outlives this one. With no candidate, it only sweeps."""
    order = {**own_programs.describe_project(project), "candidate": state_files.encode(candidate)}
    stream = subprocess.PIPE if candidate else subprocess.DEVNULL
    return subprocess.Popen(
        own_programs.spell_command(__name__, order, title="gitext's candidate"),
        cwd="/",
        env={**os.environ, **logins.read(), **_UNATTENDED},
        stdin=stream,
        stdout=stream,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def parse_answer(line: bytes) -> tuple[JobVerdict, ...]:
    """Reads the one line that the process writes, and raises if that holds no verdict."""
    if not line.endswith(b"\n"):
        raise NoAnswer(
            "ANSWER_UNREADABLE",
            "The process that waited for CI was ended.",
            remediation="Run the same command again.",
            retryable=True,
        )
    answer: tuple[JobVerdict, ...] | Declined = state_files.decode(json.loads(line))
    if isinstance(answer, Declined):
        raise answer.to_error()
    return answer


def build_timeout_error(candidate: Candidate) -> NoAnswer:
    return NoAnswer(
        "CI_TIMEOUT",
        f"CI had not finished {some(list(candidate.checks))} after {candidate.timeout:.0f} s.",
        remediation="See that CI has a free runner, or raise timeout under [forge]. Then run the same command again.",
        retryable=True,
    )


def main(order: str) -> None:
    """Does what `start` asked for."""
    asked: dict[str, Any] = json.loads(order)
    project = Project(own_programs.open_repository(asked)).onto(asked["target"])
    if candidate := state_files.decode(asked["candidate"]):
        try:
            _publish_until_released(project, candidate)
        except (GitextError, OSError) as error:
            _answer(Declined.from_error(explain_exception(error)))
    for noted in candidate_journal.list_abandoned(project):
        _delete(project, noted)
    objects.close_readers()


def _publish_until_released(project: Project, candidate: Candidate) -> None:
    forge, branch = require_forge(project, Config(forge=candidate.forge)), candidate.branch
    poller = Poller(project, candidate.timeout)
    with candidate_journal.note_while_in_use(project, branch.remote, branch.name) as noted:
        try:
            remotes.push(project.repo, branch, candidate.commit)
            # By this ref, work would look safely published on a branch that is about to go.
            with contextlib.suppress(GitextError):
                remotes.delete_tracking_ref(project.repo, branch)
            threading.Thread(target=_report, args=[forge, poller, candidate], daemon=True).start()
            sys.stdin.buffer.read()
        finally:
            _delete(project, noted)


def _report(forge: Forge, poller: Poller, candidate: Candidate) -> None:
    try:
        jobs = _await_jobs(forge, poller, candidate)
        _answer(tuple(_describe_job(forge, check, job) for check, job in jobs.items()))
    except Exception as exception:
        # Without an answer the starter would wait for ever.
        _answer(Declined.from_error(explain_exception(exception)))


def _await_jobs(forge: Forge, poller: Poller, candidate: Candidate) -> dict[str, Job]:
    """Asks only the forge. A CI record would not do, as anyone who can push can write one."""
    last_busy = poller.waited
    while True:
        jobs = poller.patiently(lambda: poller.shared(candidate.branch.name, lambda: forge.jobs(candidate.commit)))
        if any(job.state == "pending" for job in jobs):
            last_busy = poller.waited
        may_start = poller.waited - last_busy < candidate.forge.start_timeout
        if decided := check_jobs.judge_jobs(candidate.checks, jobs, may_start=may_start):
            return decided
        if not poller.pause():
            raise build_timeout_error(candidate)


def _describe_job(forge: Forge, check: str, job: Job) -> JobVerdict:
    passed = job.state == "success"
    tail = "" if passed else read_log_tail(forge, job)
    return JobVerdict(check=check, passed=passed, url=job.url and printable(job.url), tail=tail)


def _answer(answer: tuple[JobVerdict, ...] | Declined) -> None:
    # The starter may be gone, and a buffer would try again at the exit.
    with contextlib.suppress(BrokenPipeError), open(sys.stdout.fileno(), "wb", closefd=False) as pipe:
        pipe.write(json.dumps(state_files.encode(answer)).encode() + b"\n")


def _delete(project: Project, noted: NotedCandidate) -> None:
    """Deletes the branch. If the remote may still have it, its note stays for another try."""
    branch = RemoteBranch(remote=noted.remote, name=noted.branch)
    try:
        if branch.remote in refs.remotes(project.repo):
            _delete_on_remote(project, branch)
        remotes.delete_tracking_ref(project.repo, branch)
    except GitextError:
        candidate_journal.postpone(project, noted)
    else:
        candidate_journal.forget(project, noted)


def _delete_on_remote(project: Project, branch: RemoteBranch) -> None:
    """Deletes without looking first, as a look goes to the fetch URL, which may be a mirror that lags."""
    try:
        remotes.push(project.repo, branch, None)
    except remotes.PushRejected:
        # A push that was refused left no branch, and a remote may refuse its deletion all the same.
        if remotes.resolve_on_remote(project.repo, branch.remote, branch.ref):
            raise
