"""Works out from the remote's URL which forge, if any, holds the project."""

from __future__ import annotations

import re
import shutil
import subprocess

from gitext.errors import EnvironmentFailure
from gitext.forge import gitea_login, programs
from gitext.forge.base import Forge
from gitext.forge.gitea import Gitea
from gitext.forge.gitea_transport import GiteaTransport
from gitext.forge.github import GitHub
from gitext.forge.gitlab import GitLab
from gitext.forge.site import Site, parse_site
from gitext.git import remotes
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.value import Value

_OTHER_NAMES = {"ssh.github.com": "github.com", "www.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}
_PUBLIC = {"github.com": "github", "gitlab.com": "gitlab", "codeberg.org": "gitea", "gitea.com": "gitea"}


class Address(Value):
    site: Site
    """For a remote that is not reached over HTTP, this is a guess."""
    path: str
    url: str = ""
    """The remote's own URL, if it is reached over HTTP. It may hold a password."""
    over_ssh: bool = False

    @property
    def host(self) -> str:
        return self.site.hostname


def open_forge(project: Project, config: Config, remote: str | None = None) -> Forge | None:
    """Opens the forge behind the project's remote, or behind `remote`, if there is one. This sends no request."""
    remote = remote or project.remote
    if remote is None or config.forge.kind == "none":
        return None
    addresses = [
        _resolve_ssh_alias(found) for url in remotes.urls_of(project.repo, remote) if (found := _parse_address(url))
    ]
    for address in sorted(addresses, key=lambda address: kind_of(address.host) is None):
        kind = _PUBLIC.get(address.host) or config.forge.kind or kind_of(address.host)
        if kind == "gitlab":
            return GitLab(address.host, address.path, project.cache)
        if kind == "github" and address.path.count("/") == 1:
            return GitHub(address.host, address.path, project.cache)
        if kind == "gitea":
            *folders, owner, name = address.path.split("/")
            site = address.site.replace(folder="/".join(folders))
            clone_url = address.url or f"{site.url}/{owner}/{name}.git"
            return Gitea(GiteaTransport(project.repo, site, clone_url), f"{owner}/{name}", project.cache)
    return None


def require_forge(project: Project, config: Config) -> Forge:
    forge = open_forge(project, config)
    if forge is None:
        raise EnvironmentFailure(
            "NO_FORGE",
            "This repository has no remote that is known to be on GitHub, GitLab, Gitea or Forgejo.",
            remediation='If it is, set kind = "github", "gitlab" or "gitea" under [forge] in .repo/config.toml',
        )
    return forge


def _parse_address(url: str) -> Address | None:
    """Finds the host and the project in a URL, without any password. A local path gives None."""
    parts = remotes.parse_url(url)
    host = parts.host
    path = parts.path.strip("/").removesuffix(".git")
    if parts.scheme not in ("https", "http", "ssh", "git", "git+ssh") or not re.fullmatch(r"\w[\w.-]*", host):
        return None
    if not re.fullmatch(r"[\w.-]+(/[\w.-]+)+", path) or {".", ".."} & set(path.split("/")):
        return None
    hostname = _OTHER_NAMES.get(host, host)
    if not parts.scheme.startswith("http"):
        return Address(site=Site(hostname=hostname), path=path, over_ssh="ssh" in parts.scheme)
    site = parse_site(url)
    return Address(site=site.replace(hostname=hostname, folder=""), path=path, url=url) if site else None


def kind_of(host: str) -> str | None:
    if host in _PUBLIC:
        return _PUBLIC[host]
    labels = host.split(".")[:-1]
    if "github" in labels or host.endswith(".ghe.com") or host == programs.token_host("gh"):
        return "github"
    if "gitlab" in labels or host == programs.token_host("glab"):
        return "gitlab"
    named = gitea_login.named_site()
    return "gitea" if {"gitea", "forgejo"} & set(labels) or (named and named.hostname == host) else None


def _resolve_ssh_alias(address: Address) -> Address:
    """Replaces a name from the user's ssh config by the real host.

    People with two accounts reach a forge under a name such as github.com-work.
    """
    if not address.over_ssh or address.host in _PUBLIC:
        return address

    if not shutil.which("ssh"):
        return address
    settings = subprocess.run(["ssh", "-G", address.host], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    named = re.search(r"^hostname (\S+)$", settings.stdout, re.MULTILINE)
    host = _OTHER_NAMES.get(named[1], named[1]) if named else address.host
    return address.replace(site=Site(hostname=host)) if kind_of(host) or "." not in address.host else address
