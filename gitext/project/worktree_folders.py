"""Knows the folders in which gitext makes worktrees: the usual one, and those that `[worktree] folder` has named.

Each setting that has been used is noted, so older worktrees are still found after it changes, and a hook need not read
the config.
"""

from __future__ import annotations

import os

from gitext import files
from gitext.git import trees, worktrees
from gitext.project.project import Project

USUAL = ".worktrees"
CLONE_NAME = "{repo}"
BESIDE_THE_CLONE = f"../{CLONE_NAME}.worktrees"
_NOTE = "worktree-folders"


def find_top(project: Project) -> str:
    """Returns the main checkout, or a bare repository's own folder."""
    return worktrees.main_root(project.repo) or project.repo.common_dir


def find_usual(project: Project) -> str:
    return _expand(find_top(project), USUAL)


def find_current(project: Project) -> str:
    """Returns the folder in which a new worktree would be made."""
    setting = _read_setting(project)
    return find_usual(project) if _find_obstacle(project, setting) else _expand(find_top(project), setting)


def note_current(project: Project) -> None:
    """Notes the setting for a new worktree, or warns that it cannot be followed. Hold the registry lock."""
    setting, noted = _read_setting(project), list_settings(project)
    if obstacle := _find_obstacle(project, setting):
        project.listener.warn(f"The worktree goes in {USUAL}, not in {setting}: {obstacle}.")
    elif setting not in noted:
        files.write_atomically(project.state(_NOTE), os.fsencode("\n".join([*noted[1:], setting, ""])))


def list_settings(project: Project) -> list[str]:
    """Lists the usual folder, then each setting by which a worktree has been made."""
    return [USUAL, *filter(None, files.read_line(project.state(_NOTE)).split("\n"))]


def list_known(project: Project) -> list[str]:
    """Lists every folder that may hold worktrees of this clone."""
    top = find_top(project)
    return list(dict.fromkeys(_expand(top, setting) for setting in list_settings(project)))


def list_private(project: Project) -> list[str]:
    """Lists the known folders that exist for this clone's worktrees alone. Any other may hold anything."""
    top = find_top(project)
    named = (setting for setting in list_settings(project) if setting == USUAL or CLONE_NAME in setting)
    return [_expand(top, setting) for setting in named]


def list_inside(project: Project) -> list[str]:
    """Lists the known folders that lie inside the main checkout, as paths from its root."""
    top = find_top(project)
    return [os.path.relpath(folder, top) for folder in list_known(project) if files.is_within(folder, top)]


def _read_setting(project: Project) -> str:
    return project.onto(None).gate_config_or_defaults().worktree.folder


def _find_obstacle(project: Project, setting: str) -> str | None:
    """Says why worktrees cannot go where the setting says. One config serves every machine, so that is no error."""
    if setting == USUAL:
        return None
    top = find_top(project)
    folder = _expand(top, setting)
    if files.is_within(os.path.realpath(top), os.path.realpath(folder)):
        return "that folder holds the repository itself"
    if top != project.repo.common_dir and files.is_within(os.path.realpath(folder), project.repo.common_dir):
        return "that is inside the git directory"
    if os.path.expanduser(setting).startswith("~"):
        return "there is no such home folder"
    if files.is_within(folder, top):
        has_files = _has_tracked_files(project, os.path.relpath(folder, top))
        return "the project has files there, and git would ignore new ones" if has_files else None
    if not os.path.isdir(folder) and os.path.ismount(top) and not setting.startswith(("/", "~")):
        return "only the repository is mounted here, and what is beside it may vanish with a container"
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    return None if os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK) else f"{folder} cannot be written to"


def _has_tracked_files(project: Project, folder: str) -> bool:
    """Says whether the default branch has files in the folder, other than a placeholder such as `.gitkeep`."""
    tip = project.onto(None).default_tip()
    paths = trees.paths_at(project.repo, tip, {folder}) if tip else []
    return any(path.startswith(f"{folder}/") and not path.startswith(f"{folder}/.git") for path in paths)


def _expand(top: str, setting: str) -> str:
    return os.path.normpath(os.path.join(top, os.path.expanduser(setting).replace(CLONE_NAME, os.path.basename(top))))
