"""Looks up, for the rules about tool calls, where a path is and what holds there."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property

from gitext import files
from gitext.agents.tool_rules import Place, Role, Zone
from gitext.errors import GitextError
from gitext.git import refs, worktrees
from gitext.git.repository import ANY_STATUS
from gitext.project import registry, worktree_folders
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.text import folded


class Places:
    """Answers what the rules and the shell reader ask.

    Each tool call waits for it, so it imports only what it needs.
    """

    def __init__(self, project: Project, role: Role | None = None) -> None:
        self._project = project
        self.role = role

    @cached_property
    def _config(self) -> Config:
        return self._project.gate_config_or_defaults()

    @cached_property
    def _main_root(self) -> str | None:
        root = worktrees.main_root(self._project.repo)
        return root and self._spell_as_on_disk(os.path.realpath(root))

    @cached_property
    def _common_dir(self) -> str:
        return self._spell_as_on_disk(os.path.realpath(self._project.repo.common_dir))

    @cached_property
    def _worktree_folders(self) -> list[str]:
        folders = worktree_folders.list_known(self._project)
        return [self._spell_as_on_disk(os.path.realpath(folder)) for folder in folders]

    @cached_property
    def _ignores_case(self) -> bool:
        return files.ignores_case_at(os.path.join(self._project.repo.common_dir, "objects"))

    def _spell_as_on_disk(self, path: str) -> str:
        return files.as_on_disk(path) if self._ignores_case else path

    @property
    def main_is_shared(self) -> bool:
        return self._config.workflow != "main"

    @property
    def default_branch(self) -> str:
        return self._project.default_branch

    @property
    def may_approve(self) -> bool:
        from gitext.plans.approvals import delegations

        return self._config.plans.away and delegations.current(self._project) is not None

    def place(self, path: str, *, follow: bool = True) -> Place:
        """Tells where in the repository the path is. Without `follow`, a final symbolic link stands for itself."""
        folder, name = os.path.split(path)
        keeps_link = not follow and name not in ("", ".", "..")
        path = os.path.join(os.path.realpath(folder), name) if keeps_link else os.path.realpath(path)
        path, common_dir, main_root = self._spell_as_on_disk(path), self._common_dir, self._main_root
        if root := self._find_linked_root(path, common_dir):
            return Place(zone="worktree", root=root, relative=path[len(root) + 1 :])
        for folder in self._worktree_folders:
            if files.is_within(path, folder) and (place := self._place_among_worktrees(path, folder)):
                return place
        tops: dict[Zone, str | None] = {"git-directory": common_dir, "main-checkout": main_root}
        for zone, top in tops.items():
            if top and files.is_within(path, top):
                return Place(zone=zone, root=top, relative=path[len(top) + 1 :])
        held = (main_root or common_dir, *self._worktree_folders)
        return Place(zone="above" if any(files.is_within(folder, path) for folder in held) else "elsewhere")

    def _place_among_worktrees(self, path: str, folder: str) -> Place | None:
        if path in (folder, f"{folder}/*") or registry.holds_worktrees(path.removesuffix("/*")):
            return Place(zone="above")
        if not files.is_within(folder, self._main_root or self._common_dir):
            # It may be another clone's worktree.
            return None
        # One that the same line is about to make.
        name, _, relative = path[len(folder) + 1 :].partition("/")
        return Place(zone="worktree", root=f"{folder}/{name}", relative=relative)

    def _find_linked_root(self, path: str, common_dir: str) -> str | None:
        while path != os.sep:
            git_dir = os.path.isfile(f"{path}/.git") and self._project.repo.at(path).git_dir
            if git_dir and self._spell_as_on_disk(os.path.dirname(git_dir)) == f"{common_dir}/worktrees":
                return path
            path = os.path.dirname(path)
        return None

    def exists(self, path: str) -> bool:
        return os.path.lexists(path)

    def is_ignored(self, place: Place) -> bool:
        from gitext.git.work_tree_files import is_ignored

        return is_ignored(self._project.repo.at(place.root), place.relative)

    def is_tracked(self, place: Place) -> bool:
        repo = self._project.repo.at(place.root) if place.zone in ("main-checkout", "worktree") else None
        return repo is not None and repo.find(f":0:{place.relative}") is not None

    def list_differing(self, folder: str, comparison: Sequence[str], paths: Sequence[str]) -> list[str]:
        """Lists those of the paths that a `git diff` or `git show` in that folder would print."""
        root = self.top_level(folder)
        names = [os.path.relpath(path, root) for path in paths if root and files.is_within(path, root)]
        if not (root and names):
            return []
        listing = ("--name-only", "--format=", "-z", "--", *(f":(literal){name}" for name in names))
        differing = self._project.repo.at(root).run(*comparison, *listing, ok=ANY_STATUS).fields
        return [os.path.join(root, name) for name in names if name in differing]

    def find_excluding_plan(self, place: Place) -> str | None:
        if place.zone != "worktree" or not place.relative or "*" in place.relative:
            return None
        label = registry.label_of(self._project.repo.at(place.root).git_dir)
        if label is None or label.plan is None:
            return None
        from gitext.plans import revisions
        from gitext.plans.approvals.gate import path_limits
        from gitext.plans.catalog import Catalog
        from gitext.plans.shared_files import SharedFiles

        try:
            plan = revisions.load(self._project, label.plan)
        except revisions.PlanUnreadable:
            return None
        is_folder = os.path.isdir(os.path.join(place.root, place.relative))
        limits = path_limits(self._project, Catalog(self._project), plan, label.phase)
        fits = all(
            globs.may_match_below(place.relative) if is_folder else globs.matches(place.relative) for globs in limits
        )
        shared = SharedFiles(self._config.plans.shared, self._project.cache)
        return None if fits or shared.matches(f"{place.relative}/*" if is_folder else place.relative) else label.plan

    def is_protected(self, branch: str) -> bool:
        from gitext.project.globs import Globs

        repo, patterns = self._project.repo, self._config.push.protected
        if refs.ignore_case(repo):
            branch, patterns = folded(branch), tuple(map(folded, patterns))
        return refs.is_same(repo, branch, self.default_branch) or Globs(patterns, self._project.cache).matches(branch)

    def find_branch(self, folder: str | None) -> str | None:
        root = folder and self.place(folder).root
        return refs.current_branch(self._project.repo.at(root)) if root else None

    def alias(self, name: str) -> str | None:
        return self._project.repo.setting(f"alias.{name.lower()}") or None

    def locate_checkout(self, name: str) -> str | None:
        from gitext.project import named_checkouts

        try:
            return named_checkouts.find(self._project, name).path
        except GitextError:
            return None

    def list_worktrees(self) -> list[str]:
        return [worktree.path for worktree in registry.list_managed(self._project)]

    def top_level(self, folder: str) -> str | None:
        return self.place(folder).root or None
