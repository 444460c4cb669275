"""Moves the main checkout's uncommitted changes into a new worktree.

The changes are copied first and taken out of the main checkout last, so at every moment they are somewhere. Files are
copied from disk to disk, because git would leave out the ignored ones and store the others through its filters. The
index is copied entry by entry. Nothing leaves the main checkout unless the worktree holds the same at that moment.
"""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor

from gitext import files
from gitext.errors import Refusal
from gitext.git import diffs, index, linked_worktrees, worktrees
from gitext.git.index import UNTRACKED
from gitext.git.repository import Repository
from gitext.project import registry, state_files
from gitext.project.project import Project
from gitext.text import shell_word, some
from gitext.value import Value
from gitext.workflow.worktrees.files_on_disk import FilesOnDisk


class Carried(Value):
    """The note of what was copied, from which the main checkout is then cleared."""

    head: str
    paths: tuple[str, ...]
    submodules: tuple[str, ...] = ()
    """The submodules with a staged change. Only their entries in the index move."""
    is_clearing: bool = False
    """Whether git may have begun to put the main checkout's files back."""


def find_starting_commit(project: Project) -> str:
    """Returns the main checkout's commit, or refuses if its changes cannot be carried now."""
    home = worktrees.home(project.repo)
    head = home.resolve("HEAD") if home.root else None
    if head is None:
        raise Refusal(
            "NOTHING_TO_CARRY",
            "There is no main checkout with a commit to carry changes from.",
            remediation="Run it again without --carry.",
        )
    if operation := worktrees.operation_in_progress(home):
        git_there = f"git -C {shell_word(home.root or home.git_dir)}"
        raise Refusal(
            "OPERATION_IN_PROGRESS",
            f"The main checkout is in the middle of a {operation}, so its changes cannot be carried.",
            remediation=f"{git_there} {operation} {'reset' if operation == 'bisect' else '--quit'}",
        )
    return head


def copy_changes(project: Project, name: str, path: str) -> None:
    """Copies the main checkout's changes into the worktree at `path`, and notes them for `clear_main_checkout`."""
    home, there = worktrees.home(project.repo), project.repo.at(path)
    head = there.resolve("HEAD") or ""
    with project.lock("carry"):
        carried = _copy(home, there, head)
    if home.resolve("HEAD") != head:
        raise Refusal(
            "CHECKOUT_MOVED",
            "Something landed while the worktree was being made. Your changes are still in the main checkout.",
            remediation="Run the same command again.",
            retryable=True,
        )
    state_files.save(_note_path(project, name), carried)


def _copy(home: Repository, there: Repository, head: str) -> Carried:
    source, target = _open_files(home), _open_files(there)
    with ThreadPoolExecutor() as pool:
        listed = pool.submit(diffs.uncommitted, home, each_file=True, submodules=False)
        intents = pool.submit(index.intent_to_add_paths, home)
        staged, fresh = pool.map(index.index_entries, (home, there))

    changed = {
        path for path in staged | fresh if staged.get(path, UNTRACKED).stages != fresh.get(path, UNTRACKED).stages
    }
    # Git lists a nested repository as a folder.
    changed.update(path for path in listed.result() if not path.endswith("/"))
    submodules = {path for path in changed if any(side.get(path, UNTRACKED).is_submodule for side in (staged, fresh))}
    submodules -= {path for path in submodules if source.is_file(path)}
    # A folder that has taken a tracked file's place must go as a whole before that file can come back.
    changed.update([inner for path in changed - submodules if path in fresh for inner in source.files_in(path)])

    # Git overlooks edits to these on purpose, as for local settings, so the main checkout keeps them too.
    overlooked = {path for path, entry in staged.items() if entry.assumes_unchanged or entry.skips_worktree}
    overlooked.update(linked_worktrees.filtered_files(home))
    copied = changed | {path for path in overlooked if source.is_file(path) and not source.matches(target, path)}

    for path in copied:
        target.remove(path)
    # On a disk that ignores case, both names of a renamed file lead to it. The one in the index is the right one.
    for path in sorted(copied, key=lambda path: path not in staged):
        if source.is_file(path) and not target.is_file(path):
            target.copy_from(source, path)
    index.set_entries(there, {path: staged.get(path, UNTRACKED) for path in copied}, intents.result() & copied)
    return Carried(head=head, paths=tuple(sorted(changed - submodules)), submodules=tuple(sorted(submodules)))


def clear_main_checkout(project: Project, name: str, path: str) -> Carried | None:
    """Takes what `copy_changes` copied out of the main checkout. What was edited or staged again since then stays."""
    carried = state_files.load(_note_path(project, name), Carried)
    if carried is None or files.read_bytes(project.state("adding", registry.as_file_name(name))):
        return None
    if not os.path.isfile(os.path.join(path, ".git")):
        abandon(project, name)
        return None
    with project.lock("carry"):
        state_files.save(_note_path(project, name), carried.replace(is_clearing=True))
        left = _put_back_paths(worktrees.home(project.repo), project.repo.at(path), carried)
    abandon(project, name)
    if left:
        project.listener.warn(f"The main checkout keeps {some(left)}, as the worktree does not hold the same there.")
    return carried


def _put_back_paths(home: Repository, there: Repository, carried: Carried) -> list[str]:
    """Puts the carried paths back as HEAD has them, and returns those that must stay as they are."""
    source, target = _open_files(home), _open_files(there)
    with ThreadPoolExecutor() as pool:
        staged, copies = pool.map(index.index_entries, (home, there))
    committed = index.committed_stages(home)

    def is_safe(path: str) -> bool:
        if staged.get(path, UNTRACKED).stages not in (copies.get(path, UNTRACKED).stages, committed.get(path, ())):
            return False
        return source.matches(target, path) or (carried.is_clearing and _is_put_back(home, path, path in committed))

    verdicts = {path: is_safe(path) for path in (*carried.paths, *carried.submodules)}
    safe = [path for path, verdict in verdicts.items() if verdict]
    entries = {path: copies.get(path, UNTRACKED).replace(stages=committed.get(path, ())) for path in safe}
    index.set_entries(home, entries)
    for path in safe:
        source.remove(path)

    # A path that a sparse checkout leaves out is on neither disk.
    wanted = [path for path in safe if path in committed and (target.mode(path) or not entries[path].skips_worktree)]
    for path in set(wanted).difference(carried.submodules):
        source.clear_if_hollow(path)
    blocked = {path for path in wanted if not source.is_free(path)}
    index.write_missing(home, (path for path in wanted if path not in blocked))
    return sorted(blocked.difference(carried.submodules).union(verdicts.keys() - safe))


def _is_put_back(home: Repository, path: str, is_committed: bool) -> bool:
    """Says whether an interrupted run has removed the file, or has written all or the start of HEAD's version."""
    source = _open_files(home)
    if not source.is_file(path) or not is_committed:
        return not source.is_file(path)
    whole = index.read_as_checked_out(home, path)
    if os.path.islink(source.at(path)):
        return whole == os.fsencode(os.readlink(source.at(path)))
    return whole.startswith(files.read_bytes(source.at(path)) or b"")


def _open_files(repo: Repository) -> FilesOnDisk:
    assert repo.root
    return FilesOnDisk(repo.root)


def abandon(project: Project, name: str) -> None:
    """Forgets a carry, and leaves the main checkout as it is."""
    files.remove(_note_path(project, name))


def _note_path(project: Project, name: str) -> str:
    return project.state("carrying", registry.as_file_name(name))
