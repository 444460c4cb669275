"""Finds the login for a Gitea, and keeps GITEA_TOKEN to the one site that GITEA_HOST names."""

from __future__ import annotations

import base64
import os
import re

from gitext.errors import EnvironmentFailure
from gitext.forge.site import Site, parse_site
from gitext.git import http_settings
from gitext.git.repository import Repository

TOKEN_VARIABLE = "GITEA_TOKEN"
HOST_VARIABLE = "GITEA_HOST"


class Login:
    """A secret, which no `repr` shows and no cache can store."""

    def __init__(self, source: str, authorization: str, secret: bytes) -> None:
        self.source = source
        self.authorization = authorization
        self._secret = secret

    def redact(self, text: bytes) -> bytes:
        for secret in filter(None, (self.authorization.encode(), self._secret)):
            text = text.replace(secret, b"***")
        return text


def named_site() -> Site | None:
    return parse_site(os.environ.get(HOST_VARIABLE, "").strip())


def is_token_for(site: Site) -> bool:
    """Says whether GITEA_HOST names this site. Clear text takes an `http://` there, unless it stays on this machine."""
    named = named_site()
    if named and site.is_loopback and named.port:
        named = named.replace(scheme=site.scheme)
    return named is not None and named.holds(site)


def find_login(repo: Repository, site: Site, clone_url: str) -> Login | None:
    """Returns the token in the environment if it is for this site, or else what git has for `clone_url`."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if token and is_token_for(site):
        # The HTTP library would quote a header that it refuses.
        if not re.fullmatch(r"[!-~]+", token):
            raise EnvironmentFailure(
                "FORGE_LOGGED_OUT",
                f"{TOKEN_VARIABLE} holds a space or a character that no token has.",
                remediation=advise_login(site),
                fields={"host": site.host},
            )
        return Login(TOKEN_VARIABLE, f"token {token}", token.encode())
    stored = http_settings.stored_login(repo, clone_url)
    if not stored:
        return None
    # Gitea takes a token in the place of a password, for its API as for git.
    return Login("git's credentials", f"Basic {base64.b64encode(stored).decode()}", stored.partition(b":")[2])


def explain_missing_login(site: Site) -> str:
    is_withheld = os.environ.get(TOKEN_VARIABLE) and not is_token_for(site)
    withheld = f", and {TOKEN_VARIABLE} is not sent there unless {HOST_VARIABLE} names it" if is_withheld else ""
    return f"Git has no stored login for {site.url}{withheld}."


def advise_login(site: Site) -> str:
    return (
        f"Make a token at {site.url}/user/settings/applications that may write repositories and issues, "
        f"then run: export {HOST_VARIABLE}={site.url} {TOKEN_VARIABLE}=TOKEN"
    )
