"""Installs, updates and removes the packages of this checkout."""

from __future__ import annotations

import json
import os
import re
import shutil
import tempfile

from gitext import files
from gitext.errors import Refusal, UsageError
from gitext.git import remotes
from gitext.project.config.loading import PACKAGES_PATH
from gitext.project.config.model import Config
from gitext.project.packages import config_entries, contents, installed
from gitext.project.packages.contents import Contents, PackageInvalid
from gitext.project.packages.installed import LOCK_ENDING, Package
from gitext.project.packages.manifests import PackageLock
from gitext.project.project import Project
from gitext.text import shell_word, some
from gitext.value import Value, as_data

# A script that git has given CRLF line ends does not start.
_ATTRIBUTES = b"* -text -filter -ident -working-tree-encoding\n"


class Installation(Value):
    name: str
    lock: PackageLock
    changed: bool
    commands: list[str]
    checks: list[str]
    triggers: list[str]


def install(
    project: Project, source: str, ref: str | None, subdir: str, *, dry_run: bool, expected: str = ""
) -> Installation:
    """Installs the package from a folder or git URL. On an update, `expected` is the name that it must have."""
    found, lock = _obtain_contents(project.checkout_root(), source, ref, subdir)
    manifest = installed.manifest_of(found, project.cache)
    name = manifest.name
    lock = lock.replace(checks={check: config.stages for check, config in manifest.checks.items()})
    with project.lock("packages"):
        old = _find_package(project, expected or name)
        if old and (
            old.name != name or (old.lock and (old.lock.source, old.lock.subdir) != (lock.source, lock.subdir))
        ):
            raise Refusal(
                "PACKAGE_EXISTS",
                f"{name} was not installed: it would replace {old.name}, which has another source or name.",
                remediation=f"git repo install --remove {shell_word(old.name)}",
            )
        new = Package(name=name, lock=lock, manifest=manifest)
        if new != old and not dry_run:
            _write_package(project, new, found, old)
    added = config_entries.with_packages(Config(), [new])
    if any(trigger.on == "command" for trigger in added.triggers.values()):
        project.listener.warn(
            f"{name} has a trigger on agents' commands. For hosts to report them: git repo agents sync"
        )
    return Installation(
        name=name,
        lock=lock,
        changed=new != old,
        commands=list(added.commands),
        checks=list(added.checks),
        triggers=list(added.triggers),
    )


def update(project: Project, name: str, ref: str | None, *, dry_run: bool) -> Installation:
    """Installs a package again from the source in its lock."""
    package = _require_package(project, name)
    if package.lock is None:
        raise Refusal("PACKAGE_INVALID", package.refusal, remediation=package.repair)
    lock = package.lock
    source = os.path.join(project.checkout_root(), lock.source) if lock.source.startswith("./") else lock.source
    return install(project, source, ref or lock.ref, lock.subdir, dry_run=dry_run, expected=package.name)


def remove(project: Project, name: str, *, dry_run: bool) -> None:
    with project.lock("packages"):
        package = _require_package(project, name)
        if not dry_run:
            _delete_files(project, package)
            folder, lock = _locate_packages(project), package.name + LOCK_ENDING
            # The lock goes last, because a rerun finds the package by it.
            if set(os.listdir(folder)) <= {lock, ".gitattributes"}:
                files.remove(f"{folder}/.gitattributes")
            files.delete(f"{folder}/{lock}")
            if not os.listdir(folder):
                os.rmdir(folder)


def _obtain_contents(root: str, source: str, ref: str | None, subdir: str) -> tuple[Contents, PackageLock]:
    """Returns a package's files, and a lock that says where they came from."""
    if os.path.isabs(subdir) or ".." in subdir.split("/"):
        raise PackageInvalid(f"--subdir {subdir} leaves the source's folder.")
    subdir = os.path.normpath(subdir) if subdir.strip("./") else ""
    if os.path.isdir(source):
        source = os.path.realpath(source)
        recorded = f"./{os.path.relpath(source, root)}" if files.is_within(source, root) else source
    elif ":" in source:
        # The lock is committed, so it must hold no password or token.
        recorded = re.sub(r"^(https?://)[^/]*@", r"\1", source, flags=re.IGNORECASE)
    else:
        raise UsageError("USAGE", f"{source} is neither a folder nor a git URL.", remediation="git repo install -h")
    if os.path.isdir(source) and ref is None:
        found, commit = _read_folder(source, subdir), None
    else:
        ref = ref or "HEAD"
        found, commit = _download(source, ref, subdir)
    return found, PackageLock(source=recorded, ref=ref, subdir=subdir, commit=commit, digest=contents.digest(found))


def _read_folder(source: str, subdir: str) -> Contents:
    folder = os.path.normpath(os.path.join(source, subdir))
    if os.path.realpath(folder) != folder:
        raise PackageInvalid(f"--subdir {subdir} goes through a symbolic link.")
    return contents.in_folder(folder)


def _download(url: str, ref: str, subdir: str) -> tuple[Contents, str | None]:
    if not re.fullmatch(r"\w[^\s:*?^~\\\[]*", ref):
        raise UsageError("USAGE", f"{ref} is not a branch, tag or full commit id.", remediation="git repo install -h")
    with tempfile.TemporaryDirectory() as folder:
        repo = remotes.download_commit(url, ref, folder)
        try:
            commit = repo.resolve(remotes.FETCHED)
            return contents.in_tree(repo, f"{commit}:{subdir}"), commit
        finally:
            repo.close()


def _locate_packages(project: Project) -> str:
    folder = os.path.join(os.path.realpath(project.checkout_root()), PACKAGES_PATH)
    if os.path.realpath(folder) != folder:
        raise PackageInvalid(f"{PACKAGES_PATH} is behind a symbolic link.")
    return folder


def _find_package(project: Project, name: str) -> Package | None:
    """Finds an installed package in any letter case, as names that differ in case alone are one folder on macOS."""
    packages = installed.on_disk(project.checkout_root(), project.cache)
    return next((package for package in packages if package.name.lower() == name.lower()), None)


def _require_package(project: Project, name: str) -> Package:
    if package := _find_package(project, name):
        return package
    names = [package.name for package in installed.on_disk(project.checkout_root(), project.cache)]
    remediation = f"Name one of those that are installed: {some(names, 20)}" if names else "git repo install -h"
    raise UsageError("PACKAGE_UNKNOWN", f"No package is named {name}.", remediation=remediation)


def _write_package(project: Project, package: Package, found: Contents, old: Package | None) -> None:
    """Writes the lock, then the files. After a crash the package is refused, and a rerun finishes the job."""
    folder = _locate_packages(project)
    files.remove_drafts(f"{folder}/.gitattributes", f"{folder}/{package.name}{LOCK_ENDING}")
    files.write_atomically(f"{folder}/.gitattributes", _ATTRIBUTES)
    lock = json.dumps(as_data(package.lock), indent=2) + "\n"
    files.write_atomically(f"{folder}/{package.name}{LOCK_ENDING}", lock.encode())
    if old:
        _delete_files(project, old)
    for path, file in found.items():
        files.write_atomically(f"{folder}/{package.name}/{path}", file.content, 0o777 if file.is_executable else 0o666)


def _delete_files(project: Project, package: Package) -> None:
    """Deletes a package's folder, or moves it aside if the user has modified it."""
    folder = os.path.join(_locate_packages(project), package.name)
    if package.fault and os.path.lexists(folder):
        os.makedirs(project.state("modified-packages"), exist_ok=True)
        kept = shutil.move(folder, tempfile.mkdtemp(dir=project.state("modified-packages")))
        project.listener.warn(f"{package.name} had been modified. Those files are kept in {kept}")
    files.delete(folder)
