"""Opens the client for the forge, if any, that holds the project."""

from __future__ import annotations

from gitext.errors import EnvironmentFailure
from gitext.forge.address import find_address
from gitext.forge.base import Forge
from gitext.forge.gitea import Gitea
from gitext.forge.gitea_transport import GiteaTransport
from gitext.forge.github import GitHub
from gitext.forge.gitlab import GitLab
from gitext.project.config.model import Config
from gitext.project.project import Project


def open_forge(project: Project, config: Config, remote: str | None = None) -> Forge | None:
    """Opens the forge behind the project's remote, or behind `remote`, if there is one. This sends no request."""
    remote = remote or project.remote
    if remote is None or config.forge.kind == "none":
        return None
    address = find_address(project.repo, remote, config.forge.kind)
    if address is None:
        return None
    if address.kind == "gitea":
        return Gitea(GiteaTransport(project.repo, address.site, address.clone_url), address.path, project.cache)
    if address.kind == "gitlab":
        return GitLab(address.site, address.path, project.cache)
    return GitHub(address.site.hostname, address.path, project.cache)


def require_forge(project: Project, config: Config) -> Forge:
    forge = open_forge(project, config)
    if forge is None:
        raise EnvironmentFailure(
            "NO_FORGE",
            "This repository has no remote that is known to be on GitHub, GitLab, Gitea or Forgejo.",
            remediation='If it is, set kind = "github", "gitlab" or "gitea" under [forge] in .repo/config.toml',
        )
    return forge
