"""Where a remote is."""

from __future__ import annotations

from gitext.git.repository import Repository

_CLEARING_SINCE = (2, 46)


def without_credentials(remote: str) -> str:
    """Gives a remote's name or URL as it may be shown. A URL may hold a token."""
    scheme, separator, rest = remote.partition("://")
    host, slash, path = rest.partition("/")
    return scheme + separator + host.rpartition("@")[2] + slash + path


def of_remote(repo: Repository, remote: str) -> list[str]:
    """The URL that git fetches from, then the one in its config if `url.BASE.insteadOf` rewrites that."""
    listed = repo.settings.get(f"remote.{remote}.url", [])
    # An empty value clears the ones before it.
    while "" in listed and repo.version >= _CLEARING_SINCE:
        listed = listed[listed.index("") + 1 :]
    configured = listed[:1]
    if not configured or not any(key.endswith(".insteadof") for key in repo.settings):
        return configured
    return list(dict.fromkeys([repo.run("remote", "get-url", "--", remote).text, *configured]))
