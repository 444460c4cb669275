"""Writes the text of a project's first config."""

from __future__ import annotations

import json
import re

from gitext.project.worktree_folders import BESIDE_THE_CLONE
from gitext.setup.ecosystems.proposal import Proposal
from gitext.setup.message_habits import FOR_A_NEW_PROJECT, MessagePolicy

_GUESSED_BRANCHES = ("main", "master")


def render_config(
    workflow: str,
    default_branch: str,
    proposal: Proposal,
    policy: MessagePolicy = FOR_A_NEW_PROJECT,
    *,
    is_local: bool = False,
) -> str:
    """Writes a first config. A local one asks for no style of messages, as that is for the project to choose."""
    committed = "Gates read this file as it is committed on the default branch."
    local = "Git ignores this file. It serves every worktree until the project commits one."
    if is_local:
        policy = MessagePolicy(preset="off", reason="the style is for the project to choose")
    lines = [
        f"# gitext's settings. {local if is_local else committed}",
        "",
        '# How work reaches the default branch: "worktree", "pull-request" or "main".',
        f"workflow = {_quote_toml(workflow)}",
    ]
    if default_branch not in _GUESSED_BRANCHES:
        lines.append(f"default_branch = {_quote_toml(default_branch)}")
    lines += ["", '# pass_env = ["DATABASE_URL"]  # variables that checks and setup get besides the usual ones']
    lines += ["", "[commit]", '# The presets are "conventional", "strict" and "off".']
    lines.append(f"preset = {_quote_toml(policy.preset)}  # {policy.reason}")
    lines += [f"{key} = true  # as many of them do" for key in policy.allowances]
    lines += ["", "[worktree]"]
    setup = f"setup = {_quote_toml(' && '.join(proposal.setup))}" if proposal.setup else '# setup = "make install"'
    lines += [f"{setup}  # runs in each new worktree", '# copy = [".env"]  # ignored files to bring along']
    if proposal.walker:
        reason = f"in .worktrees, {proposal.walker} would take in every worktree's files"
        lines.append(f"folder = {_quote_toml(BESIDE_THE_CLONE)}  # {reason}")
    if proposal.regenerate:
        lines += ["", "[landing.regenerate]  # settles a conflict in these files when a branch lands"]
        lines += [f"{_quote_toml(name)} = {_quote_toml(command)}" for name, command in proposal.regenerate.items()]
    lines += ["", "# A branch lands only when every check passes. Try them with: git ext check --clean"]
    for name, run in proposal.checks.items():
        retest = proposal.retests.get(name)
        lines += [*render_check(name, retest.run, retest.retest), ""] if retest else [*render_check(name, run), ""]
    if not proposal.checks:
        lines += ["# [checks.test]", '# run = "make test"']
    return "\n".join(lines).rstrip() + "\n"


def render_check(name: str, run: str, retest: str | None = None) -> list[str]:
    """Returns the lines of a check's table."""
    key = name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _quote_toml(name)
    return [f"[checks.{key}]", f"run = {_quote_toml(run)}", *([f"retest = {_quote_toml(retest)}"] if retest else [])]


def _quote_toml(text: str) -> str:
    """Quotes text as a TOML string, a literal one if that saves escapes. JSON's escapes are TOML's too."""
    if '"' in text and "'" not in text and text.isprintable():
        return f"'{text}'"
    return json.dumps(text, ensure_ascii=False)
