"""Works out where a branch is pushed for its pull request: to the project itself, or to a fork of it."""

from __future__ import annotations

from gitext.errors import EnvironmentFailure
from gitext.forge.model import Head
from gitext.git import refs, remotes
from gitext.git.remotes import RemoteBranch
from gitext.project import targets
from gitext.project.project import Project
from gitext.text import shell_word
from gitext.value import Value


class Source(Value):
    """A branch's published copy, as git knows it and as the forge does."""

    copy: RemoteBranch
    head: Head


def find_source(project: Project, branch: str) -> Source:
    """Finds the copy of the branch that its pull request proposes. This sends no request."""
    base = targets.find_upstream(project)
    if base is None:
        raise EnvironmentFailure("NO_REMOTE", "There is no remote to push to.", remediation="git remote add origin URL")
    remote = find_push_remote(project, branch) or base.remote
    own, theirs = (_find_path(project, name) for name in (remote, base.remote))
    fork = own if own.casefold() != theirs.casefold() else None
    return Source(copy=RemoteBranch(remote=remote, name=branch), head=Head(branch=branch, fork=fork))


def find_push_remote(project: Project, branch: str) -> str | None:
    """Returns the remote that git's config names for pushes of the branch, and refuses one that does not exist."""
    remote = remotes.push_remote(project.repo, branch)
    if remote and remote not in refs.remotes(project.repo):
        raise EnvironmentFailure(
            "NO_REMOTE",
            f"Git's config sends pushes of {branch} to {remote}, which is not one of your remotes.",
            remediation=f"git remote add -- {shell_word(remote)} URL",
        )
    return remote


def _find_path(project: Project, remote: str) -> str:
    return remotes.parse_url(remotes.urls_of(project.repo, remote)[-1]).path.strip("/").removesuffix(".git")
