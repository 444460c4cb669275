"""The pre-commit hook: runs the commit-stage checks on what is staged."""

from __future__ import annotations

import os

from gitext.checks import commit_stage
from gitext.project import registry
from gitext.project.project import Project


def run(project: Project, _arguments: list[str]) -> None:
    label = registry.label_of(project.repo.git_dir)
    if label and label.untrusted:
        project.listener.warn("No check was run, as this worktree holds a fork's code that is not trusted.")
        return
    project = registry.view_for(project, label)
    config = project.checkout_config()
    if not any("commit" in check.stages for check in config.checks.values()):
        return

    # `commit -a` and `commit PATH` stage into a temporary index.
    index = os.environ.get("GIT_INDEX_FILE") or os.path.join(project.repo.git_dir, "index")
    commit_stage.check_staged(project, config, os.path.abspath(index))
