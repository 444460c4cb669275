"""Finds the checks whose job on the forge's CI a branch edits. Such a job cannot vouch for that branch."""

from __future__ import annotations

import re
from collections.abc import Iterable

from gitext.git.repository import Repository
from gitext.project.config.model import Config, checks_on_ci

# This file can override any job that it includes, without naming it.
_GITLAB_MAIN = ".gitlab-ci.yml"
_WORKFLOW = re.compile(r"\.((github|gitea|forgejo)/workflows|gitlab)/.+\.ya?ml")


def take_edited_off_ci(repo: Repository, config: Config, base: str, changed: Iterable[str]) -> Config:
    """Returns the config in which a check runs here if one of the `changed` files defines its job at `base`."""
    names = checks_on_ci(config)
    if not names:
        return config
    edited: set[str] = set()
    for path in set(changed):
        text = repo.read_file(base, path) if path == _GITLAB_MAIN or _WORKFLOW.fullmatch(path) else None
        if text is not None:
            edited.update(name for name in names if path == _GITLAB_MAIN or _mentions(text, name))
    here = {name: config.checks[name].replace(on="local") for name in edited}
    return config.replace(checks={**config.checks, **here})


def _mentions(workflow: bytes, check: str) -> bool:
    return re.search(rb"(?<![\w-])%s(?![\w-])" % re.escape(check.encode()), workflow) is not None
