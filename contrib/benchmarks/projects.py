"""The repository that contenders work in. Each gets a copy of its own, with its own tool set up."""

from __future__ import annotations

from collections.abc import Mapping

from contrib.sandbox import Folder

FILE_COUNT = 200
IGNORED = ".worktrees/\n.mergetrain/\n"


def project(scratch: Folder, name: str, config: Mapping[str, str] | None = None) -> Folder:
    """Two hundred files and the tool's config in one commit, published to a bare remote beside it."""
    files = {f"src/part{number % 10}/file{number}.txt": f"line {number}\n" * 40 for number in range(FILE_COUNT)}
    return published(scratch, name, {**files, **(config or {})})


def published(scratch: Folder, name: str, files: Mapping[str, str]) -> Folder:
    """A repository with these files in one commit, published to a bare remote beside it."""
    repository = scratch.repository(name).commit({".gitignore": IGNORED, **files}, "chore: start")
    remote = scratch.repository(f"{name}.git", "--bare")
    repository.git("remote", "add", "origin", remote.path)
    repository.git("push", "--quiet", "--set-upstream", "origin", "main")
    return repository


def adopted(scratch: Folder, check: str = "true", *, concurrent: bool = False) -> Folder:
    """The project with gitext's hooks and one check."""
    config = f"[checks.test]\nrun = '''{check}'''\n" + ("concurrent = true\n" if concurrent else "")
    repository = project(scratch, "gitext", {".repo/config.toml": config})
    repository.run("git-repo", "init")
    return repository


def plain_worktree(repository: Folder, name: str) -> Folder:
    repository.git("worktree", "add", "--quiet", "-b", f"wt/{name}", f".worktrees/{name}")
    return repository / ".worktrees" / name
