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
    # A project's linter may read this file too, and some refuse two spaces before a comment.
    lines += ["", "# Variables that checks and setup get besides the usual ones.", '# pass_env = ["DATABASE_URL"]']
    lines += ["", "[commit]", '# The presets are "conventional", "strict" and "off".']
    lines.append(f"preset = {_quote_toml(policy.preset)} # {policy.reason}")
    if policy.allowances:
        lines += ["# Many of those subjects need this.", *(f"{key} = true" for key in policy.allowances)]
    setup = f"setup = {_quote_toml(' && '.join(proposal.setup))}" if proposal.setup else '# setup = "make install"'
    lines += ["", "[worktree]", "# This runs in each new worktree.", setup]
    lines += ["# Ignored files to bring along.", '# copy = [".env"]']
    if proposal.walker:
        lines.append(f"# Inside the checkout, {proposal.walker} would take in every worktree's files.")
        lines.append(f"folder = {_quote_toml(BESIDE_THE_CLONE)}")
    if proposal.regenerate:
        lines += ["", "# These commands settle a conflict in their file when a branch lands.", "[landing.regenerate]"]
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
