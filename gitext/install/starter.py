"""Writes the text of a project's first config."""

from __future__ import annotations

import json

from gitext.install.proposals import Proposal

_GUESSED_BRANCHES = ("main", "master")


def starter_config(workflow: str, default_branch: str, proposal: Proposal) -> str:
    lines = [
        "# gitext's settings. Gates read this file as it is committed on the default branch.",
        "",
        '# How work reaches the default branch: "worktree", "pull-request" or "main".',
        f"workflow = {_string(workflow)}",
    ]
    if default_branch not in _GUESSED_BRANCHES:
        lines.append(f"default_branch = {_string(default_branch)}")
    lines += ["", '# pass_env = ["DATABASE_URL"]  # variables that checks and setup get besides the usual ones']
    lines += ["", "[commit]", 'preset = "conventional"  # or "strict" or "off"', "", "[worktree]"]
    setup = f"setup = {_string(' && '.join(proposal.setup))}" if proposal.setup else '# setup = "make install"'
    lines += [f"{setup}  # runs in each new worktree", '# copy = [".env"]  # ignored files to bring along']
    lines += ["", "# A branch lands only when every check passes. Try them with: git ext check"]
    for name, run in proposal.checks.items():
        lines += [f"[checks.{name}]", f"run = {_string(run)}", ""]
    if not proposal.checks:
        lines += ["# [checks.test]", '# run = "make test"']
    return "\n".join(lines).rstrip() + "\n"


def _string(text: str) -> str:
    """JSON's escapes are TOML's too."""
    return json.dumps(text, ensure_ascii=False)
