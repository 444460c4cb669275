"""A kept worktree that is reset to each candidate, so that checks see committed content and nothing else."""

from __future__ import annotations

import glob
import itertools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from gitext import files
from gitext.checks import conditions, inputs, location
from gitext.checks.copies import Copies
from gitext.checks.kept_folders import KeptFolders
from gitext.checks.processes import Outcome, RunControl
from gitext.checks.worktree_setup import run_setup
from gitext.git import clean_checkout, diffs, worktrees
from gitext.git.diffs import Change
from gitext.locks import Lock
from gitext.project import state_files
from gitext.project.config.model import Config
from gitext.project.globs import Globs
from gitext.project.project import Project
from gitext.text import printable, some
from gitext.value import Value

_SHOWN_CHANGES = 10


class Prepared(Value):
    """What a landing worktree was last made ready for. It is absent while one is being changed."""

    tree: str
    recipe: str
    products: tuple[str, ...]
    """The untracked files and folders that setup left."""
    packages: dict[str, tuple[str, ...]]
    """The names that setup left in each kept folder of packages."""


def claim(project: Project, head: str) -> LandingWorktree:
    """Locks the first landing worktree that nobody is using, and makes or mends it if need be. Use it in a `with`."""
    locks = (project.lock(location.name_of(project, number)) for number in itertools.count())
    lock = next(lock for lock in locks if lock.acquire(wait=False))
    try:
        root = os.path.join(location.folder_for(project), os.path.basename(lock.path))
        if not _is_sound(project, root):
            _create_worktree(project, root, head)
        return LandingWorktree(project, root, lock)
    except BaseException:
        lock.release()
        raise


def _is_sound(project: Project, root: str) -> bool:
    """Tells whether `root` is a wholly made worktree of this repository, with no merge or rebase in progress."""
    if not os.path.isfile(os.path.join(root, ".git")):
        return False
    repo = project.repo.view(project.repo.at(root).git_dir, root)
    link = os.path.join(repo.git_dir, files.read_line(os.path.join(repo.git_dir, "gitdir")))
    try:
        return (
            os.path.dirname(repo.git_dir) == os.path.realpath(os.path.join(repo.common_dir, "worktrees"))
            and os.path.realpath(link) == os.path.join(root, ".git")
            and all(os.path.exists(os.path.join(repo.git_dir, name)) for name in ("HEAD", "gitext-made"))
            and not worktrees.operation_in_progress(repo)
        )
    finally:
        repo.close()


def _create_worktree(project: Project, root: str, head: str) -> None:
    project.listener.progress("Making a worktree for checks")
    location.discard(project, os.path.basename(root))
    files.delete(root)
    location.remove_orphans(os.path.dirname(root))
    # It will hold copies of files such as .env.
    os.makedirs(os.path.dirname(root), mode=0o700, exist_ok=True)
    with project.registry_lock():
        clean_checkout.add_worktree(project.repo, root, head)
    files.write_atomically(os.path.join(project.repo.at(root).git_dir, "gitext-made"), b"")


class LandingWorktree:
    """A landing worktree, which this process has to itself until the `with` block ends."""

    def __init__(self, project: Project, root: str, lock: Lock) -> None:
        self.root = root
        self._lock = lock
        self._project = project
        self._checkout = clean_checkout.CleanCheckout(
            project.repo.view(project.repo.at(root).git_dir, root), project.repo
        )
        self._state = os.path.join(self._checkout.repo.git_dir, "gitext-prepared")

    def __enter__(self) -> LandingWorktree:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._lock.release()

    def prepare(
        self,
        tree: str,
        head: str,
        config: Config,
        copies: Copies,
        *,
        afresh: bool = False,
        is_retest: bool = False,
        control: RunControl | None = None,
    ) -> Outcome | None:
        """Makes the worktree hold the tree, the `copy` files and what setup installs.

        Returns the outcome of a setup that failed, or None. With `afresh`, nothing is kept from earlier runs.
        A retest can yield no pass, so it may keep the bytecode of unchanged files, and an unchanged tree's .egg-info.
        """
        last = self._take_state()
        changed, untracked = self._reset(tree, head, last.tree if last else None)
        if is_retest and last:
            untracked = self._spare_bytecode(untracked, [change.path for change in changed])
        if is_retest and last and not changed:
            # Without the folder that setuptools leaves, each repeat of a failing test would wait for setup.
            untracked = [path for path in untracked if not (path in last.products and path.endswith(".egg-info"))]
        kept = self._clean(untracked, tree, config, copies, afresh)
        self._warn_of_outer_packages()

        setup = config.worktree.setup
        recipe = inputs.digest(config.worktree, copies.digest(), conditions.digest(self._project, config))
        if afresh or (last and last.recipe != recipe):
            last = None
        if kept:
            kept.prune_builds(changed if last else None)
        if last and self._is_still_set_up(last, changed, kept, setup):
            state_files.save(self._state, last.replace(tree=tree))
            return None
        if kept and not last:
            kept.delete_installs()
        prepared = Prepared(tree=tree, recipe=recipe, products=(), packages={})
        if setup:
            if failure := self._set_up(setup, config, control):
                return failure
            products = tuple(path for path in self._checkout.untracked() if os.path.basename(path) != "__pycache__")
            kept = self._open_kept_folders(self._find_kept(products, config, sweep=False), tree, config)
            prepared = prepared.replace(products=products, packages=kept.packages() if kept else {})
        state_files.save(self._state, prepared)
        return None

    def _is_still_set_up(
        self, last: Prepared, changed: list[Change], kept: KeptFolders | None, setup: str | None
    ) -> bool:
        """Tells whether the last setup still serves. If not, deletes what running it again would not put right."""
        paths = [change.path for change in changed]
        missing = [path for path in last.products if not os.path.lexists(self._locate(path))]
        if not kept:
            return not missing and not self._changes_affect_setup(paths, setup)
        if self._changes_affect_setup(paths, setup) or not kept.restore_packages(last.packages):
            kept.delete_installs()
            return False
        if paths and kept.are_built_from(paths):
            # A build overwrites what it made before, but leaves what it made from a file that is gone.
            if all(os.path.lexists(self._locate(path)) for path in paths):
                kept.outdate_local_packages()
            else:
                kept.delete_installs()
            return False
        # A build can write a version file or an extension module among the sources, and uv would not repeat it.
        if not all(path.endswith(".egg-info") for path in missing):
            kept.outdate_local_packages()
        return not missing

    def modified(self) -> list[str]:
        """Returns the tracked files that have changed since `prepare`."""
        return self._checkout.modified()

    def _reset(self, tree: str, head: str, held: str | None) -> tuple[list[Change], list[str]]:
        """Checks out the tree. Returns how it differs from the tree `held` before, and the untracked paths."""
        repo = self._project.repo
        with ThreadPoolExecutor(1) as pool:
            comparison = pool.submit(lambda: diffs.between(repo, held, tree) if held and held != tree else [])
            if held is None:
                self._checkout.forget()
            untracked = self._checkout.reset(tree, head, held=held)
        changed = comparison.result()
        # Attributes decide how unchanged files are written, too.
        if any(os.path.basename(change.path) == ".gitattributes" for change in changed):
            self._checkout.forget()
            untracked = self._checkout.reset(tree, head)
        return changed, untracked

    def _spare_bytecode(self, untracked: list[str], changed: list[str]) -> list[str]:
        """Deletes the bytecode of the changed files, and returns the untracked paths other than bytecode.

        Python compares sizes and whole seconds, so it would accept the old bytecode after an edit of the same length.
        """
        if any(path in self._checkout.submodules for path in changed):
            return untracked
        for folder, name in (os.path.split(self._locate(path)) for path in changed):
            for compiled in glob.glob(f"{glob.escape(folder)}/__pycache__/{glob.escape(os.path.splitext(name)[0])}.*"):
                files.delete(compiled)
        return [path for path in untracked if os.path.basename(path) != "__pycache__"]

    def _locate(self, path: str) -> str:
        return os.path.join(self.root, path)

    def _take_state(self) -> Prepared | None:
        """Reads and deletes the note of the last preparation, so that a crash from here on leaves none to trust."""
        last = state_files.load(self._state, Prepared)
        files.remove(self._state)
        return last if last and self._project.repo.resolve(f"{last.tree}^{{tree}}") else None

    def _clean(
        self, untracked: list[str], tree: str, config: Config, copies: Copies, afresh: bool
    ) -> KeptFolders | None:
        """Leaves only `keep` and fresh `copy` files beside the tracked ones."""
        kept = self._find_kept(untracked, config, sweep=True)
        if afresh and (folders := self._open_kept_folders(kept, tree, config)):
            folders.outdate_local_packages()
            kept = []
            for path in untracked:
                files.delete(self._locate(path))
        for path in copies.paths:
            if any(files.is_within(self._locate(path), self._locate(folder)) for folder in kept):
                files.delete(self._locate(path))
        copies.bring_to(self.root)
        return self._open_kept_folders(kept, tree, config)

    def _open_kept_folders(self, kept: list[str], tree: str, config: Config) -> KeptFolders | None:
        if not kept:
            return None

        return KeptFolders(self._project, self.root, tree, config.worktree, kept)

    def _find_kept(self, untracked: Sequence[str], config: Config, *, sweep: bool) -> list[str]:
        """Lists what `keep` matches among untracked files and folders. With `sweep` it deletes the rest."""
        if not untracked:
            return []

        keep = Globs(config.worktree.keep, self._project.cache)
        return [kept for path in untracked for kept in self._find_kept_in(path, keep, sweep)]

    def _find_kept_in(self, path: str, keep: Globs, sweep: bool) -> list[str]:
        place = self._locate(path)
        found = [path] if keep.matches(path) else []
        is_folder = os.path.isdir(place) and not os.path.islink(place)
        if is_folder and not keep.covers(path) and (found or keep.leads_into(path)):
            inside = [kept for name in os.listdir(place) for kept in self._find_kept_in(f"{path}/{name}", keep, sweep)]
            found = found if found and inside else inside
        if sweep and not found:
            files.delete(place)
        return found

    def _changes_affect_setup(self, changed: list[str], setup: str | None) -> bool:
        named = inputs.read_by_setup(setup).union(self._checkout.submodules)
        return any(path in named or inputs.is_manifest(path) for path in changed)

    def _set_up(self, setup: str, config: Config, control: RunControl | None) -> Outcome | None:
        """Runs setup, and returns its outcome if it failed or changed tracked files."""
        outcome = run_setup(self._project, self.root, setup, config.pass_env, control)
        if not outcome.fault and (changed := self.modified()):
            advice = (
                "It must leave tracked files alone. Run it in your worktree and commit what it writes, "
                "or use a command that keeps the lock file, such as `npm ci` or `uv sync --frozen`."
            )
            tail = [*outcome.tail.splitlines(), *(f"modified: {printable(path)}" for path in changed[:_SHOWN_CHANGES])]
            return outcome.replace(fault=f"setup changed {some(changed)}. {advice}", tail="\n".join(tail))
        return outcome if outcome.fault else None

    def _warn_of_outer_packages(self) -> None:
        """Warns of each node_modules above the worktree, as Node looks for packages in every parent folder."""
        folder = self.root if os.path.exists(self._locate("package.json")) else os.sep
        while folder != os.sep:
            folder = os.path.dirname(folder)
            if os.path.isdir(outer := os.path.join(folder, "node_modules")):
                self._project.listener.warn(
                    f"Node can load undeclared packages from {outer} during checks. "
                    f"Remove it, or set XDG_CACHE_HOME to a folder outside {folder}"
                )
