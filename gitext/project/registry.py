"""Knows which worktrees gitext manages. The mark of one is a label in its admin directory."""

from __future__ import annotations

import contextlib
import os
import time

from gitext import files
from gitext.errors import Refusal, UsageError
from gitext.git import worktrees
from gitext.git.repository import UNTRUSTED_FILE
from gitext.git.worktrees import Checkout
from gitext.locks import Lock
from gitext.project import state_files, worktree_folders
from gitext.project.project import Project
from gitext.text import shell_word, some
from gitext.value import Value

USUAL_PREFIX = "wt/"
LABEL_FILE = "gitext.json"
UPDATE_FILE = "gitext-update.json"
REFERENCES_FOLDER = "gitext-references"


class Label(Value):
    """What gitext knows of a worktree that it manages."""

    name: str
    owner: str
    created: float
    base: str
    """The commit that it started from, or that the last update put it on."""
    default_tip: str | None
    """Where the default branch was then. What `base` has beyond that was brought in on purpose."""
    parent: str | None = None
    """The branch of the worktree that it was stacked on."""
    forks: tuple[str, ...] = ()
    """The tips that an update has begun to put it on. One that ends makes its tip the `base`."""
    plan: str | None = None
    phase: int | None = None
    """The one phase or slice of the plan that it is for."""
    onto: str | None = None
    """The branch that it lands on, unless that is the default branch. `default_tip` is then that branch's."""
    branch: str | None = None
    """The branch that it was made on. Adopted worktrees, and those of earlier versions, have none noted."""
    taken_at: str | None = None
    """The tip of that branch, if it existed before the worktree. gitext never deletes such a branch."""
    keep_tip: str | None = None
    """The tip that `finish --keep` was asked to land, until the worktree has been moved on."""
    kept: float | None = None
    """When `finish --keep` last ran for it."""
    untrusted: int | None = None
    """The number of the fork's pull request that it holds, until a person trusts that."""
    pull_request: int | None = None
    """The number of the pull request that it was added for, if its branch is not that request's own."""

    @property
    def first_branch(self) -> str:
        return self.branch or USUAL_PREFIX + self.name

    def is_kept_at(self, tip: str) -> bool:
        """Says whether `finish --keep` has put the worktree on `tip`, so that it has no commits of its own."""
        return self.kept is not None and tip == self.base

    def has_taken(self, branch: str | None) -> bool:
        """Says whether the branch is one that existed before the worktree."""
        return self.taken_at is not None and branch == self.branch


class Worktree(Value):
    """A managed worktree: its label, and the checkout as git knows it."""

    label: Label
    checkout: Checkout
    is_displaced: bool = False
    """Whether git's links name another place, as after the repository was moved or copied, or in a container."""

    @property
    def name(self) -> str:
        return self.label.name

    @property
    def path(self) -> str:
        return self.checkout.path


def lock(project: Project, name: str) -> Lock:
    """Returns the lock that is held while the worktree of that name is made, removed or restored."""
    check_name(name)
    return project.lock(f"worktree/{as_file_name(name)}")


def as_file_name(name: str) -> str:
    """Returns the name of a worktree or a branch as one file's name. Neither can hold a `~`."""
    return name.replace("/", "~")


def list_parents(name: str) -> list[str]:
    """Lists what a name with slashes is inside of: `a/b` and `a` for `a/b/c`."""
    parent = name.rpartition("/")[0]
    return [parent, *list_parents(parent)] if parent else []


def branch_prefix(project: Project) -> str:
    return project.gate_config_or_defaults().worktree.branch_prefix


def list_prefixes(project: Project) -> list[str]:
    """Lists what the branches of worktrees may start with. Some may date from before the prefix was changed."""
    return list(dict.fromkeys([branch_prefix(project), USUAL_PREFIX]))


def strip_prefix(project: Project, branch: str) -> str | None:
    """Returns the worktree's name that a branch's prefix points to, or None. An empty prefix points to nothing."""
    prefixes = (prefix for prefix in list_prefixes(project) if prefix and branch.startswith(prefix))
    return next((branch.removeprefix(prefix) for prefix in prefixes), None)


def find_by_branch(project: Project, branch: str) -> Worktree | None:
    return next((worktree for worktree in list_managed(project) if worktree.checkout.branch == branch), None)


def check_name(name: str) -> None:
    """Refuses a name that cannot serve both as a folder and as part of a branch's name."""
    forbidden = any(character in "\\ ~^:?*[" or not character.isprintable() for character in name)
    misshapen = any(not part or part.startswith(".") or part.endswith((".", ".lock")) for part in name.split("/"))
    if forbidden or misshapen or ".." in name or "@{" in name or len(os.fsencode(name)) > 100:
        raise UsageError(
            "INVALID_NAME",
            f"{name!r} cannot name a worktree, as it must serve as a folder and as part of a branch's name.",
            remediation="Use up to 100 letters, digits, -, _ and /, as in: git repo worktree add fix-login",
        )


def new_label(project: Project, name: str, base: str, owner: str | None = None) -> Label:
    owner = owner or project.agent or project.actor
    tip = project.default_tip()
    return Label(name=name, owner=owner, created=time.time(), base=base, default_tip=tip, onto=project.target)


def view_for(project: Project, label: Label | None) -> Project:
    """Returns the project as a worktree sees it: with the branch that it lands on as the default branch."""
    return project.onto(label.onto if label else None)


def view_from_here(project: Project) -> Project:
    """Returns the project as the current checkout sees it."""
    return view_for(project, label_of(project.repo.git_dir))


def write_label(git_dir: str, label: Label) -> None:
    """Saves the label, and keeps in step the file by which git's callers know an untrusted worktree."""
    if label.untrusted:
        files.write_atomically(os.path.join(git_dir, UNTRUSTED_FILE), b"")
    state_files.save(os.path.join(git_dir, LABEL_FILE), label)
    if not label.untrusted:
        files.remove(os.path.join(git_dir, UNTRUSTED_FILE))


def label_of(git_dir: str) -> Label | None:
    return state_files.load(os.path.join(git_dir, LABEL_FILE), Label)


def list_managed(project: Project) -> list[Worktree]:
    """Lists the worktrees that have a label."""
    labelled = ((label_of(checkout.git_dir), checkout) for checkout in worktrees.checkouts(project.repo))
    return list(filter(None, (_locate(project, label, checkout) for label, checkout in labelled if label)))


def find(project: Project, name: str) -> Worktree | None:
    # Git names an admin directory after the worktree's folder, which spares reading all the others.
    likely = worktrees.linked_checkout(project.repo, os.path.basename(name))
    label = label_of(likely.git_dir) if likely else None
    if likely and label and label.name == name:
        return _locate(project, label, likely)
    return next((worktree for worktree in list_managed(project) if worktree.name == name), None)


def require(project: Project, name: str) -> Worktree:
    """Finds the worktree, and refuses a name that none has."""
    worktree = find(project, name)
    if worktree is None:
        raise unknown_name_error(project, name)
    return worktree


def may_be_path(given: str) -> bool:
    return "/" in given or given in (os.curdir, os.pardir)


def resolve_name(project: Project, given: str) -> str:
    """Returns the name of the worktree that a user means by a name, a branch or a path, tried in that order.

    It refuses the path of something else that is named like a worktree, such as another clone's.
    """
    if not may_be_path(given):
        return given
    path, managed = os.path.realpath(given), list_managed(project)
    meant = (
        *(worktree for worktree in managed if worktree.name == given),
        *(worktree for worktree in managed if worktree.checkout.branch == given),
        *(worktree for worktree in managed if worktree.path == path),
    )
    if meant:
        return meant[0].name
    if not (given.startswith(("/", ".")) or given.endswith("/") or f"{worktree_folders.USUAL}/" in given):
        return strip_prefix(project, given) or given
    folders = map(os.path.realpath, worktree_folders.list_known(project))
    names = (path.removeprefix(f"{folder}/") for folder in folders if path.startswith(f"{folder}/"))
    name = min(names, key=len, default=os.path.basename(path))
    namesake = next((worktree for worktree in managed if worktree.name == name), None)
    if namesake and given != f"{name}/" and os.path.exists(path) and os.path.realpath(namesake.path) != path:
        raise Refusal(
            "WORKTREE_UNKNOWN",
            f"{path} is not this clone's worktree {name}, which is in {namesake.path}.",
            remediation="git repo worktree list",
            fields={"name": name, "path": path},
        )
    return name


def remove_empty_parents(path: str, name: str) -> None:
    """Removes the folders that only the slashes in a departed worktree's name had made. Hold the registry lock."""
    if path.endswith(f"/{name}"):
        with contextlib.suppress(OSError):
            for parent in list_parents(name):
                os.rmdir(path.removesuffix(name) + parent)


def holds_worktrees(path: str) -> bool:
    """Says whether the path is a folder that was made for worktrees whose names hold slashes."""
    return not os.path.lexists(f"{path}/.git") and any(".git" in names for _, _, names in os.walk(path))


def find_enclosing(path: str, name: str) -> str | None:
    """Finds a worktree, or a file, that stands where the slashes in the name call for a plain folder."""
    places = (path.removesuffix(name) + parent for parent in list_parents(name))
    in_the_way = (
        place for place in places if os.path.lexists(f"{place}/.git") or os.path.islink(place) or os.path.isfile(place)
    )
    return next(in_the_way, None)


def unknown_name_error(project: Project, name: str) -> Refusal:
    """Makes the refusal for a name that no managed worktree has."""
    names = [worktree.name for worktree in list_managed(project)]
    by_hand = [
        checkout.path
        for checkout in worktrees.checkouts(project.repo)
        if checkout.path.endswith(f"/{name}") and not checkout.is_main and label_of(checkout.git_dir) is None
    ]
    return Refusal(
        "WORKTREE_UNKNOWN",
        f"gitext manages no worktree named {name}." + (f" It has {some(names)}." if names else ""),
        remediation=f"git repo worktree adopt {shell_word(by_hand[0])}" if by_hand else "git repo worktree list",
        fields={"name": name},
    )


def _locate(project: Project, label: Label, checkout: Checkout) -> Worktree | None:
    """Finds a worktree whose links name another place, and changes nothing: they may be right outside a container."""
    from gitext.git import linked_worktrees

    if linked_worktrees.is_connected(project.repo, checkout):
        return Worktree(label=label, checkout=checkout)

    def is_meant(candidate: Checkout) -> bool:
        target = project.repo.at(candidate.path).git_dir
        is_namesake = candidate.exists and target.endswith(f"/worktrees/{os.path.basename(checkout.git_dir)}")
        return is_namesake and not linked_worktrees.is_foreign(project.repo, candidate.path)

    folders = map(os.path.realpath, worktree_folders.list_known(project))
    candidates = [checkout.replace(path=os.path.join(folder, label.name)) for folder in folders]
    if moved := next(filter(is_meant, candidates), None):
        return Worktree(label=label, checkout=moved, is_displaced=True)
    if not checkout.exists:
        return Worktree(label=label, checkout=checkout)
    if is_meant(checkout) and not os.path.exists(project.repo.at(checkout.path).git_dir):
        return Worktree(label=label, checkout=checkout, is_displaced=True)
    # The folder belongs to the repository that this one is a copy of.
    return None if os.path.lexists(candidates[0].path) else Worktree(label=label, checkout=candidates[0])


def is_out_of_sight(project: Project, worktree: Worktree) -> bool:
    """Says whether the worktree's folder is missing from a place that a container or an unmounted disk may hide."""
    if worktree.checkout.exists:
        return False
    parent = os.path.dirname(worktree.path)
    usual, *others = worktree_folders.list_known(project)
    if any(files.is_within(parent, os.path.realpath(folder)) and os.path.isdir(folder) for folder in others):
        return False
    if os.path.islink(usual):
        return parent != os.path.realpath(usual) or not os.path.isdir(parent)
    return not files.is_within(parent, os.path.dirname(usual))


def connect(project: Project, path: str, git_dir: str) -> None:
    """Makes git's links name the places where the worktree and its admin directory are now."""
    from gitext.git import linked_worktrees

    top = worktree_folders.find_top(project)
    linked_worktrees.connect(path, git_dir, relative=files.is_within(path, top) and files.is_within(git_dir, top))
