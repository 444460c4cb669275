"""Makes a worktree for a change, or takes over one that was made by hand."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable

from gitext import files
from gitext.checks.location import is_landing_worktree
from gitext.checks.worktree_setup import prepare_worktree, tear_down
from gitext.errors import GitextError, Refusal, UsageError
from gitext.git import history, linked_worktrees, refs, remotes, worktrees
from gitext.locks import Lock
from gitext.project import ports, registry, state_files, targets, untrusted, worktree_folders
from gitext.project.config.loading import ConfigError
from gitext.project.project import Project
from gitext.project.registry import Label, Worktree
from gitext.text import shell_word
from gitext.value import Value
from gitext.workflow.worktrees import branch_choice, carried_changes, excludes, trash
from gitext.workflow.worktrees.branch_choice import ExistingBranch


class Added(Value):
    name: str
    path: str
    branch: str
    base: str
    carried: tuple[str, ...] = ()
    plan: str | None = None
    onto: str | None = None
    """The branch that it lands on, unless that is the default branch."""
    parent: str | None = None
    """The branch of the worktree that it is stacked on."""
    taken_at: str | None = None
    """The tip of the branch, if that existed already."""
    untrusted: int | None = None
    """The number of the fork's pull request that it holds, if nobody has trusted that."""
    earlier_branch: str | None = None
    """The branch that it would have been given, if that still holds an earlier worktree's work."""


def add_worktree(
    project: Project,
    name: str,
    *,
    branch: str | None = None,
    base: str | None = None,
    onto: str | None = None,
    carry: bool = False,
    owner: str | None = None,
    plan: str | None = None,
    phase: int | None = None,
    setup: bool = True,
    pull_request: int | None = None,
    is_untrusted: bool = False,
    on_created: Callable[[], None] | None = None,
) -> Added:
    """Makes a branch and a worktree for it, set up and ready for work. A `branch` that exists is taken as it is.

    A failed add leaves nothing behind, and a killed one is cleared away by the next add of that name. `on_created`
    is the last step that may fail it. Nothing runs on an untrusted `pull_request`, or on a branch of one.
    """
    registry.check_name(name)
    is_named, branch = branch is not None, branch_choice.name_branch(project, name, branch)
    earlier_branch = None
    with registry.lock(project, name), _lock_branch(project, branch), contextlib.ExitStack() as later_locks:
        path = _worktree_path(project, name)
        if carry and (interrupted := carried_changes.clear_main_checkout(project, name, path)):
            return Added(name=name, path=path, branch=branch, base=interrupted.head, carried=interrupted.paths)
        trash.complete_interrupted(project, name)
        if killed := state_files.load(_add_note_path(project, name), Label):
            refs.clear_own_locks(project.repo, refs.HEADS + killed.first_branch)
        _clear_unfinished(project, name, path)
        _refuse_taken(project, name, path)
        if not is_named and branch_choice.is_left_over(project, name, branch):
            earlier_branch = None if branch_choice.find_holder(project, branch) else branch
            branch = branch_choice.name_successor(project, branch)
            later_locks.enter_context(_lock_branch(project, branch))
        project = targets.choose_view_for_new(project, branch, _find_parent_branch(project, base), onto)
        has_start = carry or base is not None
        existing = branch_choice.find_existing(project, branch, ask_remote=not has_start) if is_named else None
        if existing is None or has_start:
            _refuse_taken_branch(project, name, branch, has_start=has_start)
        if existing is None or existing.only_on:
            branch_choice.refuse_nested(project, name, branch)
        start = _choose_start(project, base, carry)
        if existing:
            start = history.merge_base(project.repo, start, existing.tip) or start
        origin = branch if existing else base
        inherited = untrusted.find_request(project, origin) if origin else None
        label = registry.new_label(project, name, start, owner).replace(
            branch=branch,
            taken_at=existing.tip if existing else None,
            plan=plan,
            phase=phase,
            parent=_find_parent_branch(project, base),
            pull_request=pull_request,
            untrusted=pull_request if is_untrusted else inherited,
        )
        state_files.save(_add_note_path(project, name), label)
        try:
            _create(project, label, path, existing, setup=setup)
            if carry:
                carried_changes.copy_changes(project, name, path)
            if on_created:
                on_created()
        except BaseException as failure:
            _clear_unfinished(project, name, path)
            if existing and existing.only_on:
                _delete_unused_branch(project, branch, existing.tip)
            if isinstance(failure, Refusal) and failure.code == "SETUP_FAILED":
                options = {"--branch": branch if is_named else None, "--base": base, "--onto": onto}
                options |= {"--owner": owner, "--plan": plan, "--phase": None if phase is None else str(phase)}
                raise _reword_failed_setup(failure, name, options, carry=carry) from None
            raise
        files.remove(_add_note_path(project, name))
        carried = carried_changes.clear_main_checkout(project, name, path) if carry else None
    if not pull_request:
        # `add --pr` may go on to trust it, and so warns by itself.
        untrusted.warn_of_no_setup(project, label)
    trash.empty_old(project)
    return Added(
        name=name,
        path=path,
        branch=branch,
        base=label.base,
        carried=carried.paths if carried else (),
        onto=label.onto,
        parent=label.parent,
        taken_at=label.taken_at,
        untrusted=label.untrusted,
        earlier_branch=earlier_branch,
    )


def _reword_failed_setup(failure: Refusal, name: str, options: dict[str, str | None], *, carry: bool) -> GitextError:
    """Words a failed setup for an add that has been taken back, and so has left no folder to try again in."""
    given = [f"{option} {shell_word(value)}" for option, value in options.items() if value]
    command = ["git repo worktree add", shell_word(name), *given, *(["--carry"] if carry else []), "--no-setup"]
    return failure.replace(
        message=f"The setup command failed, so the worktree {name} was not made.",
        details=[*failure.details, "Fix that and run this again, or make the worktree without setup:"],
        remediation=" ".join(command),
    )


def adopt_worktree(project: Project, path: str, owner: str | None = None) -> Worktree:
    """Labels a worktree that plain git made, so that gitext manages it from now on."""
    path = os.path.realpath(path)
    candidates = (checkout for checkout in worktrees.checkouts(project.repo) if not checkout.is_main)
    checkout = next((checkout for checkout in candidates if os.path.realpath(checkout.path) == path), None)
    if checkout is None or is_landing_worktree(path):
        raise Refusal("NOT_A_WORKTREE", f"{path} is not one of your linked worktrees.", remediation="git worktree list")
    if label := registry.label_of(checkout.git_dir):
        return Worktree(label=label, checkout=checkout)
    if checkout.branch in (None, project.default_branch):
        raise Refusal(
            "NO_BRANCH_OF_ITS_OWN",
            f"{path} is not on a branch of its own, so there would be nothing to finish.",
            remediation=f"git -C {shell_word(path)} switch -c NAME",
        )
    # Git has made the admin directory's name unique, and fit for a ref.
    name = os.path.basename(checkout.git_dir)
    while registry.find(project, name):
        name += "1"
    with registry.lock(project, name):
        view = targets.view_for_branch(project, checkout.branch)
        label = registry.new_label(view, name, project.repo.resolve(checkout.head) or "", owner)
        label = label.replace(untrusted=untrusted.read_mark(project, checkout.branch or ""))
        registry.write_label(checkout.git_dir, label)
    return Worktree(label=label, checkout=checkout)


def reattach(project: Project, name: str, branch: str) -> None:
    """Makes a worktree for a branch that has lost its own. The caller holds the name's lock."""
    branch_choice.refuse_checked_out(project, branch_choice.name_branch(project, name, branch))
    tip = project.repo.resolve(refs.HEADS + branch) or ""
    # Without a prefix, nothing shows that gitext made the branch.
    taken_at = None if registry.strip_prefix(project, branch) else tip
    project = targets.view_for_branch(project, branch)
    label = registry.new_label(project, name, tip).replace(branch=branch, taken_at=taken_at)
    label = label.replace(untrusted=untrusted.read_mark(project, branch))
    state_files.save(_reattach_note_path(project, name), label)
    _attach(project, label, _worktree_path(project, name))
    untrusted.warn_of_no_setup(project, label)
    files.remove(_reattach_note_path(project, name))


def clear_unfinished_reattach(project: Project, name: str) -> None:
    """Discards what a killed `reattach` left.

    Half a checkout looks like a worktree whose files were deleted on purpose, so it must not stay.
    """
    if label := state_files.load(_reattach_note_path(project, name), Label):
        if project.repo.resolve(refs.HEADS + label.first_branch) == label.base:
            _discard_half_made(project, label, _worktree_path(project, name), label.base, delete_branch=False)
        files.remove(_reattach_note_path(project, name))


def _attach(project: Project, label: Label, path: str, *, setup: bool = True) -> None:
    """Makes, labels and sets up the worktree for a branch that exists."""
    os.makedirs(path.removesuffix(label.name), exist_ok=True)
    with project.registry_lock():
        worktree_folders.note_current(project)
        excludes.ignore_folder(project)
        _refuse_nested_folder(label.name, path)
        if label.untrusted:
            untrusted.mark_branch(project, label.first_branch, label.untrusted)
        # A new worktree takes over the sparse patterns of the one that it is made from.
        linked_worktrees.register(project.repo, path, label.first_branch)
    there = project.repo.at(path)
    registry.write_label(there.git_dir, label)
    linked_worktrees.populate(there)
    excludes.enable_codex_hooks(project, path)
    if label.untrusted:
        return
    try:
        config = project.config_for(label.taken_at or label.base) or project.checkout_config()
    except ConfigError as error:
        # The repair needs a worktree too.
        project.listener.warn(f"{error.message} The worktree gets no setup until that is repaired.")
        return
    prepare_worktree(project, path, config, with_setup=setup)


def _create(project: Project, label: Label, path: str, existing: ExistingBranch | None, *, setup: bool) -> None:
    creation = refs.RefUpdate(ref=refs.HEADS + label.first_branch, old=None, new=label.taken_at or label.base)
    targets.remember_target(project, label.first_branch)
    if existing is None:
        refs.swap(project.repo, [creation], "gitext: add a worktree")
    elif existing.only_on:
        # These are the words of `git branch`, by which `history.creation_of` knows where a branch came from.
        refs.swap(project.repo, [creation], f"branch: Created from {existing.only_on.tracking_ref}")
        with project.registry_lock():
            remotes.follow(project.repo, label.first_branch, existing.only_on)
    _attach(project, label, path, setup=setup)


def _choose_start(project: Project, base: str | None, carry: bool) -> str:
    """Chooses the commit to start from: `base`, the main checkout's with `carry`, or else the default branch's tip."""
    if carry and base:
        raise UsageError(
            "USAGE",
            "Carried changes belong to the commit that the main checkout is on, so --carry takes no --base.",
            remediation="Leave out one of the two.",
        )
    if carry and project.target and refs.current_branch(worktrees.home(project.repo)) != project.target:
        raise UsageError(
            "USAGE",
            f"Carried changes belong to the branch that the main checkout is on, which is not {project.target}.",
            remediation="Run git stash -u, add the worktree without --carry, and in it run: git stash pop",
        )
    if carry:
        return carried_changes.find_starting_commit(project)
    start = project.default_or_upstream_tip() if base is None else project.repo.resolve(f"{base}^{{commit}}")
    if start is None and base is None:
        raise Refusal(
            "NO_COMMITS",
            f"{project.default_branch} has no commit yet for a worktree to start from.",
            remediation='git commit --allow-empty -m "chore: start"',
        )
    if start is None:
        raise UsageError("REVISION_UNKNOWN", f"{base} is not a commit.", remediation="git branch --all")
    return start


def _find_parent_branch(project: Project, base: str | None) -> str | None:
    """Returns the worktree's branch that `base` names, on which the new worktree is then stacked."""
    branch = (base or "").removeprefix(refs.HEADS)
    if base and registry.find_by_branch(project, branch):
        return branch
    is_branch = base and registry.strip_prefix(project, branch) and refs.is_valid(project.repo, refs.HEADS + branch)
    return branch if is_branch else None


def _refuse_taken(project: Project, name: str, path: str) -> None:
    _refuse_nested_folder(name, path)
    if existing := registry.find(project, name):
        remediation = f"cd {shell_word(existing.path)}" if existing.checkout.exists else "git repo worktree prune"
        message = f"There is already a worktree named {name}."
    elif linked_worktrees.is_foreign(project.repo, path):
        remediation = f"git repo worktree add {shell_word(name + '-2')}"
        message = f"{path} is another clone's worktree. With {{repo}} in [worktree] folder, each has its own folder."
    elif os.path.isfile(os.path.join(path, ".git")):
        remediation = f"git repo worktree adopt {shell_word(path)}"
        message = f"{path} already exists."
    elif os.path.lexists(path):
        remediation = "Take what you need from it and delete it, then run this again."
        message = f"{path} already exists, and is no worktree."
    else:
        return
    raise Refusal("WORKTREE_EXISTS", message, remediation=remediation, fields={"name": name, "path": path})


def _refuse_nested_folder(name: str, path: str) -> None:
    """Refuses a worktree that would lie inside another, or around others."""
    if enclosing := registry.find_enclosing(path, name):
        message = f"{name} would be inside {enclosing}."
    elif registry.holds_worktrees(path):
        message = f"{path} is the folder of other worktrees."
    else:
        return
    another = name.replace("/", "-") if enclosing else f"{name}/NAME"
    remediation = f"git repo worktree add {shell_word(another)}"
    raise Refusal("WORKTREE_EXISTS", message, remediation=remediation, fields={"name": name, "path": path})


def _refuse_taken_branch(project: Project, name: str, branch: str, *, has_start: bool) -> None:
    """Refuses to make a branch that exists. One that is to start somewhere else cannot be taken as it is."""
    ref = refs.existing_branch(project.repo, refs.HEADS + branch)
    if ref is None:
        return
    branch = ref.removeprefix(refs.HEADS)
    instead = branch_choice.name_successor(project, branch) if has_start else branch
    remediation = f"git repo worktree add {shell_word(name)} --branch {shell_word(instead)}"
    fields = {"name": name, "path": _worktree_path(project, name)}
    raise Refusal("WORKTREE_EXISTS", f"The branch {branch} already exists.", remediation=remediation, fields=fields)


def _clear_unfinished(project: Project, name: str, path: str) -> None:
    """Discards what a failed or killed add of this name left."""
    label = state_files.load(_add_note_path(project, name), Label)
    if label is None:
        return
    carried_changes.abandon(project, name)
    tip = project.repo.resolve(refs.HEADS + label.first_branch)
    # Someone has committed in what a killed add left, which makes it theirs.
    if tip in (None, label.taken_at or label.base):
        _discard_half_made(project, label, path, tip, delete_branch=label.taken_at is None)
    files.remove(_add_note_path(project, name))


def _discard_half_made(project: Project, label: Label, path: str, tip: str | None, *, delete_branch: bool) -> None:
    with project.registry_lock():
        linked_worktrees.forget_half_registered(project.repo, path)
        registry.remove_empty_parents(path, label.name)
    if os.path.isfile(os.path.join(path, ".git")) and not linked_worktrees.is_foreign(project.repo, path):
        checkout = worktrees.current(project.repo.at(path))
        assert checkout
        worktree = Worktree(label=label, checkout=checkout)
        config = registry.view_for(project, label).gate_config_or_defaults()
        # Setup asks for the ports first, so without them it has not begun.
        if ports.read_port(checkout.git_dir) and (fault := tear_down(project, path, config)):
            project.listener.warn(f"In {label.name}, {fault}.")
        trash.discard(project, worktree, tip, reason=trash.UNFINISHED, delete_branch=delete_branch)
    elif tip and delete_branch:
        _delete_unused_branch(project, label.first_branch, tip)


def _delete_unused_branch(project: Project, branch: str, tip: str) -> None:
    """Deletes a branch that an add made, unless it has been moved or checked out since."""
    if project.repo.resolve(refs.HEADS + branch) == tip and not branch_choice.find_holder(project, branch):
        refs.swap(project.repo, [refs.RefUpdate(ref=refs.HEADS + branch, old=tip, new=None)], "gitext: undo an add")
        with project.registry_lock():
            linked_worktrees.forget_branch_settings(project.repo, branch)


def _worktree_path(project: Project, name: str) -> str:
    return os.path.join(os.path.realpath(worktree_folders.find_current(project)), name)


def _reattach_note_path(project: Project, name: str) -> str:
    return project.state("reattaching", registry.as_file_name(name))


def _add_note_path(project: Project, name: str) -> str:
    return project.state("adding", registry.as_file_name(name))


def _lock_branch(project: Project, branch: str) -> Lock:
    """Returns the lock that keeps two adds from making, and on a failure deleting, the same branch."""
    return project.lock(f"branch/{registry.as_file_name(branch)[-100:]}")
