"""Works out where a branch is pushed for its pull request: to the project itself, or to a fork of it."""

from __future__ import annotations

from gitext.errors import EnvironmentFailure
from gitext.forge.model import Head
from gitext.forge.remote_forge import open_forge
from gitext.git import refs, remotes
from gitext.git.remotes import RemoteBranch
from gitext.project import targets
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.text import shell_word
from gitext.value import Value


class Source(Value):
    """A branch's published copy, as git knows it and as the forge does."""

    copy: RemoteBranch
    head: Head
    passed_over: str | None = None
    """The remote that git would push to, if that is not on the project's forge and so can hold no request's head."""


def find_source(project: Project, branch: str, config: Config | None = None) -> Source:
    """Finds the copy of the branch that its pull request proposes. This sends no request."""
    base = targets.find_upstream(project)
    if base is None:
        raise EnvironmentFailure("NO_REMOTE", "There is no remote to push to.", remediation="git remote add origin URL")
    own = Source(copy=RemoteBranch(remote=base.remote, name=branch), head=Head(branch=branch))
    remote = find_push_remote(project, branch) or _find_followed_remote(project, branch)
    if remote in (None, base.remote):
        return own

    config = config or project.gate_config_or_defaults()
    upstream, other = open_forge(project, config), open_forge(project, config, remote)
    # A URL for SSH does not tell the port of the web server.
    if not (upstream and other) or other.api.host.partition(":")[0] != upstream.api.host.partition(":")[0]:
        return own.replace(passed_over=remote)
    fork = other.path if other.path.casefold() != upstream.path.casefold() else None
    return Source(copy=own.copy.replace(remote=remote), head=Head(branch=branch, fork=fork))


def find_push_remote(project: Project, branch: str) -> str | None:
    """Returns the remote that git's config names for pushes of the branch, and refuses one that does not exist."""
    remote = remotes.push_remote(project.repo, branch)
    if remote and remote not in refs.remotes(project.repo):
        shown = remotes.without_credentials(remote)
        advice = f"git remote add -- {shell_word(remote)} URL"
        if not refs.is_valid(project.repo, f"refs/remotes/{remote}/HEAD"):
            # Git also takes an address there, which may hold a token.
            setting = shell_word(f"branch.{branch}.pushRemote")
            advice = f"git remote add NAME URL && git config {setting} NAME"
        raise EnvironmentFailure(
            "NO_REMOTE",
            f"Git's config sends pushes of {branch} to {shown}, which is not one of your remotes.",
            remediation=advice,
        )
    return remote


def _find_followed_remote(project: Project, branch: str) -> str | None:
    """Returns the remote whose branch of the same name this one follows, as after `git push --set-upstream`."""
    remote, name = (project.repo.setting(f"branch.{branch}.{key}") for key in ("remote", "merge"))
    return remote if name == refs.HEADS + branch and remote in refs.remotes(project.repo) else None
