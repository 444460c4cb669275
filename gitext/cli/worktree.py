"""Runs `worktree finish` and words its outcome.

`worktree` and its subcommands. Each imports its feature itself, so that none pays for the others.

`undo`.
"""

from __future__ import annotations

import os
import time

from gitext.cli.command import Group, Reply, Session, Table, argument, at_least, command, dry_run_option, option, path
from gitext.errors import UsageError
from gitext.project import registry
from gitext.project.console import spell
from gitext.text import counted, shell_word
from gitext.workflow.landing.conclusion import Finished
from gitext.workflow.landing.finish import finish_branch
from gitext.workflow.landing.undo import undo_landing
from gitext.workflow.worktrees import plan_link, trash
from gitext.workflow.worktrees.add import add_worktree, adopt_worktree
from gitext.workflow.worktrees.prune import prune_worktrees
from gitext.workflow.worktrees.remove import remove_worktree
from gitext.workflow.worktrees.restore import restore_worktree


def run_finish(
    session: Session, name: str | None, *, accept_config: bool = False, draft: bool = False, dry_run: bool = False
) -> Reply:
    project = session.project
    name = name and registry.named(project, name)
    finished = finish_branch(project, name, accept_config=accept_config, draft=draft, dry_run=dry_run)
    if dry_run:
        outline = f"Would check {counted(finished.commits, 'commit')} for {finished.default_branch}."
        return Reply(result=finished, text="\n".join([outline, *finished.notices]))
    lines = [_outcome(finished), *finished.notices]
    if finished.kept_because and finished.name:
        lines.append(f"Its worktree stays: {finished.kept_because}.")
    if project.repo.root and not os.path.exists(project.repo.root):
        home = project.from_home().repo
        lines.append(f"This folder is gone now: cd {shell_word(home.root or home.git_dir)}")
    return Reply(result=finished, text="\n".join(lines))


def _outcome(finished: Finished) -> str:
    if pull := finished.pull_request:
        next_step = spell("\nOnce it is merged, run finish again. To wait for that: git repo pr wait")
        return f"The pull request for {finished.branch} is {pull.state}: {pull.url}{next_step * (pull.state == 'open')}"
    if not finished.commits or not finished.commit:
        return f"{finished.branch} has nothing that {finished.default_branch} lacks."
    company = f", with {counted(finished.batch - 1, 'other branch', 'other branches')}" if finished.batch > 1 else ""
    names = ", ".join(dict.fromkeys(check.name for check in finished.checks))
    passed = f"\nPassed: {names}." if names else ""
    commits = counted(finished.commits, "commit")
    return (
        f"Landed {finished.branch} on {finished.default_branch} as {finished.commit[:10]} ({commits}{company}).{passed}"
    )


owner_option = option("--owner", metavar="NAME", help="Who works there; by default you, or the agent.")
plan_option = option("--plan", metavar="ID", help="The plan that its work must keep to.")
phase_option = option(
    "--phase",
    "--slice",
    type=at_least(1),
    metavar="N",
    help="Only this phase of the plan, or slice of the roadmap.",
)


worktree = Group("worktree", "Add, land and clean up worktrees.")


@command("add", worktree)
@argument("name")
@option("--base", metavar="REF", help="Start here, not at the default branch.")
@option("--carry", is_flag=True, help="Move the main checkout's uncommitted changes into it.")
@owner_option
@plan_option
@phase_option
def add(
    session: Session, name: str, base: str | None, carry: bool, owner: str | None, plan: str | None, phase: int | None
) -> Reply:
    """Make .worktrees/NAME on the branch wt/NAME, and print its path."""
    if phase and plan is None:
        raise UsageError("USAGE", "A phase is part of a plan.", remediation="Name the plan too, with --plan ID")
    added = add_worktree(session.project, name, base=base, carry=carry, owner=owner, plan=plan, phase=phase)
    start = "the main checkout" if carry else base or session.project.default_branch
    carried = f", carrying {counted(len(added.carried), 'file')}" if carry else ""
    if not session.wants_json:
        session.console.say(f"{added.branch} starts from {start} at {added.base[:10]}{carried}.")
    return Reply(result=added, text=added.path)


@command("tie", worktree)
@argument("name", required=False)
@plan_option
@phase_option
@option("--none", "untie", is_flag=True, help="Tie it to no plan.")
def tie(session: Session, name: str | None, plan: str | None, phase: int | None, untie: bool) -> Reply:
    """Tie a worktree that exists, by default this one, to a plan."""
    if untie == bool(plan):
        raise UsageError("USAGE", "Give either --plan or --none.", remediation="git repo worktree tie --plan ID")
    tied = plan_link.tie(session.project, name and registry.named(session.project, name), plan, phase)
    return Reply(
        result=_described(tied) | {"phase": tied.label.phase},
        text=f"{tied.name} is tied to {tied.label.plan or 'no plan'}.",
    )


@command("list", worktree)
@option("--trash", "in_trash", is_flag=True, help="List those that can be restored.")
def list_(session: Session, in_trash: bool) -> Reply:
    """List the worktrees that gitext manages."""
    listed = _trashed(session) if in_trash else [_described(it) for it in registry.managed(session.project)]
    columns = ("name", "branch", "reason", "time") if in_trash else ("name", "branch", "owner", "plan", "path")
    rows = [[entry[column] or "-" for column in columns] for entry in listed]
    return Reply(result={"worktrees": listed}, table=Table(headings=tuple(map(str.upper, columns)), rows=rows))


@command("finish", worktree)
@argument("name", required=False)
@option("--accept-config", is_flag=True, help="Waive the old config or lint baseline, on record.")
@option("--draft", is_flag=True, help="Under the pull-request workflow, open it as a draft.")
@dry_run_option
def finish(session: Session, name: str | None, accept_config: bool, draft: bool, dry_run: bool) -> Reply:
    """Check a worktree's branch, land it on the default branch, and clean up."""

    return run_finish(session, name, accept_config=accept_config, draft=draft, dry_run=dry_run)


@command("remove", worktree)
@argument("name")
@option("--force", is_flag=True, help="Move uncommitted changes to the trash too, for 14 days.")
@dry_run_option
def remove(session: Session, name: str, force: bool, dry_run: bool) -> Reply:
    """Move a worktree to the trash. Unlanded commits keep their branch."""
    removed = remove_worktree(session.project, registry.named(session.project, name), force=force, dry_run=dry_run)
    way_back = spell("To bring it back: git repo worktree restore ") + shell_word(removed.name)
    lines = [f"Would remove {removed.path}" if dry_run else f"Removed {removed.name}. {way_back}"]
    if removed.kept_ref:
        lines.append(f"Its unlanded commits stay on {removed.kept_ref.removeprefix('refs/heads/')}")
    return Reply(result=removed, text="\n".join(lines))


@command("restore", worktree)
@argument("name")
def restore(session: Session, name: str) -> Reply:
    """Bring a removed or finished worktree back, and print its path."""
    restored = restore_worktree(session.project, registry.named(session.project, name))
    return Reply(result=_described(restored), text=restored.path)


@command("adopt", worktree)
@argument("path", type=path(exists=True, file_okay=False))
@owner_option
def adopt(session: Session, path: str, owner: str | None) -> Reply:
    """Let gitext manage, and so clean up, a worktree that was made by hand."""
    adopted = adopt_worktree(session.project, path, owner)
    return Reply(result=_described(adopted), text=f"gitext manages {adopted.path} as {adopted.name}")


@command("prune", worktree)
@dry_run_option
def prune(session: Session, dry_run: bool) -> Reply:
    """Clean up the worktrees whose work has landed, or whose folder is gone."""
    pruned = prune_worktrees(session.project, dry_run=dry_run)
    lines = [f"{'Would remove' if dry_run else 'Removed'} {it.name}: {it.reason}." for it in pruned.removed]
    lines += [f"Kept {name}: {reason}." for name, reason in pruned.kept.items()]
    return Reply(result=pruned, text="\n".join(lines) or "There are no worktrees.")


def _described(found: registry.Worktree) -> dict[str, str | None]:
    label = found.label
    return {
        "name": label.name,
        "path": found.path,
        "branch": found.checkout.branch,
        "owner": label.owner,
        "base": label.base,
        "plan": label.plan,
    }


def _trashed(session: Session) -> list[dict[str, str | None]]:
    return [
        {
            "name": entry.name,
            "branch": entry.branch,
            "tip": entry.tip,
            "reason": entry.reason,
            "time": time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.time)),
            "files": trash.folder(session.project, entry.id, "files"),
        }
        for entry in trash.entries(session.project)
    ]


@command("undo")
@dry_run_option
def undo(session: Session, dry_run: bool) -> Reply:
    """Take back the last landing, while it is unpushed; its branch comes back."""
    step = undo_landing(session.project, dry_run=dry_run)
    moved = f"the landing of {step.branch}, moving {session.project.default_branch} back to {step.default_tip[:10]}."
    place = f"\nIts worktree is {step.path}" if step.path else ""
    return Reply(result=step, text=f"Would undo {moved}" if dry_run else f"Undid {moved}{place}")
