"""`git repo ci` shows, waits for and records the CI results of a commit."""

from __future__ import annotations

import click

from gitext.cli.options import dry_run_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session, Table
from gitext.errors import UsageError
from gitext.forge.ci import recorded_status, refresh, state_records
from gitext.forge.ci.recorded_status import CiStatus
from gitext.forge.ci.wait import summary, wait_for_ci
from gitext.forge.model import Job, JobState
from gitext.plans.merge import record_sync
from gitext.project.project import Project
from gitext.project.sharing import write_access

_SHARE_SECONDS = 120
commit_argument = click.argument("revision", metavar="[COMMIT]", default="HEAD")
timeout_option = click.option(
    "--timeout", type=click.FloatRange(min=0), metavar="SECONDS", help="Stop waiting after this long."
)
share_option = click.option("--no-share", is_flag=True, help="Keep the record in this clone until the next sync.")

ci = click.Group("ci", help="See, wait for and record the CI results of a commit.")


@ci.command("status", cls=ReplyCommand)
@commit_argument
@click.option("--offline", is_flag=True, help="Read only the records in this clone.")
@click.pass_obj
def status(session: Session, revision: str, offline: bool) -> Reply:
    """Show each CI job of a commit, without waiting."""

    look = recorded_status.status if offline else refresh.current
    found = look(session.project, _resolve_commit(session.project, revision))
    return Reply(result=found, table=tabulate_jobs(found), text=summary(found))


@ci.command("wait", cls=ReplyCommand)
@commit_argument
@timeout_option
@click.pass_obj
def wait(session: Session, revision: str, timeout: float | None) -> Reply:
    """Wait until CI passes or fails on a commit."""
    found = wait_for_ci(session.project, _resolve_commit(session.project, revision), timeout=timeout)
    return Reply(result=found, text=summary(found))


@ci.command("record", cls=ReplyCommand)
@commit_argument
@click.option("--name", required=True, help="The job's name.")
@click.option(
    "--status",
    "state",
    required=True,
    type=click.Choice(["pending", "success", "failure", "cancelled", "blocked"], case_sensitive=False),
    help="The job's state.",
)
@click.option("--url", help="Where to see the job.")
@click.option("--reason", help="Why the job is blocked.")
@share_option
@dry_run_option
@click.pass_obj
def record(
    session: Session,
    revision: str,
    name: str,
    state: JobState,
    url: str | None,
    reason: str | None,
    no_share: bool,
    dry_run: bool,
) -> Reply:
    """Record the state of a job from any CI system, and share it."""
    commit = _resolve_commit(session.project, revision)
    job = Job(name=name.strip(), state=state, url=url or None, reason=reason)
    _fetch_records(session.project, share=not no_share, dry_run=dry_run)
    changed = state_records.report(session.project, commit, job, dry_run=dry_run)
    return _share_and_report(
        session.project, commit, f"{job.name} as {state}", changed, share=not no_share, dry_run=dry_run
    )


@ci.command("block", cls=ReplyCommand)
@click.argument("name", metavar="JOB")
@commit_argument
@click.option("--reason", help="What a person has to do.")
@click.option("--clear", is_flag=True, help="Lift the mark.")
@share_option
@dry_run_option
@click.pass_obj
def block(
    session: Session, name: str, revision: str, reason: str | None, clear: bool, no_share: bool, dry_run: bool
) -> Reply:
    """Mark a job as one that only a person can fix."""
    if clear == (reason is not None):
        raise session.usage_error("Give either --reason or --clear.")

    commit = _resolve_commit(session.project, revision)
    _fetch_records(session.project, share=not no_share, dry_run=dry_run)
    changed = state_records.block(session.project, commit, name, reason, dry_run=dry_run)
    what = f"{name} as {'not blocked' if clear else 'blocked'}"
    return _share_and_report(session.project, commit, what, changed, share=not no_share, dry_run=dry_run)


def tabulate_jobs(found: CiStatus) -> Table:
    rows = [(job.name, job.state, job.reason or job.url or "") for job in found.jobs]
    return Table(headings=("JOB", "STATE", "DETAILS"), rows=rows)


def _resolve_commit(project: Project, revision: str) -> str:
    commit = project.repo.resolve(f"{revision}^{{commit}}")
    if commit is None:
        raise UsageError("REVISION_UNKNOWN", f"{revision} names no commit in this clone.", remediation="git fetch")
    return commit


def _fetch_records(project: Project, *, share: bool, dry_run: bool) -> None:
    """Fetches the remote's records before one is written that will be shared.

    A rerun starts in a fresh clone, and its result replaces only the records that the clone has seen.
    """
    if share and not dry_run:
        record_sync.fetch_if_possible(project)


def _share_and_report(project: Project, commit: str, what: str, changed: bool, *, share: bool, dry_run: bool) -> Reply:
    shared = share and not dry_run and _share_records(project)
    verb = "Already recorded" if not changed else "Would record" if dry_run else "Recorded"
    text = f"{verb} {what} on {commit[:12]}{', and shared it' if shared else ''}."
    return Reply(result={"commit": commit, "changed": changed, "shared": shared, "dry_run": dry_run}, text=text)


def _share_records(project: Project) -> bool:
    """Pushes the records and returns whether that worked. A failure is only a warning."""
    if project.remote is None:
        return False

    problem = record_sync.share(project, seconds=_SHARE_SECONDS)
    if problem:
        project.listener.warn(problem)
    return problem is None and not write_access.keeps_records_local(project)
