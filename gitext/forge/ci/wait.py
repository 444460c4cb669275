"""Waits until CI has judged a commit, and says how that ended."""

from __future__ import annotations

import re

from gitext.errors import ErrorCode, GitextError, NoAnswer, Refusal
from gitext.forge.base import Forge
from gitext.forge.ci.recorded_status import SUPERSEDABLE, CiStatus
from gitext.forge.ci.refresh import Watch, ci_forge
from gitext.forge.ci.shared_poll import Poller
from gitext.forge.model import Job
from gitext.git import history
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import CiRecord
from gitext.text import counted, duration, last_lines, printable, some

_JOBS_SHOWN = 20
_LOGS_SHOWN = 3
_TAIL_LINES = 30
_TAIL_CHARACTERS = 4000

# GitLab's section marks, and the time that GitHub puts before each line.
_DECORATION = re.compile(r"section_(start|end):\S+|^\ufeff?\d{4}-[\d-]+T[\d:.]+Z ", re.MULTILINE)

_DEFINITIONS = (
    *(".github/workflows", ".gitlab-ci.yml", ".gitea/workflows", ".forgejo/workflows", ".woodpecker"),
    *(".woodpecker.yml", ".woodpecker.yaml", ".drone.yml", ".circleci", ".buildkite", "Jenkinsfile"),
    "azure-pipelines.yml",
)
_RECENT_COMMITS = 50
_WITHOUT_CI = 'If the project has no CI, set ci = "off" under [forge].'


def summary(status: CiStatus) -> str:
    """Says in one sentence where CI stands on a commit."""
    commit = status.commit[:12]
    if status.settled_by:
        return f"CI passed on {status.settled_by[:12]}, which contains {commit}."
    if status.state == "pending":
        running = status.named("pending")
        done = f"{len(status.jobs) - len(running)} of {counted(len(status.jobs), 'job')} done"
        return f"CI is running on {commit}: {done}, waiting for {some(running, 3)}."
    return {
        "none": f"No CI job has reported on {commit}.",
        "success": f"CI passed on {commit}: {counted(len(status.jobs), 'job')}.",
        "failure": f"CI failed on {commit}: {some(status.named('failure'))}.",
        "cancelled": f"CI was cancelled on {commit}, and no later commit has passed.",
        "blocked": f"CI on {commit} needs a person: {some(status.named('blocked'))}.",
    }[status.state]


def describe_wait(watch: Watch, status: CiStatus) -> str:
    """Says where CI stands and, while no job has reported, why one is expected."""
    if status.state != "none":
        return summary(status)
    config = watch.project.gate_config().forge
    if config.required:
        cause = f"The config requires {some(config.required)}."
    elif watch.forge:
        cause = f"The forge has {duration(config.start_timeout)} to start one."
    elif config.ci == "auto":
        cause = "A job has recorded its result for an earlier commit, so one is expected here."
    else:
        cause = f'The config says ci = "{config.ci}", so a job is expected to record its result.'
    return f"{summary(status)} {cause} {_WITHOUT_CI}"


def status_error(project: Project, forge: Forge | None, status: CiStatus) -> GitextError:
    """Builds the error for a status that is final and not green."""
    again = f"git repo ci wait {status.commit[:12]}"
    jobs = [job for job in status.jobs if job.state == status.state]
    tails = {job.name: read_log_tail(forge, job) for job in jobs[:_LOGS_SHOWN] if status.state == "failure"}
    details = [line for job in jobs[:_JOBS_SHOWN] for line in _describe_job(job, tails.get(job.name, ""))]
    listed = [{"name": job.name, "url": job.url, "reason": job.reason, "log": tails.get(job.name, "")} for job in jobs]
    endings: dict[str, tuple[type[GitextError], ErrorCode, str]] = {
        "failure": (Refusal, "CI_FAILED", "Commit a fix, then run: git repo push"),
        "blocked": (NoAnswer, "CI_BLOCKED", f"Once a person has seen to it, run: {again}"),
        "cancelled": (NoAnswer, "CI_CANCELLED", f"Start the run again, then run: {again}"),
        "none": (NoAnswer, "CI_NONE", f"Once CI has started, run: {again}"),
    }
    kind, code, remediation = endings[status.state]
    remote = project.remote
    if status.state == "none" and remote and not history.tips_containing(project.repo, remote, status.commit):
        details, remediation = [f"It is on no branch of {remote}."], "git repo push"
    elif status.state == "none":
        details.append(_WITHOUT_CI)
    fields: dict[str, object] = {"commit": status.commit, "jobs": listed}
    return kind(code, summary(status), details=details, fields=fields, remediation=remediation)


def _timeout_error(watch: Watch, status: CiStatus, seconds: float) -> NoAnswer:
    return NoAnswer(
        "CI_TIMEOUT",
        f"Stopped waiting after {seconds:.0f} s. {describe_wait(watch, status)}",
        fields={"commit": status.commit, "pending": status.named("pending")},
        remediation=f"git repo ci wait {status.commit[:12]}",
        retryable=True,
    )


def _cut_log(log: str) -> str:
    """Returns the last lines of a job's log up to its failure, safe to print."""
    # On GitHub, pages of clean-up follow the step that failed.
    failed_at = log.rfind("##[error]")
    if failed_at >= 0:
        log = log[:failed_at] + log[failed_at:].partition("\n")[0]
    lines = [_DECORATION.sub("", line).rstrip() for line in last_lines(log, _TAIL_LINES)]
    return printable("\n".join(lines))[-_TAIL_CHARACTERS:]


def read_log_tail(forge: Forge | None, job: Job) -> str:
    """Returns the end of a failed job's log, safe to print, or "" if the forge keeps none."""
    if forge is None or job.log is None:
        return ""
    try:
        return _cut_log(forge.api.download(job.log).decode(errors="replace"))
    except GitextError as failure:
        # Logs expire, and the job has failed all the same.
        return f"Its log could not be read. {failure.message}"


def _describe_job(job: Job, log_tail: str) -> list[str]:
    heading = "  ".join(filter(None, (job.name, job.reason, job.url)))
    return [" ".join(heading.splitlines()), *(f"  | {line}" for line in log_tail.splitlines())]


def wait_for_ci(project: Project, commit: str, *, branch: str | None = None, timeout: float | None = None) -> CiStatus:
    """Returns once the commit is green on the remote's `branch`, and raises for every other end."""
    config = project.gate_config().forge
    if config.ci == "off":
        raise NoAnswer(
            "CI_NONE",
            'There is nothing to wait on: the config says ci = "off" under [forge].',
            remediation="If the project has CI, take that line out on the default branch.",
        )

    poller = Poller(project, config.timeout if timeout is None else timeout)
    watch = Watch(project, poller, branch)
    # The first answer may be slow to come, and the heartbeat starts with the first step.
    project.listener.progress(f"Asking about CI on {commit[:12]}")
    while True:
        status = poller.patiently(lambda: watch.look(commit))
        if status.state == "success":
            return status
        if not may_change(watch, status):
            raise status_error(project, watch.forge, status)
        project.listener.progress(describe_wait(watch, watch.successor or status))
        if not poller.pause():
            raise _timeout_error(watch, status, poller.waited)


def may_change(watch: Watch, status: CiStatus) -> bool:
    """Says whether it is worth looking again."""
    if status.state not in SUPERSEDABLE:
        return status.state == "pending"
    awaited = watch.successor or status
    if awaited.state != "none":
        return awaited.state == "pending"
    config = watch.project.gate_config().forge
    if watch.forge and not config.required:
        return watch.poller.waited < config.start_timeout
    # Another CI system may say nothing until it has finished.
    return has_ci(watch.project)


def has_ci(project: Project) -> bool:
    """Says whether there is any reason to expect a result for a pushed commit."""
    config = project.gate_config().forge
    if config.ci != "auto" or config.required:
        return config.ci != "off"
    tips = [tip for tip in (project.repo.resolve("HEAD"), project.upstream_tip()) if tip]
    recent = history.commit_ids(project.repo, tips, (), f"--max-count={_RECENT_COMMITS}") if tips else []
    if store.read_many(project, CiRecord, recent):
        return True
    forge = ci_forge(project)
    if forge is None:
        return False
    if any(project.repo.find(f"{tip}:{path}") for tip in tips for path in _DEFINITIONS):
        return True
    upstream = project.upstream_tip()
    earlier = [upstream, project.repo.resolve(f"{upstream}^")] if upstream else []
    try:
        return any(forge.jobs(commit) for commit in dict.fromkeys([*tips, *earlier]) if commit)
    except GitextError:
        # Someone who has no sign of CI need not install gh or log in to push.
        return False
