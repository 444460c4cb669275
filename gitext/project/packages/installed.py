"""Reads the packages of a checkout or a commit, and holds each against its lock."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable

from gitext import files
from gitext.git import trees
from gitext.git.repository import Repository
from gitext.project.cache import Cache
from gitext.project.config.loading import PACKAGES_PATH
from gitext.project.packages import contents, manifests
from gitext.project.packages.contents import Contents, PackageInvalid
from gitext.project.packages.manifests import MANIFEST, Manifest, PackageLock
from gitext.text import shell_word
from gitext.value import Value

LOCK_ENDING = ".json"


class Package(Value):
    """An installed package. One that is refused has a `fault` and no manifest."""

    name: str
    lock: PackageLock | None = None
    manifest: Manifest | None = None
    fault: str = ""

    @property
    def refusal(self) -> str:
        return f"The package {self.name} is refused. {self.fault}"

    @property
    def repair(self) -> str:
        return f"git repo install {'--update' if self.lock else '--remove'} {shell_word(self.name)}"


def on_disk(root: str, cache: Cache) -> list[Package]:
    """Lists the packages in the checkout at `root`."""
    folder = os.path.join(root, PACKAGES_PATH)
    if not os.path.isdir(folder):
        return []
    entries = (name + "/" * os.path.isdir(f"{folder}/{name}") for name in files.names_in(folder))
    return _verify_packages(
        entries,
        lambda path: files.read_bytes(f"{folder}/{path}"),
        lambda name: contents.in_folder(f"{folder}/{name}"),
        cache,
    )


def in_tree(repo: Repository, tree: str, cache: Cache) -> list[Package]:
    """Lists the packages of a commit, given the id of the tree that holds them all."""

    def read() -> list[Package]:
        return _verify_packages(
            trees.list_tree(repo, tree),
            lambda path: repo.read_file(tree, path),
            lambda name: contents.in_tree(repo, f"{tree}:{name}"),
            cache,
        )

    return cache.remember("packages", tree.encode(), read)


def manifest_of(found: Contents, cache: Cache) -> Manifest:
    if MANIFEST not in found:
        raise PackageInvalid(f"There is no {MANIFEST} in the package's folder.")
    return manifests.from_yaml(Manifest, found[MANIFEST].content, MANIFEST, cache)


def _verify_packages(
    paths: Iterable[str], read_file: Callable[[str], bytes | None], read_folder: Callable[[str], Contents], cache: Cache
) -> list[Package]:
    """Reads each package that the paths name, and holds its files against its lock."""

    def verify(name: str) -> Package:
        lock = None
        try:
            locked = read_file(name + LOCK_ENDING)
            if locked is None:
                raise PackageInvalid(f"Its lock, {PACKAGES_PATH}/{name}{LOCK_ENDING}, is missing.")
            lock = manifests.lock_from(locked, f"{PACKAGES_PATH}/{name}{LOCK_ENDING}", cache)
            found = read_folder(name)
            if contents.digest(found) != lock.digest:
                raise PackageInvalid(f"The files in {PACKAGES_PATH}/{name} are not those that were installed.")
            manifest = manifest_of(found, cache)
            if manifest.name != name:
                raise PackageInvalid(f"Its {MANIFEST} names it {manifest.name}.")
        except (PackageInvalid, OSError) as error:
            return Package(name=name, lock=lock, fault=str(error))
        return Package(name=name, lock=lock, manifest=manifest)

    ours = (path for path in paths if not path.startswith(".") and ("/" in path or path.endswith(LOCK_ENDING)))
    return [verify(name) for name in sorted({path.partition("/")[0].removesuffix(LOCK_ENDING) for path in ours})]
