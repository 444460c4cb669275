"""Carries out `init`, which installs the hooks and writes a first config."""

from __future__ import annotations

import os

from gitext import files
from gitext.errors import EnvironmentFailure
from gitext.gates.guard import unseen_moves
from gitext.git import worktrees
from gitext.plans.merge import record_sync
from gitext.project.config.loading import CONFIG_PATH
from gitext.project.project import Project
from gitext.setup import hooks, local_config, stamp
from gitext.setup.ecosystems.guessing import find_missing_programs, propose_commands, propose_retests
from gitext.setup.message_habits import choose_policy
from gitext.setup.retest_commands import RetestCommands
from gitext.setup.stamp import Installation
from gitext.setup.starter_config import render_config
from gitext.value import Value
from gitext.workflow.worktrees import excludes

_OLDEST_GIT = (2, 39)


class Initialised(Value):
    """What `init` did. `new_config` is the text of the config if it wrote one.

    `suggested_checks` has better commands for the checks of a config that was there already.
    """

    hooks: Installation
    new_config: str | None
    config_is_committed: bool
    suggested_checks: dict[str, RetestCommands]
    config_is_local: bool = False


def initialise(project: Project, *, workflow: str | None, dry_run: bool, local: bool = False) -> Initialised:
    """Installs the hooks, and writes a config if the project has none. With `local`, git is made to ignore that."""
    repo = project.repo
    if repo.version < _OLDEST_GIT:
        raise EnvironmentFailure("GIT_TOO_OLD", "gitext needs git 2.39 or later.", remediation="Upgrade git.")

    is_committed = repo.read_file(project.default_ref, CONFIG_PATH) is not None
    if local and (is_committed or project.valid_config_at(project.upstream_tip())):
        project.listener.warn(f"The project has committed a {CONFIG_PATH}, which wins, so no local one was written.")
        is_committed, local = True, False
    is_local = local or (not is_committed and worktrees.is_ignored_at_home(repo, CONFIG_PATH))
    if local:
        local_config.refuse_tracked(project)
        new_config, workflow = local_config.draft(project, workflow), workflow or "pull-request"
    else:
        new_config = None if is_committed or is_local else _draft_config(project, workflow or "worktree")
    if workflow and not new_config and project.gate_config().workflow != workflow:
        project.listener.warn(f"The config was left as it is. To change the workflow, edit {CONFIG_PATH}.")
    planned = hooks.plan_installation(project)
    if not dry_run:
        if local:
            local_config.write(project, new_config)
        elif new_config:
            files.remove_drafts(f"{repo.root}/{CONFIG_PATH}")
            files.write_atomically(f"{repo.root}/{CONFIG_PATH}", os.fsencode(new_config))
        install(project, planned)
        record_sync.set_up(project)
    suggested = {} if new_config else _suggest_retests(project)
    return Initialised(
        hooks=planned,
        new_config=new_config,
        config_is_committed=is_committed,
        suggested_checks=suggested,
        config_is_local=is_local,
    )


def install(project: Project, planned: Installation) -> None:
    """Installs the planned hooks. The first time, the default branch is accepted as it stands."""
    excludes.ignore_folder(project)
    with project.lock("install"):
        is_first = stamp.read(project) is None
        hooks.connect(project, planned)
    # Running `init` again must not hide a move that `doctor` would report.
    if is_first:
        unseen_moves.accept_current_tip(project)


def _suggest_retests(project: Project) -> dict[str, RetestCommands]:
    """Returns new commands for the checks that start a known test runner and have no `retest`."""
    if project.repo.root is None:
        return {}
    checks = project.gate_config_or_defaults().checks
    lacking = {name: check.run for name, check in checks.items() if not check.retest}
    return propose_retests(project.repo.root, lacking)


def _draft_config(project: Project, workflow: str) -> str | None:
    """Returns the text of a first config, or None if there is a config already or no checkout."""
    root = project.repo.root
    if root is None or os.path.lexists(os.path.join(root, CONFIG_PATH)):
        return None

    proposal = propose_commands(root)
    for program in find_missing_programs(proposal):
        project.listener.warn(
            f"The new config needs {program}, which is not on PATH, and nothing lands while a check fails. "
            f"Install it, or edit {CONFIG_PATH} before you commit that."
        )
    for note in proposal.notes:
        project.listener.warn(note)
    return render_config(workflow, project.default_branch, proposal, choose_policy(project))
