"""Carries a package's new version into the workspace members that depend on it, and into npm's lock files."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

from gitext.errors import Refusal
from gitext.project.globs import Globs
from gitext.workflow.release import documents, manifests, requirements
from gitext.workflow.release.documents import Keys, table_at, value_at
from gitext.workflow.release.manifests import NPM, Manifest
from gitext.workflow.release.tree import Tree
from gitext.workflow.release.versions import Version

_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_RANGE = re.compile(r"(workspace:)?([^:/]*)")


def follow(tree: Tree, released: Sequence[Manifest], new: Version) -> None:
    ranges = {path: _moved_ranges(tree, path, released, new) for path in tree.named(NPM)}
    for path, edits in ranges.items():
        documents.set_values(tree, path, edits)
    changed = ranges | {manifest.path: {**ranges[manifest.path], ("version",): str(new)} for manifest in released}
    for path in tree.named("package-lock.json", "npm-shrinkwrap.json"):
        lock = tree.data(path)
        wanted: dict[Keys, str] = {}
        for folder, entry in table_at(lock, "packages").items():
            for keys, value in changed.get(manifests.beside(path, posixpath.join(folder, NPM)), {}).items():
                wanted["packages", folder, *keys] = value
                # Version 2 of the format repeats the ranges for older npms.
                wanted["dependencies", str(value_at(entry, "name")), "requires", keys[-1]] = value
        if ("version",) in changed.get(manifests.beside(path, NPM), {}):
            wanted["version",] = str(new)
        documents.set_values(tree, path, {keys: value for keys, value in wanted.items() if value_at(lock, *keys)})


def _moved_ranges(tree: Tree, path: str, released: Sequence[Manifest], new: Version) -> dict[Keys, str]:
    data = tree.data(path)
    edits: dict[Keys, str] = {}
    for package in released:
        for table in _DEPENDENCIES:
            asked = _RANGE.fullmatch(str(value_at(data, table, package.name) or ":"))
            if not asked or not requirements.admits(asked[2], package.version, bare="="):
                continue
            if not (asked[1] or _is_linked(tree, path, package)):
                continue
            if lock := _other_lock(tree, path):
                if not requirements.admits(asked[2], new, bare="="):
                    raise Refusal(
                        "RELEASE_BREAKS_LOCK",
                        f"{path} asks for {package.name} {asked[0]}, and a release cannot change that in {lock}.",
                        remediation="Ask for workspace:^ there, run the package manager's install, and land that.",
                    )
                continue
            needed = requirements.moved(asked[2], package.version, new, bare="=", otherwise="^")
            if needed != asked[2]:
                edits[table, package.name] = (asked[1] or "") + needed
    return edits


def _is_linked(tree: Tree, path: str, package: Manifest) -> bool:
    """Says whether the manifest at `path` gets the package from their common workspace, and not from a registry."""
    for root in manifests.above(package.path)[1:]:
        listed = tree.data(root).get("workspaces")
        if patterns := value_at(listed, "packages") or listed:
            members = Globs([posixpath.join(str(pattern), NPM) for pattern in patterns])
            folder = root.removesuffix(NPM)
            is_member = [
                each.startswith(folder) and members.matches(each[len(folder) :]) for each in (package.path, path)
            ]
            return is_member[0] and (is_member[1] or path == root)
    return False


def _other_lock(tree: Tree, path: str) -> str | None:
    """Finds a lock file of pnpm, Bun or Yarn 2 and later, each of which records the ranges between members."""
    for root in manifests.above(path):
        for name, mark in (("pnpm-lock.yaml", ""), ("bun.lock", ""), ("bun.lockb", ""), ("yarn.lock", "__metadata:")):
            lock = manifests.beside(root, name)
            if (text := tree.read(lock)) and mark in text:
                return lock
    return None
