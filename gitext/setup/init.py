"""What `init` and `uninstall` do."""

from __future__ import annotations

import os

from gitext import files
from gitext.checks.location import remove_landing_worktrees
from gitext.errors import EnvironmentFailure
from gitext.gates.guard import unseen_moves
from gitext.project.config.loading import CONFIG_PATH
from gitext.project.project import Project
from gitext.project.sharing import record_sync
from gitext.setup import hooks, server, shims, stamp
from gitext.setup.agent_files.sync import remove
from gitext.setup.stamp import Installation
from gitext.setup.starter_config import missing_programs, propose, starter_config
from gitext.value import Value
from gitext.workflow.worktrees import excludes

_OLDEST_GIT = (2, 39)


class Initialised(Value):
    """`new_config` is the text of the config if `init` wrote one."""

    hooks: Installation
    new_config: str | None
    config_is_committed: bool


class Uninstalled(Value):
    hooks: tuple[str, ...]
    agent_files: tuple[str, ...]


def initialise(project: Project, *, workflow: str | None, dry_run: bool) -> Initialised:
    repo = project.repo
    if repo.version < _OLDEST_GIT:
        raise EnvironmentFailure("GIT_TOO_OLD", "gitext needs git 2.39 or later.", remediation="Upgrade git.")

    is_committed = repo.read_file(project.default_ref, CONFIG_PATH) is not None
    new_config = None if is_committed else _new_config(project, workflow or "worktree")
    if workflow and not new_config and project.gate_config().workflow != workflow:
        project.listener.warn(f"The config was left as it is. To change the workflow, edit {CONFIG_PATH}.")
    planned = hooks.plan(project)
    if not dry_run:
        if new_config:
            files.remove_drafts(f"{repo.root}/{CONFIG_PATH}")
            files.write_atomically(f"{repo.root}/{CONFIG_PATH}", os.fsencode(new_config))
        install(project, planned)
        record_sync.set_up(project)
    return Initialised(hooks=planned, new_config=new_config, config_is_committed=is_committed)


def install(project: Project, planned: Installation) -> None:
    excludes.ignore_folder(project)
    with project.lock("install"):
        is_first = stamp.read(project) is None
        hooks.connect(project, planned)
    # Running `init` again must not hide a move that `doctor` would report.
    if is_first:
        unseen_moves.accept_current_tip(project)


def uninstall_from_repository(project: Project, *, dry_run: bool) -> Uninstalled:
    """The config, records, worktrees and trash all stay."""
    installed = stamp.read(project)
    on_server = (shims.SERVER_EVENT,) if server.is_installed(project) else ()
    if dry_run:
        removed = remove(project, dry_run=True)
    else:
        with project.lock("install"):
            # Before the shim, without which Claude Code's worktree hooks could not answer.
            removed = remove(project, dry_run=False)
            server.remove(project)
            hooks.disconnect(project)
        remove_landing_worktrees(project)
        excludes.stop_ignoring_folder(project)
    return Uninstalled(
        hooks=(*(installed.events if installed else ()), *on_server),
        agent_files=tuple(change.path for change in (*removed.changes, *removed.local_changes)),
    )


def _new_config(project: Project, workflow: str) -> str | None:
    root = project.repo.root
    if root is None or os.path.lexists(os.path.join(root, CONFIG_PATH)):
        return None

    proposal = propose(root)
    for program in missing_programs(proposal):
        project.listener.warn(
            f"The new config needs {program}, which is not on PATH, and nothing lands while a check fails. "
            f"Install it, or edit {CONFIG_PATH} before you commit that."
        )
    return starter_config(workflow, project.default_branch, proposal)
