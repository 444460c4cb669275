"""Takes out of a kept `target` folder whatever Cargo would leave there from another tree.

Compiled dependencies and rustc's incremental data stay, as Cargo and rustc judge those by content.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from gitext import files

# Cargo links the programs and libraries beside these from `deps` again at each build.
_REUSABLE = (".fingerprint", "deps", "build", "incremental")


def prune(target: str, manifests: Iterable[str], *, only_rust_edited: bool) -> None:
    """Deletes the outdated builds of the project's own packages, whose Cargo.toml files are `manifests`.

    Cargo notices an edit to a source file. It misses a new file that a macro would find, and it never empties the
    output folder of a build script.
    """
    own = set(_read_package_names(manifests))
    for profile in _sweep_to_profiles(target, depth=2):
        scripted = {_parse_package_name(name) for name in files.names_in(f"{profile}/build")}
        outdated = own & scripted if only_rust_edited else own
        for folder in (f"{profile}/.fingerprint", f"{profile}/build"):
            for name in files.names_in(folder):
                if name in outdated or _parse_package_name(name) in outdated:
                    files.delete(f"{folder}/{name}")


def _sweep_to_profiles(folder: str, depth: int) -> list[str]:
    """Finds `debug` or `TRIPLE/debug` and their kin, and deletes all else on the way."""
    is_profile = os.path.isdir(f"{folder}/.fingerprint")
    found = [folder] if is_profile else []
    for entry in list(os.scandir(folder)):
        if entry.name == ".rustc_info.json" or (is_profile and entry.name in _REUSABLE):
            continue
        searched = depth and not is_profile and entry.is_dir(follow_symlinks=False)
        below = _sweep_to_profiles(entry.path, depth - 1) if searched else []
        if not below:
            files.delete(entry.path)
        found += below
    return found


def _parse_package_name(unit: str) -> str:
    """Returns the package of a unit's folder, which is named PACKAGE-HASH."""
    return unit.rpartition("-")[0]


def _read_package_names(manifests: Iterable[str]) -> Iterator[str]:
    import tomllib

    for path in manifests:
        try:
            yield str(tomllib.loads(files.read_loosely(path))["package"]["name"])
        except (tomllib.TOMLDecodeError, KeyError, TypeError):
            # It only lists a workspace's members, or Cargo builds nothing from it.
            continue
