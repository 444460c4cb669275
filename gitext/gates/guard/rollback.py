"""Puts things back after a refusal, and says how to go on.

Git changes the work tree, or deletes a branch, before it asks the hook.
"""

from __future__ import annotations

from gitext import files
from gitext.errors import Refusal
from gitext.gates.guard import journal, kept_refs
from gitext.git import refs, rollback, worktrees
from gitext.git.command_line import Invocation, rewriting_tool
from gitext.git.refs import RefUpdate
from gitext.git.repository import Repository
from gitext.project.project import Project
from gitext.text import shell_word

_APPLYING = ("merge", "cherry-pick", "revert", "am")


def advise(project: Project, refusal: Refusal, update: RefUpdate, caller: Invocation) -> Refusal:
    """Returns the refusal with advice that fits the command that was refused."""
    if update.new and (tool := rewriting_tool()):
        warning = f"Only a person may run git {tool}, and it may have rewritten other refs already."
        return refusal.replace(
            message=f"{refusal.message} {warning}",
            remediation="Ask the person you work for to run the same command in their own terminal.",
        )
    if refusal.code == "DEFAULT_BRANCH_MISSPELLED" and refs.current_branch(project.repo) == update.branch:
        return refusal.replace(remediation=f"git switch {shell_word(project.default_branch)}")
    if refusal.code != "DEFAULT_BRANCH_GUARDED":
        return refusal
    operation = worktrees.operation_in_progress(project.repo)
    if caller.command == "commit" and operation in (None, "bisect"):
        return refusal.replace(
            message=f"{refusal.message} Your changes are still here.", remediation="git repo worktree add NAME --carry"
        )
    if operation in _APPLYING and (caller.command == "commit" or _was_resumed(caller)):
        advice = f"Keep it on a branch, then give up here: git branch NAME {update.new} && git {operation} --abort"
        if "files" in refusal.fields:
            advice = "Take those changes out of the merge, then run: git commit"
        return refusal.replace(message=f"{refusal.message} The {operation} is still in progress.", remediation=advice)
    if caller.command == "rebase" and _is_rebasing_another(project.repo, update.branch):
        # `rebase --update-refs` moves other branches last, after its own.
        return refusal.replace(remediation=f"To end the rebase without moving {update.branch}: git rebase --quit")
    if caller.command == "reset" and _workflow_lands(project):
        return refusal.replace(remediation="To take back the last landing: git repo undo")
    if caller.command == "merge" and _workflow_lands(project):
        return refusal.replace(remediation="git repo worktree finish NAME")
    return refusal


def may_have_changed_something(caller: Invocation) -> bool:
    """Says whether the command changes files or other refs before it asks the hook."""
    return caller.command in (*_APPLYING, "branch", "rebase", "receive-pack", "checkout", "switch", "reset")


def restore(project: Project, update: RefUpdate, caller: Invocation) -> None:
    """Undoes what a refused command has changed, once git has let go of its locks.

    Whatever is in doubt stays as git left it.
    """
    if caller.command == "branch":
        _undo_rename(project, update, caller)
    elif update.new is None or update.new.startswith("ref:"):
        return
    elif caller.command == "rebase":
        _abort_rebase(project, update.new, update.branch)
    elif caller.command == "receive-pack":
        _undo_push(project, update.new, update.branch)
    elif project.repo.root:
        _undo_in_checkout(project.repo, update.new, caller)


def _workflow_lands(project: Project) -> bool:
    return project.gate_config_or_defaults().workflow == "worktree"


def _was_resumed(caller: Invocation) -> bool:
    """Says whether the command resumes an operation, whose resolved conflicts exist nowhere else."""
    return caller.has("--continue", "--resolved", "--skip") or (caller.command == "am" and "-r" in caller.arguments)


def _undo_in_checkout(repo: Repository, refused: str, caller: Invocation) -> None:
    if caller.command in _APPLYING and not _was_resumed(caller):
        rollback.return_to_head(repo, refused, work_tree=True)
        rollback.forget_operation(repo, caller.command)
    elif caller.command in ("checkout", "switch"):
        rollback.return_to_head(repo, refused, work_tree=True)
    elif caller.command == "reset" and not caller.has("--soft"):
        rollback.return_to_head(repo, refused, work_tree=caller.has("--hard", "--keep", "--merge"))


def _is_rebasing_another(repo: Repository, branch: str) -> bool:
    here = (checkout for checkout in worktrees.checkouts(repo) if checkout.git_dir == repo.git_dir)
    return rollback.is_replaying(repo) and all(checkout.rebasing != branch for checkout in here)


def _abort_rebase(project: Project, refused: str, branch: str) -> None:
    if not rollback.is_replaying(project.repo):
        rollback.abort_fast_forward_rebase(project.repo, branch)
    elif not _is_rebasing_another(project.repo, branch):
        ref = kept_refs.keep(project, refused)
        rollback.abort_rebase(project.repo)
        project.listener.warn(f"The rebase was aborted. To get its result: git repo worktree add NAME --base {ref}")


def _undo_push(project: Project, refused: str, branch: str) -> None:
    """Resets the checkouts that a push under `updateInstead` has already changed."""
    if project.repo.setting("receive.denycurrentbranch").lower() == "updateinstead":
        for checkout in worktrees.checkouts(project.repo):
            if checkout.branch == branch:
                rollback.return_to_head(checkout.open(project.repo), refused, work_tree=True)


def _undo_rename(project: Project, update: RefUpdate, caller: Invocation) -> None:
    """Brings back the branch that `git branch --move` deleted before it was refused."""
    repo = project.repo
    flags = "".join(word for word in caller.arguments if word.startswith("-") and not word.startswith("--"))
    if not (caller.has("--move") or "m" in flags.lower()):
        return
    # Without a reflog, only the shell filter's note says what git has just deleted.
    deleted = journal.parse_move(files.read_line(project.state("guard", "deleted")))
    source = caller.operands[0] if len(caller.operands) > 1 else refs.current_branch(repo)
    ref = refs.HEADS + (source or update.branch)
    if not refs.is_valid(repo, ref) and deleted:
        # The source was given as `@{-1}`.
        ref = deleted.ref
    tip = deleted.old if deleted and deleted.ref == ref else rollback.renamed_tip(repo)
    rollback.return_reflog(repo, ref)
    if tip and not repo.resolve(ref):
        refs.swap(repo, [RefUpdate(ref=ref, old=None, new=tip)], "gitext: restore after a refused rename")
        project.listener.warn(f"git had already deleted {shell_word(ref.removeprefix(refs.HEADS))}; it is back.")
