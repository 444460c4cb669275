"""Runs `gh` and `glab` unattended, and keeps each token to the host that it is for."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping
from subprocess import CompletedProcess

from gitext.errors import EnvironmentFailure
from gitext.forge.site import Site, parse_site
from gitext.git.process import LOCAL_VARIABLES
from gitext.project.sealed.model import KEY_VARIABLE

_SECONDS = 60
_UNATTENDED = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GH_TELEMETRY": "false",
    "GLAB_CHECK_UPDATE": "false",
    "GLAB_SEND_TELEMETRY": "false",
    "NO_COLOR": "1",
}
_DISTURBING = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG", "GLAB_DEBUG", "GLAB_DEBUG_HTTP", *LOCAL_VARIABLES)

# Both programs send the tokens in these variables to whichever host they are asked to call.
_TOKENS = {
    "gh": ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"),
    "glab": ("GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN", "CI_JOB_TOKEN", "JOB_TOKEN"),
}
_HOSTS = {"gh": ("GH_HOST", "GITHUB_SERVER_URL"), "glab": ("GITLAB_HOST", "GITLAB_URI", "GL_HOST", "CI_SERVER_URL")}
_HOMES = {"gh": "github.com", "glab": "gitlab.com"}


class Unreachable(EnvironmentFailure):
    """The request may or may not have arrived."""

    def __init__(self, host: str, cause: str) -> None:
        super().__init__(
            "FORGE_UNREACHABLE",
            f"{host} did not answer: {cause}",
            remediation="Check the connection, then run the same command again.",
            fields={"host": host},
            retryable=True,
        )


def token_site(program: str) -> Site | None:
    """Returns the site that a token in the environment is meant for."""
    return parse_site(next(filter(None, map(os.environ.get, _HOSTS[program])), _HOMES[program]))


def token_host(program: str) -> str:
    """Returns that site's host, as the program is asked for it. gh knows no ports."""
    site = token_site(program)
    return "" if site is None else site.hostname if program == "gh" else site.host


def foreign_tokens(program: str, host: str) -> tuple[str, ...]:
    """Lists the variables whose tokens are not meant for the host."""
    if host == token_host(program):
        return ()
    # gh also sends github.com's token to every tenant of ghe.com.
    return _TOKENS[program] + (() if host == "github.com" else ("GH_TOKEN", "GITHUB_TOKEN"))


def would_misdirect_token(program: str, host: str) -> bool:
    """Says whether glab would send this host a token that is meant for another.

    A token that glab's config holds for no host in particular goes to every host that has none of its own.
    """
    if program != "glab" or host == token_host(program):
        return False
    general = glab_setting(host, "token")
    return (
        bool(general) and general == glab_setting(host, "token", "--host", host) and glab_setting(host, "host") != host
    )


def glab_setting(host: str, *key: str) -> str:
    """Reads glab's config, as glab would while it calls the host."""
    return os.fsdecode(run("glab", host, ["config", "get", *key]).stdout.strip())


def run(
    program: str, host: str, arguments: list[str], stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> CompletedProcess[bytes]:
    """Runs `gh` or `glab` with no prompts, and without the tokens that are meant for other hosts."""
    withheld = (KEY_VARIABLE, *_DISTURBING, *foreign_tokens(program, host))
    environment = {name: value for name, value in os.environ.items() if name not in withheld}
    environment |= {**_UNATTENDED, **(env or {})}
    try:
        # Outside the repository, neither program takes a host or a setting from it.
        return subprocess.run(
            [program, *arguments], input=stdin, capture_output=True, env=environment, cwd="/", timeout=_SECONDS
        )
    except FileNotFoundError:
        raise EnvironmentFailure(
            "FORGE_PROGRAM_MISSING",
            f"gitext talks to {host} through {program}, which is not on PATH.",
            remediation=f"Install {program}, then run: {program} auth login --hostname {host}",
        ) from None
    except subprocess.TimeoutExpired:
        raise Unreachable(host, f"{program} was still waiting after {_SECONDS} s.") from None
