"""Finds the other repositories on this machine that `[repos]` names."""

from __future__ import annotations

import os

from gitext import files
from gitext.errors import EnvironmentFailure, GitextError
from gitext.git.repository import Repository
from gitext.project import worktree_folders
from gitext.project.config.loading import CONFIG_PATH, ConfigError
from gitext.project.project import Project
from gitext.text import shell_word
from gitext.value import Value

# `work` and the lander ask again and again, and each Repository keeps a git running. A fork cannot use its parent's.
_OPENED: dict[tuple[int, str], Repository] = {}


class SiblingMissing(EnvironmentFailure):
    """A sibling cannot be read here. `cause` is a clause that says why."""

    def __init__(self, name: str, cause: str, remediation: str) -> None:
        super().__init__(
            "SIBLING_MISSING", f"{cause[0].upper()}{cause[1:]}.", remediation=remediation, fields={"repo": name}
        )
        self.cause = cause

    def describe_as_left_out(self) -> str:
        return f"{self.message} It is left out. {self.remediation}"


class Member(Value):
    """One of the repositories that a command covers. The one that it runs in has no name."""

    name: str | None
    project: Project

    @property
    def path(self) -> str:
        return worktree_folders.find_top(self.project)

    def qualify(self, name: str) -> str:
        """Spells the name of one of its plans or worktrees as it is known from outside."""
        return f"{self.name}:{name}" if self.name else name

    def aim(self, command: str) -> str:
        """Makes a command that is meant for this repository work from anywhere."""
        is_bound_to_folder = self.name and command.startswith("git ")
        return f"cd {shell_word(self.path)} && {command}" if is_bound_to_folder else command

    def restate(self, error: GitextError) -> GitextError:
        """Returns an error that arose in this repository as it must read in another."""
        if self.name is None:
            return error
        return error.replace(message=f"In {self.name}: {error.message}", remediation=self.aim(error.remediation))


def split_name(given: str) -> tuple[str | None, str]:
    """Splits `NAME:ID`. A word without a colon is about this repository."""
    name, has_name, rest = given.partition(":")
    return (name, rest) if has_name and name and rest else (None, given)


def list_names(project: Project) -> list[str]:
    """Lists the siblings that the default branch names, so that no branch can choose what it waits for."""
    return list(project.onto(None).gate_config_or_defaults().repos)


def locate(project: Project, name: str) -> str | None:
    """Returns where a sibling should be, or None if `[repos]` lacks the name. Every worktree gets the same answer."""
    path = project.onto(None).gate_config_or_defaults().repos.get(name)
    if path is None:
        return None
    path = project.repo.setting(_name_setting(name)) or path
    return os.path.realpath(os.path.join(worktree_folders.find_top(project), os.path.expanduser(path)))


def find(project: Project, name: str) -> Project:
    """Opens a sibling as its main checkout sees it, or raises SiblingMissing."""
    path = locate(project, name)
    if path is None:
        cause = f"the config on {project.onto(None).default_branch} has no repository {name} under [repos]"
        raise SiblingMissing(name, cause, f"Add its path to [repos] in {CONFIG_PATH}, and land that.")
    repo = _open(path)
    if repo is None or _is_among_files(project, repo):
        advice = f"Clone it there, or say where yours is: git config {_name_setting(name)} PATH"
        raise SiblingMissing(name, f"the repository {name} is not at {path}", advice)
    sibling = Project(repo, project.listener)
    try:
        sibling.gate_config()
    except ConfigError:
        advice = f"cd {shell_word(path)} && git repo doctor"
        raise SiblingMissing(name, f"the config of the repository {name} is not valid", advice) from None
    return sibling


def list_members(project: Project) -> tuple[list[Member], list[SiblingMissing]]:
    """Lists this repository and each sibling once, and says why any is left out."""
    members = {identify(project): Member(name=None, project=project)}
    missing = []
    for name in list_names(project):
        try:
            sibling = find(project, name)
        except SiblingMissing as error:
            missing.append(error)
        else:
            members.setdefault(identify(sibling), Member(name=name, project=sibling))
    return list(members.values()), missing


def find_name_for(project: Project, other: Project) -> str | None:
    """Returns the name by which a repository's `[repos]` knows another. Two repositories need not agree on names."""
    opened = ((name, _open(locate(project, name) or "")) for name in list_names(project))
    return next((name for name, repo in opened if repo and os.path.realpath(repo.common_dir) == identify(other)), None)


def identify(project: Project) -> str:
    """Returns what is the same for one clone under every name and from every worktree."""
    return os.path.realpath(project.repo.common_dir)


def _name_setting(name: str) -> str:
    return f"gitext.repos.{name}.path"


def _open(path: str) -> Repository | None:
    key = (os.getpid(), path)
    known = _OPENED.get(key)
    if known and os.path.isdir(known.common_dir):
        return known
    try:
        _OPENED[key] = repo = Project(Repository.open_other(path)).from_home().repo
    except (GitextError, OSError):
        return None
    return repo


def _is_among_files(project: Project, repo: Repository) -> bool:
    """Tells whether it is a bare repository inside the checkout. One can be committed, with settings that run code."""
    top = os.path.realpath(worktree_folders.find_top(project))
    is_inside = files.is_within(repo.common_dir, top) and top != identify(project)
    return is_inside and ".git" not in os.path.relpath(repo.common_dir, top).split(os.sep)
