"""Runs one hook of an agent host: the shim calls `main` with the host's name and its name for the event."""

from __future__ import annotations

import json
import os

from gitext.git import process
from gitext.git.repository import Search
from gitext.hosts.dispatch import answer_or_log


def main(host: str = "", event: str = "", *_more: str) -> None:
    """Always exits 0, as hosts read other statuses as a denial, or at a stop as an order to go on."""
    try:
        search = Search(_home(host))

        # Nothing but the reply may reach the host's end of standard output, whatever a setup command prints.
        with open(os.dup(1), "wb") as output:
            os.dup2(2, 1)
            if reply := answer_or_log(search, host, event):
                output.write(os.fsencode(reply if isinstance(reply, str) else json.dumps(reply)) + b"\n")
        process.end_spare()
    finally:
        os._exit(0)


def _home(host: str) -> str:
    """Where the hook was registered. Claude Code runs its hooks wherever the agent has gone since."""
    began = os.environ.get("CLAUDE_PROJECT_DIR", "") if host == "claude-code" else ""
    return began if os.path.isdir(began) else os.curdir
