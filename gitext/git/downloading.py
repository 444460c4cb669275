"""Fetches one commit of another repository into a throwaway one."""

from __future__ import annotations

import os

from gitext.git.process import LOCAL_VARIABLES, Finished, Git, GitError
from gitext.git.repository import Repository

FETCHED = "FETCH_HEAD^{commit}"


def one_commit(url: str, ref: str, folder: str) -> Repository:
    """A bare repository in `folder`, in which FETCHED names the commit."""
    # Git fetches only between repositories of one object format.
    first_id = _git("ls-remote", "--", url, "HEAD", ref).text.partition("\t")[0] or ref
    object_format = "sha256" if len(first_id) == 64 else "sha1"
    _git("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}", folder)
    _git("fetch", "--quiet", "--depth=1", "--no-tags", "--no-auto-gc", "--", url, ref, git_dir=folder)
    return Repository(common_dir=folder, git_dir=folder, root=None, object_format=object_format)


def _git(*arguments: str, git_dir: str = "") -> Finished:
    dropped = [name for name in LOCAL_VARIABLES if not name.startswith("GIT_CONFIG_")]
    environment = {name: value for name, value in os.environ.items() if name not in dropped}
    if not os.isatty(0):
        environment["GIT_TERMINAL_PROMPT"] = "0"
    finished = Git([f"--git-dir={git_dir}", *arguments] if git_dir else arguments, environment).finish()
    if finished.status:
        raise GitError(arguments[0], finished.stderr)
    return finished
