"""Deletes from the folders that a landing worktree keeps between runs whatever could change a verdict."""

from __future__ import annotations

import glob
import os
from collections.abc import Sequence
from functools import cached_property

from gitext import files
from gitext.checks import cargo_target, editable_installs, setup_inputs
from gitext.git import trees
from gitext.git.diffs import Change
from gitext.project.config.model import WorktreeConfig
from gitext.project.globs import Globs
from gitext.project.project import Project


class KeptFolders:
    """The untracked folders that `keep` preserves in one landing worktree."""

    def __init__(self, project: Project, root: str, tree: str, config: WorktreeConfig, paths: Sequence[str]) -> None:
        """`paths` are the files and folders that `keep` matches, in a worktree that holds the tree."""
        self._project = project
        self._root = root
        self._tree = tree
        self._config = config
        self._places = [os.path.join(root, path) for path in paths]
        self._environments = [place for place in self._places if os.path.isfile(f"{place}/pyvenv.cfg")]
        self._node_modules = [place for place in self._places if os.path.basename(place) == "node_modules"]

    def prune_builds(self, changed: Sequence[Change] | None) -> None:
        """Deletes outdated output from `target` folders. `changed` is None if the tree that built it is unknown."""
        for place in self._places:
            folder, name = os.path.split(place)
            if name != "target":
                continue
            if os.path.isfile(f"{folder}/Cargo.toml") and os.path.isdir(place) and not os.path.islink(place):
                only_rust_edited = changed is not None and all(map(_is_rust_edit, changed))
                cargo_target.prune(place, self._find_tracked("Cargo.toml"), only_rust_edited=only_rust_edited)
            elif self._config.keep == WorktreeConfig.keep:
                # Maven and sbt use that name too, and leave the classes of deleted sources there.
                files.delete(place)

    def delete_installs(self) -> None:
        """Deletes the virtual environments and node_modules.

        No package manager can be trusted to undo what it did: pip leaves packages, and Yarn leaves patches.
        """
        self.outdate_local_packages()
        for place in (*self._environments, *self._node_modules):
            files.delete(place)

    def outdate_local_packages(self) -> None:
        """Makes the next install build the project's own Python packages again."""
        for install in self._local_packages:
            editable_installs.outdate(install)

    def packages(self) -> dict[str, tuple[str, ...]]:
        """Returns the names in each folder that holds installed packages."""
        sites = (glob.glob(f"{glob.escape(prefix)}/lib/python*/site-packages") for prefix in self._environments)
        folders = [*(site for found in sites for site in found), *filter(os.path.isdir, self._node_modules)]
        return {folder: tuple(sorted(set(os.listdir(folder)) - {"__pycache__"})) for folder in folders}

    def restore_packages(self, installed: dict[str, tuple[str, ...]]) -> bool:
        """Deletes the caches that checks left in node_modules. False means that a check changed the packages."""
        for folder in filter(os.path.isdir, self._node_modules):
            for name in set(os.listdir(folder)).difference(installed.get(folder, ())):
                if name.startswith(".") and folder in installed:
                    files.delete(f"{folder}/{name}")
        found = self.packages()
        return all(found[folder] == names for folder, names in installed.items() if folder in found)

    def are_built_from(self, changed: Sequence[str]) -> bool:
        """Tells whether installing may have copied or compiled one of these files, which are not manifests."""
        if any(not install.editable or editable_installs.holds_code(install) for install in self._local_packages):
            return True
        if self._local_packages and any(map(setup_inputs.is_native_source, changed)):
            return True
        return self._setup_reads(changed)

    def _setup_reads(self, changed: Sequence[str]) -> bool:
        setup, declared = self._config.setup, self._config.setup_paths
        if not setup:
            return False
        if declared is not None:
            return any(map(Globs(declared, self._project.cache).matches, changed))
        if not setup_inputs.only_installs(setup):
            return True
        return bool(self._node_modules) and setup_inputs.node_install_reads_source(self._find_tracked("package.json"))

    @cached_property
    def _local_packages(self) -> list[editable_installs.Install]:
        found = [install for prefix in self._environments for install in editable_installs.in_environment(prefix)]
        return [install for install in found if files.is_within(install.source, self._root)]

    def _find_tracked(self, name: str) -> list[str]:
        paths = trees.list_tree(self._project.repo, self._tree)
        return [os.path.join(self._root, path) for path in paths if os.path.basename(path) == name]


def _is_rust_edit(change: Change) -> bool:
    return change.path.endswith(".rs") and change.old.mode == change.new.mode
