"""Pushes a branch with its records, and waits for CI."""

from __future__ import annotations

from gitext.checks.triggers import events
from gitext.errors import EnvironmentFailure, GitextError, Refusal, UsageError
from gitext.forge.ci.recorded_status import CiStatus
from gitext.forge.ci.wait import has_ci, wait_for_ci
from gitext.forge.forks import find_push_remote
from gitext.forge.merging.handovers import take_back_before_push
from gitext.git import history, refs, remotes
from gitext.git.remotes import PushRejected, RemoteBranch
from gitext.project import registry, targets, untrusted
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord
from gitext.text import shell_word
from gitext.value import Value
from gitext.workflow.landing import catch_up, finish_hints, queue, remote_branches
from gitext.workflow.push_line.line import PushLine
from gitext.workflow.worktrees import branch_choice

_MAX_RACES = 10

# How far back to look for landings whose branches are still on the remote, when plain `git push` published them.
_RECENT_COMMITS = 150


class Pushed(Value):
    branch: str
    remote: str
    commit: str
    commits: int
    """How many commits the remote branch gained."""
    moved: bool = False
    """Whether the remote branch changed, which it can without gaining a commit."""
    replayed: int = 0
    """How many of them were first put on top of the remote's newer tip."""
    deleted: tuple[str, ...] = ()
    ci: CiStatus | None = None


def push_branch(
    project: Project, branch: str | None, *, wait: bool, timeout: float | None, dry_run: bool, to_fork: bool = False
) -> Pushed:
    """Pushes the branch, or the current one, with its records. With `wait`, it then waits for CI.

    A target goes as the default branch does: its landings are put on top of what the remote has gained.
    With `to_fork`, the remote that git's config names for pushes goes before the one that the branch follows.
    """
    branch = _choose_branch(project, branch)
    is_checked_out_here = branch == refs.current_branch(project.repo)
    project = _choose_view(project.from_home(), branch)
    if worktree := registry.find_by_branch(project, branch):
        # CI gives a project's own branch the secrets that it keeps from a fork's request.
        untrusted.refuse(worktree.label, "it was not pushed")
    fork = _find_fork(project, branch) if to_fork else None
    target = fork or _find_target(project, branch)
    if dry_run:
        return _describe_push(project, branch, target, remotes.fetch(project.repo, target))
    if (there := project.repo.resolve(target.tracking_ref)) != project.repo.resolve(refs.HEADS + branch):
        take_back_before_push(project, branch, there)
    # Of many pushes of one branch, the first carries everything and the others find nothing left.
    turn = project.lock(f"push-turn/{branch.replace('/', '%')}")
    with turn.to_spare_work(is_short=False):
        is_default = branch == project.default_branch and not fork
        try:
            pushed = _push_default(project, target) if is_default else _push_other(project, branch, target)
        except Refusal as refusal:
            if is_checked_out_here:
                raise
            raise _aim_hint_at_branch(project, branch, refusal) from refusal
    if not fork:
        remote_branches.set_upstream(project, branch, target)
    remote_branches.share_records(project, target.remote)
    if pushed.moved:
        events.pushed(project, target.remote, branch, pushed.commit)

    # The forge that gitext asks is the upstream's, which runs nothing for a push to a fork.
    if target.remote != project.remote or not (wait and has_ci(project)):
        return pushed
    try:
        return pushed.replace(ci=wait_for_ci(project, pushed.commit, branch=target.name, timeout=timeout))
    except GitextError as error:
        raise error.replace(message=f"{branch} was pushed. {error.message}").with_fields(pushed=pushed) from error
    finally:
        # Waiting wrote CI records.
        remote_branches.share_records(project, target.remote)


def _aim_hint_at_branch(project: Project, branch: str, refusal: Refusal) -> GitextError:
    """Makes a hint to amend, rebase or pull start in a checkout of the branch, and not rewrite the user's own."""
    if folder := branch_choice.find_holder(project, branch):
        return finish_hints.precede_branch_command(refusal, f"cd {shell_word(folder)}")
    if branch == project.default_branch:
        return finish_hints.precede_branch_command(refusal, f"git switch {shell_word(branch)}")
    add = f"git repo worktree add NAME --branch {shell_word(branch)}"
    return finish_hints.precede_branch_command(refusal, f'{add} && cd "$(git repo worktree path NAME)"')


def _choose_branch(project: Project, given: str | None) -> str:
    branch = given or refs.current_branch(project.repo)
    is_a_name = branch and (not given or refs.is_valid(project.repo, refs.HEADS + branch))
    if not (branch and is_a_name and project.repo.resolve(refs.HEADS + branch)):
        can_push_default = not given and project.default_tip()
        raise UsageError(
            "UNKNOWN_BRANCH",
            f"There is no branch {branch} with commits to push." if branch else "HEAD is on no branch.",
            remediation=f"git repo push {shell_word(project.default_branch)}"
            if can_push_default
            else "git branch --list",
        )
    return branch


def _choose_view(project: Project, branch: str) -> Project:
    """Returns the view that lands on the branch, if there is one.

    A branch that was a target once may since have been rebased by hand. Without an unpushed landing, it is any branch.
    """
    view = targets.find_view_of_target(project, branch)
    if view is None or view.target is None:
        return project
    unpushed = _list_unpushed(view)
    return view if not unpushed or _holds_landing(view, unpushed) else project


def _holds_landing(view: Project, commits: list[str]) -> bool:
    return any(record.onto == view.target for record in store.read_many(view, LandingRecord, commits))


def _list_unpushed(view: Project) -> list[str]:
    tip, published = view.default_tip(), view.upstream_tip() or view.onto(None).upstream_tip()
    return history.commit_ids(view.repo, [tip], [published] if published else []) if tip else []


def list_unpushed_targets(project: Project) -> list[str]:
    """Names the other targets that hold landings which the remote lacks."""
    return [view.default_branch for view in project.list_views()[1:] if _holds_landing(view, _list_unpushed(view))]


def _find_fork(project: Project, branch: str) -> RemoteBranch | None:
    """Finds where `git push` would send the branch, if that is not the remote that it follows."""
    remote = find_push_remote(project, branch)
    if remote is None or remote == refs.remote_of(project.repo, branch):
        return None
    return RemoteBranch(remote=remote, name=branch)


def _find_target(project: Project, branch: str) -> RemoteBranch:
    upstream = remotes.upstream(project.repo, branch)
    if upstream is None:
        raise EnvironmentFailure("NO_REMOTE", "There is no remote to push to.", remediation="git remote add origin URL")
    # A branch made from origin/main follows it, and must not be pushed onto it for that.
    return upstream if branch == project.onto(None).default_branch else upstream.replace(name=branch)


def _describe_push(project: Project, branch: str, target: RemoteBranch, there: str | None) -> Pushed:
    """Describes what a push would send to a remote branch that is at `there`."""
    tip = project.repo.resolve(refs.HEADS + branch) or ""
    whole = project.onto(None)
    known = there or (whole.upstream_tip() if branch != whole.default_branch else None)
    commits = len(history.commit_ids(project.repo, [tip], [known] if known else []))
    return Pushed(branch=branch, remote=target.remote, commit=tip, commits=commits)


def _push_default(project: Project, target: RemoteBranch) -> Pushed:
    """Pushes the default branch, catching up with the remote first, and again whenever a teammate wins the race.

    It joins the remote's line once it has lost a race, or at once if others are waiting there.
    """
    replayed = 0
    pushing = queue.push_lock(project, project.default_branch)
    with pushing.for_long(shared=True), PushLine(project, target) as line:
        there = line.fetch_branch()
        must_wait = line.is_in_use and _describe_push(project, project.default_branch, target, there).commits > 0
        for races_left in reversed(range(_MAX_RACES)):
            if must_wait and _lands_locally(project):
                # A push that only waits publishes nothing, so `undo` need not wait with it.
                pushing.release()
                line.wait_for_turn()
                pushing.acquire(shared=True)
                there = remotes.fetch(project.repo, target)
            if there and _lands_locally(project):
                replayed = catch_up.catch_up(project, there) or replayed
            try:
                pushed = _push_tip(project, target, there)
                break
            except PushRejected:
                before, there = there, remotes.fetch(project.repo, target)
                if there == before or not races_left:
                    raise
                must_wait = True
    limit = f"--max-count={pushed.commits + _RECENT_COMMITS}"
    deleted = remote_branches.delete_landed_branches(
        project, target.remote, history.commit_ids(project.repo, [pushed.commit], [], limit)
    )
    return pushed.replace(moved=bool(pushed.commits), replayed=replayed, deleted=tuple(deleted))


def _lands_locally(project: Project) -> bool:
    return project.gate_config().workflow != "pull-request"


def _push_tip(project: Project, target: RemoteBranch, there: str | None) -> Pushed:
    # A landing moves the branch first, and writes the records that must go along a moment later.
    with queue.landing_lock(project):
        pushed = _describe_push(project, project.default_branch, target, there)
    if pushed.commits:
        remote_branches.push_commit(project, target, pushed.commit, there, rewriting=False)
    return pushed


def _push_other(project: Project, branch: str, target: RemoteBranch) -> Pushed:
    """Pushes any other branch. It may rewrite the remote's copy, unless that holds somebody else's commits."""
    with queue.push_lock(project, branch).for_long(shared=True):
        there = remotes.fetch_if_moved(project.repo, target)
        pushed = _describe_push(project, branch, target, there)
        remote_branches.refuse_foreign_commits(project, target, there, [pushed.commit])
        if pushed.commit != there:
            remote_branches.push_commit(project, target, pushed.commit, there, rewriting=True)
    return pushed.replace(moved=pushed.commit != there)
