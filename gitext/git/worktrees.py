"""Lists a repository's worktrees, and what each is in the middle of."""

from __future__ import annotations

import os
from collections.abc import Callable

from gitext import files
from gitext.git import refs
from gitext.git.process import GitError
from gitext.git.repository import Repository
from gitext.value import Value

_ATTEMPTS = 3
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "BISECT_LOG": "bisect",
}


class Checkout(Value):
    """One worktree as git knows it. `git_dir` is its admin directory."""

    path: str
    git_dir: str
    branch: str | None
    is_main: bool

    @property
    def exists(self) -> bool:
        return os.path.exists(self.path if self.is_main else os.path.join(self.path, ".git"))

    @property
    def is_locked(self) -> bool:
        return os.path.exists(os.path.join(self.git_dir, "locked"))

    @property
    def head(self) -> str:
        """Returns a name for this worktree's HEAD that works from any worktree."""
        return "main-worktree/HEAD" if self.is_main else f"worktrees/{os.path.basename(self.git_dir)}/HEAD"

    @property
    def rebasing(self) -> str | None:
        """Returns the branch that this worktree is rebasing. Git lists such a worktree as detached."""
        names = (files.read_line(f"{self.git_dir}/{folder}/head-name") for folder in ("rebase-merge", "rebase-apply"))
        return next((name.removeprefix(refs.HEADS) for name in names if name.startswith(refs.HEADS)), None)

    def open(self, repo: Repository) -> Repository:
        return repo.view(self.git_dir, self.path)


def retry_if_pruned(add: Callable[[], object]) -> None:
    """Runs a `git worktree add`. Before git has locked the new admin directory, a concurrent gc can prune it."""
    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            add()
        except GitError as error:
            if not attempts_left or "/locked" not in str(error.fields["stderr"]):
                raise
        else:
            return


def main_root(repo: Repository) -> str | None:
    """Finds the main checkout, or returns None for a bare repository."""
    folder, name = os.path.split(repo.common_dir)
    usual = folder if name == ".git" else None
    if repo.root and repo.git_dir == repo.common_dir:
        if repo.root != usual and os.path.isfile(os.path.join(repo.root, ".git")):
            _note_main_root(repo, repo.root)
        return repo.root
    # Sparse checkout moves these two settings into a file that only the main worktree reads.
    main = repo.view(repo.common_dir, None) if "extensions.worktreeconfig" in repo.settings else repo
    if main.is_enabled("core.bare"):
        return None
    if main.setting("core.worktree"):
        return os.path.realpath(os.path.join(repo.common_dir, main.setting("core.worktree")))
    noted = files.read_line(_note_path(repo))
    return noted if noted and repo.at(noted).git_dir == repo.common_dir else usual


def is_main_lost(repo: Repository, branch: str) -> bool:
    """Says whether the branch is checked out in a main checkout that cannot be found from here."""
    if main_root(repo) or _read_branch(repo, repo.common_dir) != branch:
        return False
    return not repo.view(repo.common_dir, None).is_enabled("core.bare", default=True)


def _note_main_root(repo: Repository, root: str) -> None:
    """Writes down where the main checkout is. After `--separate-git-dir`, git records no way back to it."""
    if files.read_line(_note_path(repo)) != root and os.access(repo.common_dir, os.W_OK):
        files.write_atomically(_note_path(repo), os.fsencode(f"{root}\n"))


def _note_path(repo: Repository) -> str:
    return os.path.join(repo.common_dir, "gitext", "main-checkout")


def home(repo: Repository) -> Repository:
    """Returns the repository as seen from its main checkout, which outlives every linked worktree."""
    root = main_root(repo)
    return repo if (repo.git_dir, repo.root) == (repo.common_dir, root) else repo.view(repo.common_dir, root)


def is_ignored_at_home(repo: Repository, path: str) -> bool:
    """Says whether the main checkout has that file, does not track it, and ignores it."""
    listed = home(repo).run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", path, ok=(0, 128))
    return path in listed.fields


def checkouts(repo: Repository) -> list[Checkout]:
    """Lists every worktree, the main one first.

    This reads the admin directories itself, as `git worktree list` dies on one that another process is removing.
    """
    found = []
    if root := main_root(repo):
        found.append(
            Checkout(path=root, git_dir=repo.common_dir, branch=_read_branch(repo, repo.common_dir), is_main=True)
        )
    others = (linked_checkout(repo, name) for name in files.names_in(os.path.join(repo.common_dir, "worktrees")))
    return [*found, *filter(None, others)]


def paths(repo: Repository) -> list[str]:
    """Lists where the worktrees are, without their branches, which would cost a process each with reftable."""
    folder = os.path.join(repo.common_dir, "worktrees")
    linked = (_linked_path(os.path.join(folder, name)) for name in files.names_in(folder))
    return list(filter(None, (main_root(repo), *linked)))


def linked_checkout(repo: Repository, admin_name: str) -> Checkout | None:
    git_dir = os.path.join(repo.common_dir, "worktrees", admin_name)
    path = _linked_path(git_dir)
    return Checkout(path=path, git_dir=git_dir, branch=_read_branch(repo, git_dir), is_main=False) if path else None


def _linked_path(git_dir: str) -> str | None:
    link = files.read_line(os.path.join(git_dir, "gitdir"))
    return os.path.dirname(os.path.normpath(os.path.join(git_dir, link))) if link else None


def current(repo: Repository) -> Checkout | None:
    """Returns the worktree that `repo` is seen from."""
    if repo.root is None:
        return None
    is_main = repo.git_dir == repo.common_dir
    return Checkout(path=repo.root, git_dir=repo.git_dir, branch=_read_branch(repo, repo.git_dir), is_main=is_main)


def _read_branch(repo: Repository, git_dir: str) -> str | None:
    path = os.path.join(git_dir, "HEAD")
    # With core.preferSymlinkRefs, HEAD is a symbolic link to its branch.
    head = f"ref: {os.readlink(path)}" if os.path.islink(path) else files.read_line(path)
    if head == "ref: refs/heads/.invalid":
        # Reftable keeps the real HEAD in its tables.
        return refs.current_branch(repo.view(git_dir, None))
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else None


def operation_in_progress(repo: Repository) -> str | None:
    """Names the git command that this worktree is in the middle of, if any."""
    for marker, operation in _OPERATIONS.items():
        if os.path.exists(os.path.join(repo.git_dir, marker)):
            return operation
    for marker, operation in (("CHERRY_PICK_HEAD", "cherry-pick"), ("REVERT_HEAD", "revert")):
        in_tables = os.path.isdir(os.path.join(repo.git_dir, "reftable")) and repo.resolve(marker)
        if in_tables or os.path.exists(os.path.join(repo.git_dir, marker)):
            return operation
    # Once a conflict in a series has been committed, only the list of steps says that more are to come.
    step = files.read_line(os.path.join(repo.git_dir, "sequencer", "todo")).partition(" ")[0]
    return {"pick": "cherry-pick", "revert": "revert"}.get(step)
