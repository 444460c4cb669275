"""Pushes a branch, and deletes its copy on the remote once its work is published."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.checks.results import GateResult
from gitext.errors import GitextError, Refusal
from gitext.gates.push import receipts
from gitext.gates.push.outgoing import CiPassMissing, judge_updates
from gitext.git import history, refs, remotes
from gitext.git.remotes import RemoteBranch
from gitext.plans.merge import record_sync
from gitext.project.actors import same_actor
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord
from gitext.text import shell_word
from gitext.workflow.landing import ci_checks


def refuse_foreign_commits(project: Project, copy: RemoteBranch, there: str | None, ours: Sequence[str]) -> None:
    """Refuses to replace a remote branch, now at `there`, that holds somebody else's commits.

    It may be replaced only if all that it holds has been on the local branch, or is reached from `ours`.
    """
    if there is None or not history.commit_ids(project.repo, [there], ours, "-1"):
        return
    if history.commit_ids(project.repo, [there], [*ours, *history.former_values(project.repo, copy.ref)], "-1"):
        raise Refusal(
            "REMOTE_AHEAD",
            f"{copy.name} on {copy.remote} has commits that your branch never had, so it was not replaced.",
            remediation=f"git pull --rebase {shell_word(copy.remote)} {shell_word(copy.name)}",
            fields={"branch": copy.name, "remote_tip": there},
        )


def push_commit(project: Project, target: RemoteBranch, commit: str, there: str | None, *, rewriting: bool) -> None:
    """Pushes the commit to a remote branch that is at `there`. With `rewriting`, it may replace that very commit."""
    # The pre-push hook does this too, but it may be missing or turned off, and its refusal would arrive only as text.
    update = refs.RefUpdate(ref=target.ref, old=there, new=commit)
    _judge_with_ci(project, target, update)
    # The records go first, because the push starts CI, which reads them.
    share_records(project, target.remote)
    project.listener.progress(f"Pushing {target.name} to {target.remote}")
    receipt = receipts.issue(project, target.remote, update)
    remotes.push(project.repo, target, commit, replacing=there if rewriting else None, env=receipt)
    # Git reports success even if a lock kept it from moving the tracking ref, by which `undo` knows what is published.
    is_stale = there != commit and project.repo.resolve(target.tracking_ref) == there
    if is_stale and (there or target.tracking_ref in refs.locked_below(project.repo, "refs/remotes")):
        try:
            remotes.fetch(project.repo, target)
        except GitextError as error:
            project.listener.warn(f"{target.name} was pushed, but this clone could not note that. {error.message}")


def _judge_with_ci(project: Project, target: RemoteBranch, update: refs.RefUpdate) -> None:
    """Judges the push, and has CI run the checks for which the gate misses its pass."""
    asked: list[object] = []
    while True:
        try:
            return judge_updates(project.onto(None), target.remote, target.remote, [update])
        except CiPassMissing as missing:
            # A push that changes the config is judged by two.
            if missing.config in asked or update.new is None:
                raise
            asked.append(missing.config)
            results = ci_checks.run_on_ci(missing.view, update.new, missing.config, missing.names)
            if not (result := GateResult(commit=update.new, results=tuple(results))).passed:
                advice = "Commit a fix, then run the same command again."
                raise result.error(f"{target.name} was not pushed", advice) from None


def set_upstream(project: Project, local: str, target: RemoteBranch) -> None:
    """Makes the local branch follow `target`. The push has happened, so a failure is only a warning."""
    try:
        remotes.follow(project.repo, local, target)
    except GitextError as error:
        project.listener.warn(f"{local} does not follow {target.remote} yet: {error.message} {error.remediation}")


def share_records(project: Project, remote: str) -> None:
    """Pushes the records, and warns if that fails."""
    if unshared := record_sync.share(project.onto(None), remote):
        project.listener.warn(unshared)


def delete_if_landed(project: Project, copy: RemoteBranch, landed: Sequence[str]) -> bool:
    """Deletes the copy if the `landed` commits hold all of it. The lease spares a commit that is pushed meanwhile."""
    there = project.repo.resolve(copy.tracking_ref)
    if there is None:
        return False
    if history.commit_ids(project.repo, [there], [commit for commit in landed if project.repo.find(commit)], "-1"):
        project.listener.warn(f"{copy.name} stays on {copy.remote}: it has commits there that did not land.")
        return False
    update = refs.RefUpdate(ref=copy.ref, old=there, new=None)
    try:
        judge_updates(project.onto(None), copy.remote, copy.remote, [update])
        remotes.push(project.repo, copy, None, replacing=there, env=receipts.issue(project, copy.remote, update))
    except GitextError as error:
        if remotes.fetch(project.repo, copy):
            project.listener.warn(f"{copy.name} has landed, but stays on {copy.remote}. {error.message}")
        return False
    return True


def delete_landed_branches(project: Project, remote: str, published: Sequence[str]) -> list[str]:
    """Deletes the copies of the branches that landed as these commits. `published[0]` is the remote's tip."""
    prefix = f"refs/remotes/{remote}/"
    names = {ref.removeprefix(prefix) for ref in refs.list_refs(project.repo, prefix)}
    names -= {"HEAD", project.default_branch}
    # A branch that still exists here is still in use.
    names = {name for name in names if not project.repo.resolve(refs.HEADS + name)}
    tips: dict[str, list[str]] = {}
    for landing in store.read_many(project, LandingRecord, published if names else []):
        # Records can be fetched, and only one's own are a reason to delete anything.
        is_own = landing.onto == project.target and same_actor(landing.actor, project.actor)
        if landing.branch in names and is_own and not landing.left_out:
            tips.setdefault(landing.branch, [published[0]]).append(landing.original_tip)
    return [
        name
        for name, landed in tips.items()
        if delete_if_landed(project, RemoteBranch(remote=remote, name=name), landed)
    ]
