"""Shows an update's conflict in the worktree as a stopped rebase, and reads back how it was mended.

Git only ever takes the one step that conflicts. The later ones are on its list, so that `git rebase --continue` and
`--abort` do what `git status` says. An update goes on in memory instead, from whatever HEAD and the files have become.
"""

from __future__ import annotations

import re

from gitext import files
from gitext.git import diffs, history, index, rebase, rollback, worktrees
from gitext.git.process import GitError
from gitext.git.repository import Repository
from gitext.git.worktrees import Checkout
from gitext.project.project import Project
from gitext.workflow.conflicts.generated import list_generated
from gitext.workflow.landing import obstacles, salvage
from gitext.workflow.updating import steps
from gitext.workflow.updating.progress import Progress, Stop

_MARKER = re.compile(rb"^(?:<{7,}|>{7,})(?: [^\r\n]*)?(?=\r?$)", re.MULTILINE)


def show(there: Repository, progress: Progress, stop: Stop) -> None:
    """Starts the rebase, and writes the files that the rules have settled."""
    if progress.is_merge:
        todo = [f"merge {progress.onto} # {steps.word_merge(progress)}"]
    else:
        subjects = {commit.id: commit.subject for commit in history.commits(there, progress.steps, (), "--no-walk")}
        todo = [f"pick {step} {subjects[step]}" for step in progress.steps]
    # Git refuses to write an untracked file even where it has the very content that arrives.
    for tree in (progress.head, stop.tree):
        for path in obstacles.find_already_there(there, diffs.between(there, progress.old, tree)):
            files.remove(f"{there.root}/{path}")
    try:
        rebase.start(there, progress.head, todo)
    except GitError:
        take_back_false_start(there, progress)
        raise
    generated = list_generated(stop.settled)
    rebase.take_files(there, stop.tree, [file.path for file in stop.settled if file.path not in generated])
    # These lack the branch's changes until they are regenerated, so `git rebase --continue` must not take them.
    rebase.take_files(there, stop.tree, generated, stage=False)


def take_back_false_start(there: Repository, progress: Progress) -> None:
    """Puts the files back if git had switched them, but could not move HEAD and gave the rebase up."""
    is_unmoved = there.resolve("HEAD") == progress.old and not worktrees.operation_in_progress(there)
    if is_unmoved and index.write_tree(there, f"{there.git_dir}/index") == there.resolve(f"{progress.head}^{{tree}}"):
        rollback.return_to_head(there, progress.head, work_tree=True)


def is_rebasing_for(there: Repository, checkout: Checkout, progress: Progress) -> bool:
    """Says whether the rebase in progress is this update's, and not one that someone began after aborting that."""
    if (
        worktrees.operation_in_progress(there) != "rebase"
        or there.resolve(f"refs/heads/{progress.branch}") != progress.old
    ):
        return False
    if not (progress.stop and progress.stop.is_shown):
        return checkout.rebasing in (None, progress.branch)
    is_on_a_step = progress.is_merge or there.resolve("REBASE_HEAD") in progress.steps
    return checkout.rebasing == progress.branch and is_on_a_step and history.is_ancestor(there, progress.head, "HEAD")


def follow_git(there: Repository, progress: Progress, stop: Stop) -> tuple[Progress, Stop]:
    """Takes account of what was done with plain git since the stop: a commit, a `--skip` or a `--continue`."""
    place = 0 if progress.is_merge else progress.steps.index(there.resolve("REBASE_HEAD") or "")
    if place:
        stop = stop.replace(conflicts=tuple(rebase.list_edited(there)), settled=())
    return progress.replace(head=there.resolve("HEAD") or progress.head, steps=progress.steps[place:]), stop


def list_unmended(there: Repository, progress: Progress, stop: Stop) -> list[str]:
    """Lists the files that still hold markers, staged or not, and those that never had any and are not staged.

    The second kind are deleted on one side, or binary. Nothing but `git add` or `git rm` shows that a choice was made.
    """
    unmerged = rebase.list_unmerged(there)
    generated = list_generated(stop.settled)
    sides = (progress.onto, progress.old, progress.steps[0])

    def has_markers(path: str, content: bytes | None) -> bool:
        known = {marker for side in sides for marker in _MARKER.findall(there.read_file(side, path) or b"")}
        return not known.issuperset(_MARKER.findall(content or b""))

    def is_unmended(path: str) -> bool:
        on_disk = f"{there.root}/{path}"
        if obstacles.is_regular_file(on_disk) and has_markers(path, files.read_bytes(on_disk)):
            return True
        return path in unmerged and path not in generated and not has_markers(path, there.read_file(stop.tree, path))

    return [path for path in dict.fromkeys([*stop.conflicts, *unmerged]) if is_unmended(path)]


def leave(project: Project, there: Repository, progress: Progress) -> None:
    """Ends the rebase and returns to the branch as it was. What that overwrites is copied to the trash first."""
    in_the_way = obstacles.find_in_the_way(there, diffs.between(there, "HEAD", progress.old))
    salvage.keep_files(project, there, [*rebase.list_edited(there), *in_the_way], "Leaving the conflict put back {}.")
    salvage.keep_filtered(project, there, progress.old)
    for path in in_the_way:
        files.remove(f"{there.root}/{path}")
    rebase.abort(there)
