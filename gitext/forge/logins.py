"""Holds the forge's login variables for the lander, which has none in its environment.

They stay in memory, so no hook, check or trigger inherits them and no file holds them. Only the processes that publish
candidates get them, and a lander that takes over from this one.
"""

from __future__ import annotations

import os

from gitext.checks import variables

_PATTERNS = (
    *("GH_*", "GITHUB_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITHUB_SERVER_URL"),
    *("GLAB_*", "GITLAB_*", "GL_HOST", "OAUTH_TOKEN", "CI_JOB_TOKEN", "JOB_TOKEN", "CI_SERVER_URL"),
    *("GITEA_*", "GIT_ASKPASS", "VSCODE_GIT_*"),
    # A proxy's URL may hold a password.
    *variables.FIXED["Proxies"],
)

_held: dict[str, str] = {}


def hold() -> None:
    """Remembers the logins of the environment, which the caller is about to clear."""
    _held.update(read())


def read() -> dict[str, str]:
    """Returns the logins that this process has, or had before it cleared its environment."""
    return _held | variables.named(os.environ, _PATTERNS)
