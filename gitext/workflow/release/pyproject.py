"""Finds where a Python project keeps a dynamic version, and carries a new version through a uv workspace."""

from __future__ import annotations

import re
from collections.abc import Sequence

from gitext.workflow import versions
from gitext.workflow.release import documents, manifests, requirements
from gitext.workflow.release.documents import Keys, list_at, table_at, value_at
from gitext.workflow.release.edited_tree import EditedTree
from gitext.workflow.release.manifests import CARGO, PYTHON, Manifest
from gitext.workflow.versions import Version

_FROM_TAGS = r"(?i)[-_](scm|vcs)\b|version(eer|ingit)|(dynamic|git)[-_]versioning"
_REQUIREMENT = r"\s*(?P<name>[\w.-]+)\s*(?:\[[^]]*\])?[\s(]*(?P<range>[<>=~!][^;)]*?)[\s)]*(?:;.*)?"
_IN_REPOSITORY = r'(?m)^(source = \{ (editable|virtual|directory) = |type = "directory")'


def find_version_files(tree: EditedTree) -> list[str] | None:
    """Lists the files that the root project's dynamic version is read from. Returns None if it cannot tell."""
    data = tree.parse(PYTHON)
    if "version" not in list_at(data, "project", "dynamic") or manifests.read(tree, PYTHON):
        return []
    tool, build = table_at(data, "tool"), str(data.get("build-system"))
    hatch, pdm = table_at(tool, "hatch", "version"), table_at(tool, "pdm", "version")
    setuptools = table_at(tool, "setuptools", "dynamic", "version")
    if pdm.get("source") == "scm" or hatch.get("source") == "vcs":
        return []
    if named := hatch.get("path") or pdm.get("path") or setuptools.get("file"):
        return [manifests.resolve_beside(PYTHON, str(path)) for path in (named if isinstance(named, list) else [named])]
    if "attr" in setuptools:
        return _find_module_file(tree, str(setuptools["attr"]).rpartition(".")[0])
    if re.search(_FROM_TAGS, build) or "setuptools_scm" in tool:
        return []
    if "flit" in build:
        module = value_at(tool, "flit", "module", "name") or value_at(data, "project", "name")
        return _find_module_file(tree, str(module).replace("-", "_"))
    if "maturin" in build:
        return [manifests.resolve_beside(PYTHON, str(value_at(tool, "maturin", "manifest-path") or CARGO))]
    return None


def _find_module_file(tree: EditedTree, module: str) -> list[str] | None:
    stem = module.replace(".", "/")
    paths = (f"{top}{stem}{ending}" for top in ("", "src/", "lib/") for ending in (".py", "/__init__.py"))
    return next(([path] for path in paths if re.search(versions.PATTERN, tree.read(path))), None)


def update_dependents(tree: EditedTree, released: Sequence[Manifest], new: Version) -> None:
    """Edits each requirement on a released member, and the lock files of uv and Poetry, to agree with `new`."""
    old = {_normalize_name(manifest.name): manifest.version for manifest in released}
    for path in tree.find_named(PYTHON):
        sources = (table_at(tree.parse(upper), "tool", "uv", "sources") for upper in manifests.list_ancestors(path))
        local = {
            _normalize_name(name)
            for table in sources
            for name, source in table.items()
            if value_at(source, "workspace") or value_at(source, "path")
        }
        documents.set_values(tree, path, _move_ranges(tree, path, {name: old[name] for name in local & set(old)}, new))
    for path in tree.find_named("uv.lock", "poetry.lock"):
        entries = re.split(r"(?m)^(?=\[\[package\]\])", tree.read(path))
        tree.write(path, "".join(_update_lock_entry(entry, old, new) for entry in entries))


def _move_ranges(tree: EditedTree, path: str, old: dict[str, Version], new: Version) -> dict[Keys, str]:
    data = tree.parse(path)
    lists: list[Keys] = [("project", "dependencies"), ("tool", "uv", "dev-dependencies")]
    for table in (("project", "optional-dependencies"), ("dependency-groups",)):
        lists += [(*table, group) for group in table_at(data, *table)]
    edits: dict[Keys, str] = {}
    for keys in lists:
        for index, line in enumerate(list_at(data, *keys)):
            asked = re.fullmatch(_REQUIREMENT, str(line))
            if asked and (before := old.get(_normalize_name(asked["name"]))):
                needed = requirements.move_to_version(asked["range"], before, new, bare="==", otherwise=">=")
                if needed != asked["range"]:
                    edits[*keys, index] = line[: asked.start("range")] + needed + line[asked.end("range") :]
    return edits


def _update_lock_entry(entry: str, old: dict[str, Version], new: Version) -> str:
    found = re.search(r'(?m)^name = "(.*)"\r?\nversion = "(.*)"', entry)
    if not (found and _normalize_name(found[1]) in old and re.search(_IN_REPOSITORY, entry)):
        return entry
    if versions.parse(found[2]) == new:
        return entry
    return entry[: found.start(2)] + str(new) + entry[found.end(2) :]


def _normalize_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
