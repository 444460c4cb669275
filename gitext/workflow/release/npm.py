"""Carries a package's new version into the workspace members that depend on it, and into npm's lock files."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

from gitext.errors import Refusal
from gitext.project.globs import Globs
from gitext.workflow.release import documents, manifests, requirements
from gitext.workflow.release.documents import Keys, list_at, table_at, value_at
from gitext.workflow.release.edited_tree import EditedTree
from gitext.workflow.release.manifests import NPM, Manifest
from gitext.workflow.versions import Version

_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_RANGE = re.compile(r"(workspace:)?([^:/]*)")


def update_dependents(tree: EditedTree, released: Sequence[Manifest], new: Version) -> None:
    """Edits each member's range for a released package, and npm's lock files, to agree with the new version."""
    ranges = {path: _move_ranges(tree, path, released, new) for path in tree.find_named(NPM)}
    for path, edits in ranges.items():
        documents.set_values(tree, path, edits)
    changed = ranges | {manifest.path: {**ranges[manifest.path], ("version",): str(new)} for manifest in released}
    for path in tree.find_named("package-lock.json", "npm-shrinkwrap.json"):
        lock = tree.parse(path)
        wanted: dict[Keys, str] = {}
        for folder, entry in table_at(lock, "packages").items():
            for keys, value in changed.get(manifests.resolve_beside(path, posixpath.join(folder, NPM)), {}).items():
                wanted["packages", folder, *keys] = value
                # Version 2 of the format repeats the ranges for older npms.
                wanted["dependencies", str(value_at(entry, "name")), "requires", keys[-1]] = value
        if ("version",) in changed.get(manifests.resolve_beside(path, NPM), {}):
            wanted["version",] = str(new)
        documents.set_values(tree, path, {keys: value for keys, value in wanted.items() if value_at(lock, *keys)})


def _move_ranges(tree: EditedTree, path: str, released: Sequence[Manifest], new: Version) -> dict[Keys, str]:
    """Works out the new ranges of one manifest, and refuses if they would break another manager's lock file."""
    data = tree.parse(path)
    edits: dict[Keys, str] = {}
    for package in released:
        for table in _DEPENDENCIES:
            asked = _RANGE.fullmatch(str(value_at(data, table, package.name) or ":"))
            if not asked or not requirements.admits(asked[2], package.version, bare="="):
                continue
            if not (asked[1] or _is_linked(tree, path, package)):
                continue
            if lock := _find_other_lock(tree, path):
                if not requirements.admits(asked[2], new, bare="="):
                    raise Refusal(
                        "RELEASE_BREAKS_LOCK",
                        f"{path} asks for {package.name} {asked[0]}, and a release cannot change that in {lock}.",
                        remediation="Ask for workspace:^ there, run the package manager's install, and land that.",
                    )
                continue
            needed = requirements.move_to_version(asked[2], package.version, new, bare="=", otherwise="^")
            if needed != asked[2]:
                edits[table, package.name] = (asked[1] or "") + needed
    return edits


def _is_linked(tree: EditedTree, path: str, package: Manifest) -> bool:
    """Says whether the manifest at `path` gets the package from their common workspace, and not from a registry."""
    for root in manifests.list_ancestors(package.path)[1:]:
        data = tree.parse(root)
        if patterns := list_at(data, "workspaces", "packages") or list_at(data, "workspaces"):
            members = Globs([posixpath.join(str(pattern), NPM) for pattern in patterns])
            folder = root.removesuffix(NPM)
            is_member = [
                manifest.startswith(folder) and members.matches(manifest[len(folder) :])
                for manifest in (package.path, path)
            ]
            return is_member[0] and (is_member[1] or path == root)
    return False


def _find_other_lock(tree: EditedTree, path: str) -> str | None:
    """Finds a lock file of pnpm, Bun or Yarn 2 and later, each of which records the ranges between members."""
    for root in manifests.list_ancestors(path):
        for name, mark in (("pnpm-lock.yaml", ""), ("bun.lock", ""), ("bun.lockb", ""), ("yarn.lock", "__metadata:")):
            lock = manifests.resolve_beside(root, name)
            if (text := tree.read(lock)) and mark in text:
                return lock
    return None
