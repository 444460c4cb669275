"""Installs and removes the pre-receive hook of a bare repository that others push to."""

from __future__ import annotations

import os

from gitext import files
from gitext.errors import EnvironmentFailure, UsageError
from gitext.git import hooks
from gitext.project.project import Project
from gitext.setup import hook_files, shims
from gitext.setup.hook_probe import probe_hook
from gitext.setup.stamp import SERVER_EVENT, Installation
from gitext.text import shell_word


def is_installed(project: Project) -> bool:
    return os.path.exists(_shim_path(project)) or hook_files.is_placed(project.repo.common_dir, SERVER_EVENT)


def install(project: Project, *, dry_run: bool = False) -> None:
    """Installs the hook, always as a file: git over SSH or HTTP may be older than the git that runs this."""
    repo = project.repo
    if repo.root or not repo.is_enabled("core.bare"):
        raise UsageError(
            "NOT_BARE",
            "--server is for a bare repository that others push to, and this one has a work tree.",
            remediation="Run it in the bare repository on the server. For this clone: git repo init",
        )
    if other := _find_other_hooks_folder(project):
        raise EnvironmentFailure(
            "HOOKS_ELSEWHERE",
            f"core.hooksPath sends git to {other}, so it would not run a hook in this repository.",
            remediation=f"If this repository can do without those: git -C {shell_word(repo.common_dir)} config "
            "core.hooksPath hooks",
        )
    if not dry_run:
        with project.lock("install"):
            shims.write_if_changed(_shim_path(project), shims.render_shim(SERVER_EVENT, _plan_installation(project)))
            hook_files.place_server_hook(repo.common_dir, project.listener.warn, wanted=True)


def remove(project: Project) -> None:
    """Removes the hook. The caller holds the "install" lock."""
    hook_files.place_server_hook(project.repo.common_dir, project.listener.warn, wanted=False)
    files.remove(_shim_path(project))


def find_fault(project: Project) -> str | None:
    """Returns why the hook would not judge a push, or None if it would."""
    if other := _find_other_hooks_folder(project):
        return f"core.hooksPath sends git to {other}"
    if not (os.path.exists(_shim_path(project)) and hook_files.is_placed(project.repo.common_dir, SERVER_EVENT)):
        return "it is missing, or something has taken its place"
    return probe_hook(project, _plan_installation(project), SERVER_EVENT)


def _find_other_hooks_folder(project: Project) -> str | None:
    common_dir = project.repo.common_dir
    folder = (hooks.hooks_paths(project.repo) or ["hooks"])[-1]
    is_usual = os.path.realpath(os.path.join(common_dir, folder)) == os.path.realpath(f"{common_dir}/hooks")
    return None if is_usual else folder


def _plan_installation(project: Project) -> Installation:
    return Installation(
        method="files",
        events=(SERVER_EVENT,),
        default_branch=project.default_branch,
        other_hooks="",
        common_dir=project.repo.common_dir,
    )


def _shim_path(project: Project) -> str:
    return project.state("shims", SERVER_EVENT)
