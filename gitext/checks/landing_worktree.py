"""A kept worktree that is reset to each candidate, so that checks see committed content and nothing else."""

from __future__ import annotations

import itertools
import os

from gitext import cache, files, parallel
from gitext.checks import inputs, location
from gitext.checks.copies import Copies
from gitext.checks.preparing import run_setup
from gitext.config.model import Config
from gitext.git import exact, history, worktrees
from gitext.locks import Lock
from gitext.project import Project
from gitext.text import some
from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.checks.running import Outcome
    from gitext.globs import Globs


class Prepared(Value):
    """What a landing worktree was last made ready for. It is absent while one is being changed."""

    tree: str
    recipe: str
    products: tuple[str, ...]
    """The untracked files and folders that setup left."""


def claim(project: Project, head: str) -> LandingWorktree:
    """The first landing worktree that nobody is using, made or mended if need be. Use it in a `with`."""
    locks = (project.lock(location.name_of(number)) for number in itertools.count())
    lock = next(lock for lock in locks if lock.acquire(wait=False))
    try:
        root = os.path.join(location.folder_for(project), os.path.basename(lock.path))
        if not _is_sound(project, root):
            _make(project, root, head)
        return LandingWorktree(project, root, lock)
    except BaseException:
        lock.release()
        raise


def _is_sound(project: Project, root: str) -> bool:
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


def _make(project: Project, root: str, head: str) -> None:
    project.listener.progress("Making a worktree for checks")
    location.discard(project, os.path.basename(root))
    files.delete(root)
    location.remove_orphans(os.path.dirname(root))
    # It will hold copies of files such as .env.
    os.makedirs(os.path.dirname(root), mode=0o700, exist_ok=True)
    with worktrees.registry_lock(project.repo):
        exact.add_worktree(project.repo, root, head)
    files.write_atomically(os.path.join(project.repo.at(root).git_dir, "gitext-made"), b"")


class LandingWorktree:
    def __init__(self, project: Project, root: str, lock: Lock) -> None:
        self.root = root
        self._lock = lock
        self._project = project
        self._checkout = exact.ExactCheckout(project.repo.view(project.repo.at(root).git_dir, root), project.repo)
        self._state = os.path.join(self._checkout.repo.git_dir, "gitext-prepared")

    def __enter__(self) -> LandingWorktree:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._lock.release()

    def prepare(self, tree: str, head: str, config: Config, copies: Copies) -> Outcome | None:
        """Makes it hold the tree, the `copy` files and what setup installs. The result is a setup that failed."""
        last = self._take_state()
        changed, untracked = self._reset(tree, head, last.tree if last else None)
        environments = self._clean(untracked, config, copies)
        self._warn_of_outer_packages()

        setup = config.worktree.setup
        recipe = inputs.digest(setup, config.worktree.keep, copies.digest())
        outdated = bool(changed and environments) and self._outdate_installed_copies(environments)
        if last is None or last.recipe != recipe or self._affect_setup(changed, setup):
            # pip leaves a package installed after its requirement is gone.
            for environment in environments:
                files.delete(environment)
            outdated = True
        products = last.products if last and setup else ()
        if setup and (outdated or not all(os.path.lexists(self._at(path)) for path in products)):
            if failure := self._set_up(setup):
                return failure
            products = tuple(path for path in self._checkout.untracked() if os.path.basename(path) != "__pycache__")
        cache.save(self._state, Prepared(tree=tree, recipe=recipe, products=products))
        return None

    def modified(self) -> list[str]:
        return self._checkout.modified()

    def _reset(self, tree: str, head: str, held: str | None) -> tuple[list[str], list[str]]:
        """Gives the paths in which the tree differs from the one that it held, and the untracked ones."""
        repo = self._project.repo
        changed = parallel.start(lambda: history.changed_paths(repo, held, tree) if held and held != tree else [])
        if held is None:
            self._checkout.forget()
        untracked = self._checkout.reset(tree, head, held=held)
        # Attributes decide how unchanged files are written, too.
        if any(os.path.basename(path) == ".gitattributes" for path in changed()):
            self._checkout.forget()
            untracked = self._checkout.reset(tree, head)
        return changed(), untracked

    def _at(self, path: str) -> str:
        return os.path.join(self.root, path)

    def _take_state(self) -> Prepared | None:
        last: Prepared | None = cache.load(self._state)
        files.remove(self._state)
        return last if last and self._project.repo.resolve(f"{last.tree}^{{tree}}") else None

    def _clean(self, untracked: list[str], config: Config, copies: Copies) -> list[str]:
        """Leaves only `keep` and fresh `copy` files beside the tracked ones, and lists the Python environments kept."""
        kept = self._kept_of(untracked, config)
        for path in copies.paths:
            if any(files.is_within(self._at(path), self._at(folder)) for folder in kept):
                files.delete(self._at(path))
        copies.bring_to(self.root)
        return [self._at(path) for path in kept if os.path.isfile(self._at(f"{path}/pyvenv.cfg"))]

    def _kept_of(self, untracked: list[str], config: Config) -> list[str]:
        if not untracked:
            return []
        from gitext.globs import Globs

        keep = Globs(config.worktree.keep, self._project.cache)
        return [path for path in untracked if self._sweep(path, keep)]

    def _sweep(self, path: str, keep: Globs) -> bool:
        """Deletes an untracked file or folder but for what is to be kept, and says whether any of it is left."""
        place = self._at(path)
        left = keep.matches(path)
        is_folder = os.path.isdir(place) and not os.path.islink(place)
        if is_folder and not keep.covers(path) and (left or keep.leads_into(path)):
            left = sum(self._sweep(f"{path}/{name}", keep) for name in os.listdir(place)) > 0
        if not left:
            files.delete(place)
        return left

    def _affect_setup(self, changed: list[str], setup: str | None) -> bool:
        named = inputs.read_by_setup(setup).union(self._checkout.submodules)
        return any(path in named or inputs.is_manifest(path) for path in changed)

    def _outdate_installed_copies(self, environments: list[str]) -> bool:
        """Whether the project is installed as a copy, which any change makes stale."""
        from gitext.checks import installs

        found = [install for prefix in environments for install in installs.in_environment(prefix)]
        copied = [install for install in found if not install.editable and files.is_within(install.source, self.root)]
        for install in copied:
            installs.outdate(install)
        return bool(copied)

    def _set_up(self, setup: str) -> Outcome | None:
        outcome = run_setup(self._project, self.root, setup)
        if not outcome.fault and (changed := self.modified()):
            advice = "Commit what it writes, or make it leave tracked files alone."
            return outcome.replace(fault=f"setup changed {some(changed)}. {advice}")
        return outcome if outcome.fault else None

    def _warn_of_outer_packages(self) -> None:
        folder = self.root if os.path.exists(self._at("package.json")) else os.sep
        while folder != os.sep:
            folder = os.path.dirname(folder)
            if os.path.isdir(outer := os.path.join(folder, "node_modules")):
                self._project.listener.warn(
                    f"Node can load undeclared packages from {outer} during checks. "
                    f"Remove it, or set XDG_CACHE_HOME to a folder outside {folder}"
                )
