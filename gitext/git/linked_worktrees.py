"""Makes, inspects and repairs linked worktrees, including those whose admin directory is out of git's sight."""

from __future__ import annotations

import os
from collections.abc import Iterable

from gitext import files
from gitext.git import cherry_pick, diffs, refs
from gitext.git.diffs import GITLINK
from gitext.git.process import as_fields
from gitext.git.repository import ANY_STATUS, READ_TREE, Repository
from gitext.git.worktrees import Checkout, retry_if_pruned
from gitext.value import Value

_GIT_CRYPT_FOLDER = "git-crypt"

_AUTOSTASH_FILES = ("rebase-merge/autostash", "rebase-apply/autostash")
_HEADS_IN_USE = ("MERGE_AUTOSTASH", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD")
_OWN_REFS = ("refs/worktree/", "refs/bisect/", "refs/rewritten/")


def share_keys(common_dir: str, git_dir: str) -> bool:
    """Links an admin directory to git-crypt's keys while the repository is unlocked, and says whether that changed.

    The filters look for their keys in the git directory of the worktree that they run in, and only the main one has
    them.

    With a link and no copy, `git-crypt lock` still removes every key from the disk.
    """
    shared, link = os.path.join(common_dir, _GIT_CRYPT_FOLDER), os.path.join(git_dir, _GIT_CRYPT_FOLDER)
    present = os.readlink(link) if os.path.islink(link) else None
    wanted = os.path.relpath(shared, git_dir) if files.names_in(os.path.join(shared, "keys")) else None
    # A real folder holds the keys of someone who ran `git-crypt unlock` in that worktree.
    if present == wanted or (present is None and os.path.exists(link)):
        return False
    files.remove(link)
    if wanted:
        os.symlink(wanted, link)
    return True


class TrackedFiles(Value):
    restorable: frozenset[str]
    """Those that git can write again exactly as they are."""
    deleted: tuple[str, ...]
    others: frozenset[str]


def register(repo: Repository, path: str, branch: str) -> None:
    """Adds an empty worktree on an existing branch. Hold the registry lock."""
    command = (*refs.PATIENT, *repo.without_own_hook, "worktree", "add", "--quiet", "--no-checkout")
    retry_if_pruned(lambda: repo.run(*command, "--", path, branch, sheltered=True))


def forget_half_registered(repo: Repository, path: str) -> None:
    """Clears up after a `register` of this path whose git was killed. Hold the registry lock."""
    folder = os.path.join(repo.common_dir, "worktrees")
    # Git numbers the entry if its name is taken.
    for name in files.names_in(folder):
        admin = os.path.join(folder, name)
        # Git keeps a worktree locked while it makes it, and an index comes only later.
        if os.path.exists(f"{admin}/locked") and not os.path.exists(f"{admin}/index") and _is_entry_of(admin, path):
            files.remove(os.path.join(path, ".git"))
            files.delete(admin)
    if os.path.isdir(path) and not os.listdir(path):
        os.rmdir(path)


def _is_entry_of(admin: str, path: str) -> bool:
    if link := files.read_line(os.path.join(admin, "gitdir")):
        return os.path.normpath(os.path.join(admin, link)) == os.path.join(path, ".git")
    return os.path.basename(admin) == os.path.basename(path)


def populate(repo: Repository) -> None:
    """Writes the files and runs post-checkout, as `git worktree add` does after registering. This needs no lock."""
    head = repo.resolve("HEAD") or repo.null_id
    share_keys(repo.common_dir, repo.git_dir)
    repo.run(*READ_TREE, "--reset", "-u", "--no-recurse-submodules", head)
    if not repo.is_untrusted:
        repo.run("hook", "run", "--ignore-missing", "post-checkout", "--", repo.null_id, head, "1", as_user=True)


def connect(path: str, git_dir: str, *, relative: bool) -> None:
    """Points a worktree and its admin directory at each other.

    A `relative` link to the admin directory holds wherever the two are mounted. The way back must be absolute before
    git 2.48. Before 2.47, `git worktree repair` in a copied repository rewrites the original's worktrees instead.
    """
    files.write_atomically(os.path.join(git_dir, "gitdir"), os.fsencode(f"{path}/.git\n"))
    files.remove_drafts(os.path.join(path, ".git"))
    target = os.path.relpath(git_dir, path) if relative else git_dir
    files.write_atomically(os.path.join(path, ".git"), os.fsencode(f"gitdir: {target}\n"))


def is_connected(repo: Repository, checkout: Checkout) -> bool:
    """Says whether git, started in the worktree, finds its admin directory. One folder may be mounted at two paths."""
    found = repo.at(checkout.path).git_dir
    try:
        return checkout.exists and (found == checkout.git_dir or os.path.samefile(found, checkout.git_dir))
    except FileNotFoundError:
        return False


def is_foreign(repo: Repository, path: str) -> bool:
    """Says whether the folder is a working worktree of another repository, as where two clones share a folder."""
    if not os.path.isfile(os.path.join(path, ".git")):
        return False
    admin = os.path.realpath(repo.at(path).git_dir)
    if not os.path.isdir(admin) or os.path.samefile(os.path.dirname(os.path.dirname(admin)), repo.common_dir):
        return False
    return _is_entry_of(admin, os.path.realpath(path))


def anchor_admin(repo: Repository, git_dir: str) -> None:
    """Makes an admin directory that was moved a valid git directory in its new place."""
    way_back = os.path.relpath(repo.common_dir, git_dir)
    files.write_atomically(os.path.join(git_dir, "commondir"), os.fsencode(f"{way_back}\n"))
    share_keys(repo.common_dir, git_dir)


def forget_branch_settings(repo: Repository, branch: str) -> None:
    if any(key.rpartition(".")[0] == f"branch.{branch}" for key in repo.settings):
        repo.run("config", "--remove-section", f"branch.{branch}", ok=(0, 128), sheltered=True)
        repo.forget_settings()


def tracked_files(repo: Repository) -> TrackedFiles:
    """Sorts the tracked files by whether git could write them again exactly as they are."""
    listed = repo.run("-c", "core.fsmonitor=false", "ls-files", "-z", "-v", "--stage", "--modified", "--deleted")
    rows = listed.fields
    # Besides H, a path can be tagged as changed, removed, conflicted, or one whose edits git was told to overlook.
    unusual = [row.split("\t", 1) for row in rows if row[0] != "H" or row.startswith(diffs.GITLINK, 2)]
    others = {path for _, path in unusual}.union(filtered_files(repo))
    restorable = frozenset(row.partition("\t")[2] for row in rows) - others
    deleted = tuple(path for about, path in unusual if about[0] == "R")
    return TrackedFiles(restorable=restorable, deleted=deleted, others=frozenset(others))


def filtered_files(repo: Repository) -> list[str]:
    """Lists the files whose clean filter may drop content, as nbstripout drops a notebook's results."""
    names = {key.removeprefix("filter.").rpartition(".")[0] for key in repo.settings if key.startswith("filter.")}
    names.discard("lfs")
    if not names:
        return []
    # An `attr:` pathspec cannot spell every name that a filter can have.
    answers = repo.run("check-attr", "-z", "--stdin", "filter", stdin=repo.run("ls-files", "-z").stdout).fields
    return [path for path, name in zip(answers[::3], answers[2::3], strict=True) if name in names]


def unignored_files(repo: Repository) -> list[str]:
    """Lists the untracked files that git does not ignore."""
    return repo.run("ls-files", "-z", "--others", "--exclude-standard").fields


def present_files(repo: Repository) -> set[str]:
    """Lists the tracked paths that are not missing."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor() as pool:
        deleted = pool.submit(repo.run, "ls-files", "-z", "--deleted")
        return set(repo.run("ls-files", "-z").fields).difference(deleted.result().fields)


def write_files(repo: Repository, leave_out: Iterable[str]) -> None:
    """Writes every tracked file but those to leave out.

    A file that is there is written too, as a full disk or a kill may have left half of it.
    """
    unwanted = set(leave_out)
    # In the index's order git finds each folder made, and each blob near the one before.
    wanted = [path for path in dict.fromkeys(repo.run("ls-files", "-z").fields) if path not in unwanted]
    repo.run("checkout-index", "--force", "--index", "-z", "--stdin", stdin=as_fields(wanted))


def anchor(repo: Repository) -> str:
    """Writes a commit that keeps a worktree's objects from gc while its admin directory is out of git's sight.

    It reaches all that is staged, each side of a conflict, the worktree's own refs, and what an operation uses.
    """
    # Unlike write-tree, this works on an index that holds conflicts.
    entries = [entry.split(" ", 2) for entry in repo.run("ls-files", "-z", "--stage").fields]
    blobs = sorted({blob for mode, blob, _ in entries if mode != GITLINK})
    listing = "".join(f"100644 blob {blob}\t{blob}\n" for blob in blobs)
    # A partial clone lacks the blobs outside its sparse patterns.
    tree = repo.run("mktree", "--missing", stdin=listing.encode()).text
    stashes = (files.read_line(os.path.join(repo.git_dir, name)) for name in _AUTOSTASH_FILES)
    parents = [commit for name in (*stashes, *_HEADS_IN_USE) if name and (commit := repo.resolve(name))]
    own_tips = refs.list_refs(repo, *_OWN_REFS).values()
    parents += filter(None, (repo.resolve(f"{tip}^{{commit}}") for tip in own_tips))
    # The index caches the ids of trees, which a commit of it would use unchecked.
    if all(stage_and_path.startswith("0") for _, _, stage_and_path in entries):
        parents.append(cherry_pick.throwaway_commit(repo, repo.run("write-tree", "--missing-ok").text))
    repo.close()
    return cherry_pick.throwaway_commit(repo, tree, *dict.fromkeys(parents))


def clear_locks(repo: Repository) -> None:
    """Removes the lock files of a shelved worktree. No git can find such a worktree, so they are dead."""
    for name in ("index", "HEAD", "logs/HEAD", "reftable/tables.list"):
        files.remove(os.path.join(repo.git_dir, f"{name}.lock"))


def forget_collected(repo: Repository) -> None:
    """Drops what a restored worktree remembers of objects that gc has taken meanwhile, as fsck would report them."""
    if not _is_reflog_whole(repo):
        # This reads every object that any ref reaches.
        only_stale = ("--stale-fix", "--expire=never", "--expire-unreachable=never")
        repo.run("reflog", "expire", *only_stale, "HEAD", ok=(0, 1, 255))
    # The index's section on resolved conflicts has this signature, and few have one.
    if b"REUC" in (files.read_bytes(os.path.join(repo.git_dir, "index")) or b""):
        repo.run("update-index", "--clear-resolve-undo")


def _is_reflog_whole(repo: Repository) -> bool:
    """Says whether every commit in HEAD's reflog is still here.

    Git's own listing of a reflog passes over the entries whose commits are gone. Reftable has no file to read.
    """
    log = files.read_bytes(os.path.join(repo.git_dir, "logs", "HEAD"))
    if log is None:
        return not os.path.isdir(os.path.join(repo.git_dir, "reftable"))
    commits = {commit for line in log.split(b"\n") for commit in line.split(b" ")[:2] if commit.strip(b"0")}
    question = b"\n".join([*commits, b"^HEAD\n"])
    return repo.run("rev-list", "--objects", "--quiet", "--stdin", stdin=question, ok=ANY_STATUS).status == 0
