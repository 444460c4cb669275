"""Keeps a worktree usable while its admin directory is out of git's sight, where gc does not see what it needs."""

from __future__ import annotations

import os

from gitext import files
from gitext.git import changes, picking, refs
from gitext.git.repository import ANY_STATUS, Repository

_AUTOSTASH_FILES = ("rebase-merge/autostash", "rebase-apply/autostash")
_HEADS_IN_USE = ("MERGE_AUTOSTASH", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD")
_OWN_REFS = ("refs/worktree/", "refs/bisect/", "refs/rewritten/")


def anchor(repo: Repository) -> str:
    """A commit that reaches all that is staged, each side of a conflict, its own refs, and what an operation uses."""
    # Unlike write-tree, this works on an index that holds conflicts.
    entries = [entry.split(" ", 2) for entry in repo.run("ls-files", "-z", "--stage").fields]
    blobs = sorted({blob for mode, blob, _ in entries if mode != changes.GITLINK})
    listing = "".join(f"100644 blob {blob}\t{blob}\n" for blob in blobs)
    # A partial clone lacks the blobs outside its sparse patterns.
    tree = repo.run("mktree", "--missing", stdin=listing.encode()).text
    stashes = (files.read_line(os.path.join(repo.git_dir, name)) for name in _AUTOSTASH_FILES)
    parents = [commit for name in (*stashes, *_HEADS_IN_USE) if name and (commit := repo.resolve(name))]
    own_tips = refs.listed(repo, *_OWN_REFS).values()
    parents += filter(None, (repo.resolve(f"{tip}^{{commit}}") for tip in own_tips))
    # The index caches the ids of trees, which a commit of it would use unchecked.
    if all(stage_and_path.startswith("0") for _, _, stage_and_path in entries):
        parents.append(picking.throwaway(repo, repo.run("write-tree", "--missing-ok").text))
    repo.close()
    return picking.throwaway(repo, tree, *dict.fromkeys(parents))


def clear_locks(repo: Repository) -> None:
    """No git can find a shelved worktree, so a lock in it is a dead one."""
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
    """Git's own listing of a reflog passes over the entries whose commits are gone. Reftable has no file to read."""
    log = files.read_bytes(os.path.join(repo.git_dir, "logs", "HEAD"))
    if log is None:
        return not os.path.isdir(os.path.join(repo.git_dir, "reftable"))
    commits = {commit for line in log.split(b"\n") for commit in line.split(b" ")[:2] if commit.strip(b"0")}
    question = b"\n".join([*commits, b"^HEAD\n"])
    return repo.run("rev-list", "--objects", "--quiet", "--stdin", stdin=question, ok=ANY_STATUS).status == 0
