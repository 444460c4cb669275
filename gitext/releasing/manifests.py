"""Reads and sets the version in a project's manifests and lock files, keeping the rest of each as it is."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from gitext.errors import EnvironmentFailure
from gitext.policy.versions import PATTERN

Read = Callable[[str], str | None]

_TOML = {
    "pyproject.toml": ((("project",), ("tool", "poetry")), "uv.lock"),
    "Cargo.toml": ((("package",), ("workspace", "package")), "Cargo.lock"),
}
_JSON = ("package.json", "package-lock.json", "npm-shrinkwrap.json")
_VERSION_LINE = re.compile(rf"(?i)(version\b[^\n\d]{{0,20}}|version_\S*[^\n\d]{{0,20}}|\A\s*v?)({PATTERN})")


def current(read: Read, others: Sequence[str]) -> str | None:
    tables = [table for name in _TOML if (table := _versioned_table(name, _toml(read, name)))]
    declared = tables[0]["version"] if tables else _json(read, "package.json").get("version")
    mentioned = (match[2] for name in others if (match := _VERSION_LINE.search(read(name) or "")))
    return str(declared) if declared else next(mentioned, None)


def updated(read: Read, version: str, others: Sequence[str]) -> dict[str, str]:
    """The new content of each file that holds the version."""
    files = {}
    for name, (_, lock_name) in _TOML.items():
        document = _toml(read, name)
        if table := _versioned_table(name, document):
            old, table["version"] = str(table["version"]), version
            files[name] = document.as_string()
            if lock := read(lock_name):
                files[lock_name] = _own_packages_updated(lock, old, version)
    for name in _JSON:
        if "version" in (fields := _json(read, name)):
            files[name] = _json_updated(read(name) or "", fields, version)
    for name in others:
        files[name], count = _VERSION_LINE.subn(lambda match: match[1] + version, read(name) or "", count=1)
        if not count:
            raise _unreadable(name, "it has no line with a version such as 1.2.3")
    return files


def _toml(read: Read, name: str) -> Any:
    text = read(name)
    if not text:
        return {}
    import tomlkit

    try:
        return tomlkit.parse(text)
    except ValueError as error:
        raise _unreadable(name, str(error)) from None


def _json(read: Read, name: str) -> dict[str, Any]:
    try:
        return dict(json.loads(read(name) or "{}"))
    except (ValueError, TypeError) as error:
        raise _unreadable(name, str(error)) from None


def _versioned_table(name: str, document: Any) -> Any:
    for keys in _TOML[name][0]:
        table = document
        for key in keys:
            table = table.get(key, {})
        # A crate can say `version.workspace = true`.
        if isinstance(table.get("version"), str):
            return table
    return None


def _own_packages_updated(lock: str, old: str, new: str) -> str:
    """A package of the project's own has no source, or its root for one. Left behind, it would fail `--locked`."""
    source_is_elsewhere = r'\r?\nsource = (?!\{ (?:editable|virtual) = "\." \})'
    return re.sub(rf'(?m)^version = "{re.escape(old)}"(?!{source_is_elsewhere})', f'version = "{new}"', lock)


def _json_updated(text: str, fields: dict[str, Any], version: str) -> str:
    """Changes the first places whose change gives the right data, as writing the data out would reformat it."""
    for holder in (fields, fields.get("packages", {}).get("", {})):
        if holder.get("version", version) != version:
            holder["version"] = version
            places = re.finditer(r'("version"\s*:\s*")[^"]*', text)
            edits = (text[: place.end(1)] + version + text[place.end() :] for place in places)
            text = next(edit for edit in edits if json.loads(edit) == fields)
    return text


def _unreadable(name: str, cause: str) -> EnvironmentFailure:
    return EnvironmentFailure(
        "MANIFEST_INVALID",
        f"The version in {name} cannot be set: {cause}.",
        remediation=f"Correct {name}, and land that.",
    )
