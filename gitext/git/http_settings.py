"""Asks git how it reaches a URL over HTTP: with which login, proxy and certificates."""

from __future__ import annotations

import os

from gitext.git.repository import ANY_STATUS, Repository

# An empty GIT_ASKPASS also outranks core.askPass and SSH_ASKPASS. The last is for Git Credential Manager.
_NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "GCM_INTERACTIVE": "never"}


def stored_login(repo: Repository, url: str) -> bytes | None:
    """Returns `user:password` from the URL itself or from the credential helpers. Nobody is asked."""
    if not url.isprintable():
        return None
    question = os.fsencode(f"url={url}\n\n")
    command = ("-c", "credential.interactive=false", "credential", "fill")
    answer = repo.run(*command, stdin=question, env=_NO_PROMPTS, ok=ANY_STATUS)
    fields = {name: value for name, _, value in (line.partition("=") for line in answer.lines)}
    if answer.status or "password" not in fields:
        return None
    return os.fsencode(f"{fields.get('username', '')}:{fields['password']}")


def certificate_file(repo: Repository, url: str) -> str | None:
    """Returns the file of authorities that git trusts for the URL, if it is not the system's."""
    return os.environ.get("GIT_SSL_CAINFO") or _setting_for(repo, url, "sslcainfo", "--type=path")


def proxy(repo: Repository, url: str) -> str | None:
    """Returns `http.proxy` for the URL. An empty one switches off the proxies of the environment."""
    return _setting_for(repo, url, "proxy")


def _setting_for(repo: Repository, url: str, name: str, *options: str) -> str | None:
    if not any(key.startswith("http.") and key.endswith(f".{name}") for key in repo.settings):
        return None
    found = repo.run("config", *options, "--get-urlmatch", f"http.{name}", url, ok=(0, 1))
    return None if found.status else found.text
