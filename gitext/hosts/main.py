"""Runs one hook of an agent host: the shim calls `main` with the host's name and its name for the event."""

from __future__ import annotations

import json
import os

from gitext.git import objects
from gitext.hosts.dispatch import answer_or_log


def main(host: str = "", event: str = "", *more: str) -> None:
    """Answers the event and exits 0. Hosts read any other status as a denial, or at a stop as an order to go on.

    Only a worktree that was not removed gives 1, or Claude Code would tell the user that it is gone.
    """
    if host == "starts":
        # After a failure, the shim asks in this way whether gitext can start at all.
        os._exit(0)
    status = 1 if event == "WorktreeRemove" else 0
    try:
        # Nothing but the reply may reach the host's end of standard output, whatever a setup command prints.
        with open(os.dup(1), "wb") as output:
            os.dup2(2, 1)
            if reply := answer_or_log(_find_home(host), host, event, reports_commands="commands" in more):
                output.write(os.fsencode(reply if isinstance(reply, str) else json.dumps(reply)) + b"\n")
        status = 0
        objects.close_readers()
    finally:
        os._exit(status)


def _find_home(host: str) -> str:
    """Returns the folder where the hook was registered. Claude Code runs it wherever the agent has gone since."""
    began = os.environ.get("CLAUDE_PROJECT_DIR", "") if host == "claude-code" else ""
    return began if os.path.isdir(began) else os.curdir
