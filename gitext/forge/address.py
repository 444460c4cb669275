"""Works out from a remote's URL which kind of forge holds the project, where its API is, and the project's path."""

from __future__ import annotations

import os
import re
import shutil
import subprocess

from gitext.errors import EnvironmentFailure
from gitext.forge import gitea_login, programs
from gitext.forge.site import Site, is_hostname, is_path, parse_site
from gitext.git import remotes
from gitext.git.repository import Repository
from gitext.value import Value

_OTHER_NAMES = {"ssh.github.com": "github.com", "www.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}
_PUBLIC = {"github.com": "github", "gitlab.com": "gitlab", "codeberg.org": "gitea", "gitea.com": "gitea"}


class Address(Value):
    """A project on a forge."""

    kind: str | None
    site: Site
    path: str
    """The project's path below the site, such as OWNER/NAME."""
    remote_url: str | None = None
    """The remote's own URL, if that is on the site. It may hold a password."""

    @property
    def clone_url(self) -> str:
        """The URL under which git's credential helpers know the project."""
        return self.remote_url or f"{self.site.url}/{self.path}.git"


def find_address(repo: Repository, remote: str, configured_kind: str | None) -> Address | None:
    """Finds the project behind a remote, if it is on a known kind of forge. This sends no request."""
    addresses = [found for url in remotes.urls_of(repo, remote) if (found := _parse_address(repo, url))]
    for address in sorted(addresses, key=lambda address: address.kind is None):
        kind = _PUBLIC.get(address.site.hostname) or configured_kind or address.kind
        if kind == "gitea":
            # Gitea has no subgroups, so whatever comes before the owner is its sub-path.
            *folders, owner, name = address.path.split("/")
            folder = "/".join([address.site.folder, *folders]).strip("/") if address.remote_url else address.site.folder
            return address.replace(kind=kind, site=address.site.replace(folder=folder), path=f"{owner}/{name}")
        if kind == "gitlab" or (kind == "github" and address.path.count("/") == 1):
            return address.replace(kind=kind)
    return None


def kind_of(hostname: str) -> str | None:
    """Tells the kind of forge from a host's name, and from the variables that name a host."""
    if hostname in _PUBLIC:
        return _PUBLIC[hostname]
    if named := [kind for kind, site in _sites_in_environment().items() if site.hostname == hostname]:
        return named[0]
    labels = hostname.split(".")[:-1]
    if "github" in labels or hostname.endswith(".ghe.com"):
        return "github"
    if "gitlab" in labels:
        return "gitlab"
    return "gitea" if "gitea" in labels or "forgejo" in labels else None


def _sites_in_environment() -> dict[str, Site]:
    # Gitea's own CI names its server in GitHub's variable.
    in_actions = parse_site(os.environ.get("GITHUB_SERVER_URL", "")) if os.environ.get("GITEA_ACTIONS") else None
    sites = {
        "gitea": gitea_login.named_site() or in_actions,
        "github": programs.token_site("gh"),
        "gitlab": programs.token_site("glab"),
    }
    return {kind: site for kind, site in sites.items() if site}


def _parse_address(repo: Repository, url: str) -> Address | None:
    """Finds the site and the project in a URL. A local path gives None."""
    parts = remotes.parse_url(url)
    hostname = _OTHER_NAMES.get(parts.host, parts.host)
    path = parts.path.strip("/").removesuffix(".git")
    if not (is_hostname(hostname) and is_path(path) and "/" in path):
        return None
    if parts.scheme in ("ssh", "git+ssh", "git"):
        site = _find_site(repo, hostname, over_ssh=parts.scheme != "git")
        return Address(kind=kind_of(site.hostname) or kind_of(hostname), site=site, path=path)
    whole = parse_site(url)
    if whole is None:
        return None
    # GitLab's sub-path looks like a group, so only the user can tell where it ends.
    folders = [site.folder for site in _named_sites(repo, hostname) if site.host == whole.host]
    folder = next((name for name in folders if re.fullmatch(rf"{re.escape(name)}/.+/.+", path)), "")
    site = whole.replace(hostname=hostname, folder=folder)
    return Address(kind=kind_of(hostname), site=site, path=path.removeprefix(f"{folder}/"), remote_url=url)


def _find_site(repo: Repository, hostname: str, *, over_ssh: bool) -> Site:
    """Finds the site of a remote that is not reached over HTTP. Unless the user has named one, it is HTTPS there."""
    if over_ssh and not _configured_site(repo, hostname):
        hostname = _resolve_ssh_alias(repo, hostname)
    return next(iter(_named_sites(repo, hostname)), Site(hostname=hostname))


def _named_sites(repo: Repository, hostname: str) -> list[Site]:
    """Lists the sites that the user has named for this host.

    The project's own config has no say, or a cloned repository could steer requests and CI's secret to another server.
    """
    if hostname in _PUBLIC:
        return []
    sites = [site for site in _sites_in_environment().values() if site.hostname == hostname]
    configured = _configured_site(repo, hostname)
    return [configured, *sites] if configured else sites


def _configured_site(repo: Repository, hostname: str) -> Site | None:
    setting = repo.setting(f"gitext.{hostname}.forgeurl")
    site = parse_site(setting)
    if setting and site is None:
        raise EnvironmentFailure(
            "CONFIG_INVALID",
            f"gitext.{hostname}.forgeUrl must be the web address of a forge.",
            remediation=f"git config gitext.{hostname}.forgeUrl https://{hostname}",
        )
    return site


def _resolve_ssh_alias(repo: Repository, alias: str) -> str:
    """Replaces a name from the user's ssh config by the real host.

    People with two accounts reach a forge under a name such as github.com-work.
    """
    if alias in _PUBLIC or not shutil.which("ssh"):
        return alias
    settings = subprocess.run(["ssh", "-G", alias], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    named = re.search(r"^hostname (\S+)$", settings.stdout, re.MULTILINE)
    hostname = _OTHER_NAMES.get(named[1], named[1]) if named else alias
    return hostname if kind_of(hostname) or _configured_site(repo, hostname) or "." not in alias else alias
