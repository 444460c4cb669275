"""The hooks that `.pre-commit-hooks.yaml` offers to pre-commit and prek, which run this module."""

from __future__ import annotations

import argparse
import os
import sys

from gitext.gates.messages.drafts import judge_commit_in_progress
from gitext.gates.messages.presets import PRESETS
from gitext.gates.push.outgoing import judge_push
from gitext.gates.push.pre_commit_range import rebuild_update
from gitext.githooks.main import main
from gitext.project.config.model import CommitConfig
from gitext.project.project import Project


def run(project: Project, arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="gitext", description="A hook for pre-commit and prek.")
    hooks = parser.add_subparsers(required=True)
    message = hooks.add_parser("message")
    message.add_argument("file")
    message.set_defaults(judge=_message)
    push = hooks.add_parser("push")
    push.set_defaults(judge=_push)
    for hook in (message, push):
        hook.add_argument("--preset", choices=list(PRESETS), help="Use this preset in place of the [commit] table.")
    options = parser.parse_args(arguments)
    options.judge(project, options)


def _message(project: Project, options: argparse.Namespace) -> None:
    table = CommitConfig().replace(preset=options.preset) if options.preset else None
    judge_commit_in_progress(project, options.file, table)


def _push(project: Project, options: argparse.Namespace) -> None:

    remote = os.environ.get("PRE_COMMIT_REMOTE_NAME") or project.remote or ""
    update = rebuild_update(
        project,
        remote,
        ref=os.environ.get("PRE_COMMIT_REMOTE_BRANCH"),
        start=os.environ.get("PRE_COMMIT_FROM_REF"),
        # There is no range when the push holds a root commit.
        end=os.environ.get("PRE_COMMIT_TO_REF") or os.environ.get("PRE_COMMIT_LOCAL_BRANCH"),
    )
    if update:
        judge_push(project, remote, os.environ.get("PRE_COMMIT_REMOTE_URL", remote), [update], options.preset)


if __name__ == "__main__":
    main("framework", *sys.argv[1:])
