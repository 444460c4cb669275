"""Installs and removes the pre-receive hook of a bare repository that others push to."""

from __future__ import annotations

import os

from gitext import files
from gitext.errors import EnvironmentFailure, UsageError
from gitext.git import hooks
from gitext.project.project import Project
from gitext.setup import hook_files, shims
from gitext.setup.hook_probe import probe
from gitext.setup.shims import SERVER_EVENT
from gitext.setup.stamp import Installation
from gitext.text import shell_word


def is_installed(project: Project) -> bool:
    return os.path.exists(_shim(project)) or hook_files.is_placed(project.repo.common_dir, SERVER_EVENT)


def install(project: Project, *, dry_run: bool = False) -> None:
    """The hook is always a file: git over SSH or HTTP may be older than the git that runs this."""
    repo = project.repo
    if repo.root or not repo.is_enabled("core.bare"):
        raise UsageError(
            "NOT_BARE",
            "--server is for a bare repository that others push to, and this one has a work tree.",
            remediation="Run it in the bare repository on the server. For this clone: git repo init",
        )
    if other := _other_hooks_folder(project):
        raise EnvironmentFailure(
            "HOOKS_ELSEWHERE",
            f"core.hooksPath sends git to {other}, so it would not run a hook in this repository.",
            remediation=f"If this repository can do without those: git -C {shell_word(repo.common_dir)} config "
            "core.hooksPath hooks",
        )
    if not dry_run:
        with project.lock("install"):
            shims.write_if_changed(_shim(project), shims.render(SERVER_EVENT, _installation(project)))
            hook_files.place_server_hook(repo.common_dir, wanted=True)


def remove(project: Project) -> None:
    """Hold the "install" lock."""
    hook_files.place_server_hook(project.repo.common_dir, wanted=False)
    files.remove(_shim(project))


def fault(project: Project) -> str | None:
    """Why the hook would not judge a push, or None if it would."""
    if other := _other_hooks_folder(project):
        return f"core.hooksPath sends git to {other}"
    if not (os.path.exists(_shim(project)) and hook_files.is_placed(project.repo.common_dir, SERVER_EVENT)):
        return "it is missing, or something has taken its place"
    return probe(project, _installation(project), SERVER_EVENT)


def _other_hooks_folder(project: Project) -> str | None:
    common_dir = project.repo.common_dir
    folder = (hooks.hooks_paths(project.repo) or ["hooks"])[-1]
    is_usual = os.path.realpath(os.path.join(common_dir, folder)) == os.path.realpath(f"{common_dir}/hooks")
    return None if is_usual else folder


def _installation(project: Project) -> Installation:
    return Installation(
        method="files",
        events=(SERVER_EVENT,),
        default_branch=project.default_branch,
        other_hooks="",
        common_dir=project.repo.common_dir,
    )


def _shim(project: Project) -> str:
    return project.state("shims", SERVER_EVENT)
