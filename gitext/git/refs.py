"""Lists, names and moves refs."""

from __future__ import annotations

import itertools
import os
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar, overload

from gitext import files, text
from gitext.git.process import GitError
from gitext.git.repository import Repository
from gitext.value import Value

HEADS = "refs/heads/"
TAGS = "refs/tags/"

# Git gives up on a locked ref after 100 ms, which a busy repository exceeds.
PATIENT = (
    *("-c", "core.filesRefLockTimeout=5000"),
    *("-c", "core.packedRefsTimeout=5000"),
    *("-c", "reftable.lockTimeout=5000"),
)

_MAX_SEARCHED_BYTES = 1 << 20
_DEAD_LOCK_SECONDS = 2
_LONGEST_PAUSE_SECONDS = 1.0

Result = TypeVar("Result")

FORMER_PREFIXES = ("refs/gitext/trash/", "refs/gitext/kept/")


class RefUpdate(Value):
    """A move from `old` to `new`, where None means that the ref does not exist."""

    ref: str
    old: str | None
    new: str | None

    @property
    def branch(self) -> str:
        return self.ref.removeprefix(HEADS)


def object_or_none(object_id: str) -> str | None:
    """Returns the id, or None for the zeros with which git tells a hook of "no object" in its input."""
    return object_id if object_id.strip("0") else None


def list_refs(repo: Repository, *prefixes: str) -> dict[str, str]:
    """Lists each ref under the prefixes, with its id."""
    lines = repo.run("for-each-ref", "--format=%(refname) %(objectname)", *prefixes).lines
    return dict(line.rsplit(" ", 1) for line in lines)


def tip_of(repo: Repository, ref: str) -> str | None:
    """Returns the id of a ref that all worktrees share. Where refs are small files, it starts no git."""
    # Git packs a ref before it deletes the loose one, so this order cannot miss it.
    loose, packed = f"{repo.common_dir}/{ref}", f"{repo.common_dir}/packed-refs"
    tip = files.read_line(loose) if os.path.isfile(loose) else ""
    if len(tip) == len(repo.null_id) and tip.isalnum():
        return tip
    is_large = os.path.exists(packed) and os.path.getsize(packed) > _MAX_SEARCHED_BYTES
    if tip or is_large or os.path.exists(f"{repo.common_dir}/reftable"):
        return repo.resolve(ref)
    before, found, _ = (files.read_bytes(packed) or b"").partition(os.fsencode(f" {ref}\n"))
    return before[-len(repo.null_id) :].decode() if found else None


def swap(repo: Repository, updates: Iterable[RefUpdate], reason: str) -> None:
    """Makes all the moves, or none if any ref is not at its `old`.

    Git is sheltered while it does so: killed, it would leave lock files that block every later move of those refs.
    """
    null, moves = repo.null_id, list(updates)
    script = "".join(f"update {move.ref}\0{move.new or null}\0{move.old or null}\0" for move in moves)
    if script:
        unguarded = all(move.ref != repo.own_hook.guarded for move in moves)
        command = (*PATIENT, *(repo.without_own_hook if unguarded else ()), "update-ref", "--no-deref", "-m", reason)
        repo.run(*command, "-z", "--stdin", stdin=os.fsencode(f"start\0{script}commit\0"), sheltered=True)


def try_swap(repo: Repository, updates: Sequence[RefUpdate], reason: str) -> bool:
    """Makes the moves, or returns False if someone else moved one of the refs first. Any other failure is raised."""
    try:
        swap(repo, updates, reason)
    except GitError:
        if all(repo.resolve(move.ref) == move.old for move in updates):
            raise
        return False
    return True


@overload
def retry_lost_races(attempt: Callable[[], Result | None]) -> Result: ...
@overload
def retry_lost_races(attempt: Callable[[], Result | None], *, attempts: int, first_pause: float) -> Result | None: ...
def retry_lost_races(
    attempt: Callable[[], Result | None], *, attempts: int | None = None, first_pause: float = 0
) -> Result | None:
    """Runs a compare-and-swap until it wins, and returns its result.

    `attempt` reads the refs, works out their new values and swaps them. It returns None if someone else moved one
    first. This returns None only when a limit of `attempts` is given and every one of them is lost.
    """
    for lost in itertools.islice(itertools.count(), attempts):
        if (result := attempt()) is not None:
            return result
        if first_pause:
            pause_after_race(lost, first_pause)
    return None


def pause_after_race(lost: int, first_pause: float) -> None:
    """Sleeps for a random time, so that the racers part. Its limit doubles with each race that was lost before."""
    import random

    time.sleep(random.uniform(0, min(first_pause * 2**lost, _LONGEST_PAUSE_SECONDS)))


def clear_dead_locks(repo: Repository, ref: str, git_dir: str | None) -> None:
    """Removes the lock files of a move of `ref` that is known to have been cut short, unless they go by themselves."""
    _clear_once_old(list_lock_paths(repo, ref, git_dir))


def list_lock_paths(repo: Repository, ref: str, git_dir: str | None = None) -> list[str]:
    """Lists the lock files that git may take to move `ref`, from the worktree with that admin directory."""
    shared = (f"{ref}.lock", "HEAD.lock", "reftable/tables.list.lock")
    return [f"{repo.common_dir}/{name}" for name in shared] + ([f"{git_dir}/HEAD.lock"] if git_dir else [])


def clear_own_locks(repo: Repository, *own_refs: str) -> None:
    """Removes the dead lock files of refs that only the killed command had any reason to write."""
    _clear_once_old([f"{repo.common_dir}/{ref}.lock" for ref in own_refs])


def locked_below(repo: Repository, prefix: str) -> list[str]:
    """Lists the refs under the prefix that have a lock file."""
    paths = (f"{folder}/{name}" for folder, _, names in os.walk(f"{repo.common_dir}/{prefix}") for name in names)
    return [os.path.relpath(path, repo.common_dir).removesuffix(".lock") for path in paths if path.endswith(".lock")]


def _clear_once_old(paths: list[str]) -> None:
    for path in paths:
        try:
            while abs(time.time() - os.stat(path).st_mtime) < _DEAD_LOCK_SECONDS:
                time.sleep(0.05)
            os.unlink(path)
        except (FileNotFoundError, NotADirectoryError):
            continue


def symbolic_target(repo: Repository, name: str) -> str | None:
    """Returns the ref that a symbolic ref points to, or None if it is not symbolic."""
    # Most commands ask for a HEAD. Only reftable, which has no such folder, keeps it anywhere but in a file.
    path = f"{repo.git_dir if name == 'HEAD' else repo.common_dir}/{name}"
    is_a_head = name == "HEAD" or name.startswith("refs/remotes/")
    if is_a_head and os.path.isdir(f"{repo.common_dir}/{HEADS}") and not os.path.islink(path):
        line = files.read_line(path) if os.path.isfile(path) else ""
        return line.removeprefix("ref:").strip() if line.startswith("ref:") else None
    return repo.run("symbolic-ref", "--quiet", name, ok=(0, 1, 128)).text or None


def current_branch(repo: Repository) -> str | None:
    target = symbolic_target(repo, "HEAD")
    return target.removeprefix(HEADS) if target else None


def ignore_case(repo: Repository) -> bool:
    """Says whether refs are files on a disk that ignores case. Under reftable, `refs/heads` is no folder."""
    return os.path.isdir(f"{repo.common_dir}/refs/HEADS")


def is_same(repo: Repository, first: str | None, second: str) -> bool:
    """Says whether two names of refs, or two of branches, mean one ref in this repository."""
    if first is None or first == second:
        return first == second
    return text.folded(first) == text.folded(second) and ignore_case(repo)


def existing_branch(repo: Repository, ref: str) -> str | None:
    """Finds the branch that a new ref would collide with. A packed one answers only to its own spelling."""
    if ignore_case(repo):
        return next((other for other in list_refs(repo, HEADS) if is_same(repo, other, ref)), None)
    return ref if repo.resolve(ref) else None


def is_valid(repo: Repository, ref: str) -> bool:
    return ref.startswith("refs/") and repo.run("check-ref-format", ref, ok=(0, 1)).status == 0


def remotes(repo: Repository) -> list[str]:
    keys = (key for key in repo.settings if key.startswith("remote.") and key.endswith(".url"))
    return [key.removeprefix("remote.").removesuffix(".url") for key in keys]


def not_as_mirror(repo: Repository, remote: str) -> tuple[str, ...]:
    """Returns the options that let a push name its refs. Git refuses refspecs for a mirror remote."""
    mirror = f"remote.{remote}.mirror"
    return ("-c", f"{mirror}=false") if mirror in repo.settings else ()


def remote_of(repo: Repository, branch: str | None) -> str | None:
    """Returns the remote that a branch follows; else origin; else the first one."""
    known = remotes(repo)
    wanted = (repo.setting(f"branch.{branch}.remote"), repo.setting("clone.defaultremotename"), "origin", *known)
    return next((name for name in wanted if name in known), None)


def upstream_of(repo: Repository, branch: str) -> str | None:
    """Returns the name of the remote-tracking ref for a branch, whether or not it has been fetched."""
    remote = remote_of(repo, branch)
    if remote is None:
        return None
    follows = repo.setting(f"branch.{branch}.remote") == remote
    there = repo.setting(f"branch.{branch}.merge", branch) if follows else branch
    return f"refs/remotes/{remote}/{there.removeprefix(HEADS)}"


def local_only_ref(*parts: str) -> str:
    """Names a ref that keeps commits from gc and must never leave this clone.

    `git push --mirror` sends every ref with two or more levels below `refs/`, and `--no-verify` skips the hook that
    could stop it. It passes over a ref with one level, as it does `refs/stash`, and gc still honours those.
    """
    return "-".join(("refs/gitext", *parts))


def migrate_local_only_refs(repo: Repository) -> bool:
    """Renames the local-only refs that an earlier version left under `refs/gitext/`, and says if there were any."""
    moves = []
    for former, commit in list_refs(repo, *FORMER_PREFIXES).items():
        ref = local_only_ref(*former.split("/")[2:])
        moves += [RefUpdate(ref=ref, old=repo.resolve(ref), new=commit), RefUpdate(ref=former, old=commit, new=None)]
    # Whoever wins a race for them makes the same moves.
    try_swap(repo, moves, "gitext: keep refs out of mirrors")
    return bool(moves)
