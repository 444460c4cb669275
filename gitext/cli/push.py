"""`push`.

`sync`.
"""

from __future__ import annotations

from gitext.cli.command import SECONDS, Reply, Session, argument, command, dry_run_option, option
from gitext.plans.work import activity
from gitext.project.sharing import record_sync
from gitext.text import counted, some
from gitext.workflow.push import push_branch


@command("push")
@argument("branch", required=False)
@option("--no-wait", is_flag=True, help="Do not wait for CI.")
@option("--timeout", type=SECONDS, metavar="SECONDS", help="Stop waiting for CI after this long.")
@dry_run_option
def push(session: Session, branch: str | None, no_wait: bool, timeout: float | None, dry_run: bool) -> Reply:
    """Push a branch with its records, and wait for CI."""
    pushed = push_branch(session.project, branch, wait=not no_wait, timeout=timeout, dry_run=dry_run, to_fork=True)
    what = f"{counted(pushed.commits, 'commit')} of {pushed.branch} to {pushed.remote}"
    lines = [f"Would push {what}." if dry_run else f"Pushed {what}, which has it at {pushed.commit[:10]}."]
    if pushed.replayed:
        lines.append(f"The remote had moved, so {counted(pushed.replayed, 'commit')} went on top of its tip first.")
    if pushed.deleted:
        lines.append(f"Deleted from {pushed.remote}, as landed: {some(pushed.deleted)}")
    if pushed.ci:
        lines.append("CI passed.")
    return Reply(result=pushed, text="\n".join(lines))


@command("sync")
@option("--remote", metavar="NAME|URL", help="Where to sync.  [default: the default branch's remote]")
@dry_run_option
def sync(session: Session, remote: str | None, dry_run: bool) -> Reply:
    """Exchange records with the remote, and restore any that it lost."""
    if not dry_run:
        activity.renew_claims(session.project)
    session.refuse_empty({"--remote": remote})
    done = record_sync.sync(session.project, remote, dry_run=dry_run)
    lines = []
    if done.received:
        lines.append(f"{'Would receive' if dry_run else 'Received'} from {done.remote}: {some(done.received)}")
    if done.sent:
        lines.append(f"{'Would send' if dry_run else 'Sent'} to {done.remote}: {some(done.sent)}")
    return Reply(result=done, text="\n".join(lines) or f"Nothing new to exchange with {done.remote}.")
