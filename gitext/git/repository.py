"""Finds a repository, and runs git in it from one of its worktrees or from its git directory."""

from __future__ import annotations

import os
import subprocess
import threading
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from gitext import files
from gitext.errors import EnvironmentFailure
from gitext.git import process
from gitext.git.objects import GitObject, ObjectReader
from gitext.git.process import Finished, Git, GitError
from gitext.value import Value

ANY_STATUS = range(-255, 256)
# Reading a whole tree meets each object once. A third of git's usual cache is then quicker, and far smaller.
SMALL_CACHE = ("-c", "core.deltaBaseCacheLimit=32m")
READ_TREE = (*SMALL_CACHE, "read-tree")

_LOCATION_QUESTIONS = ("--show-object-format", "--git-common-dir", "--git-dir", "--show-toplevel")
_WORKTREE_CONDITIONS = ("includeif.gitdir", "includeif.onbranch")
_READ_TOGETHER = 256
_SMALL_BYTES = 1 << 16

NO_HOOK_FILES = ("-c", "core.hooksPath=/dev/null")
# A file of this name in a worktree's admin directory says that its files are a stranger's.
UNTRUSTED_FILE = "gitext-untrusted"
# These run no hook, and must tell where the hooks really are.
_SETTINGS_READERS = ("config", "rev-parse")

# These change what a path on git's command line means.
_PATHSPEC_VARIABLES = ("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")
# These say where one repository's objects and refs are, as in a push's quarantine.
_OBJECT_VARIABLES = (
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_NAMESPACE",
)


def _find_git_dir(root: str) -> str:
    git_dir = os.path.join(root, ".git")
    if os.path.isfile(git_dir):
        return os.path.realpath(os.path.join(root, files.read_line(git_dir).removeprefix("gitdir: ")))
    return git_dir


def _parse_settings(entries: Iterable[str]) -> dict[str, list[str]]:
    settings: dict[str, list[str]] = {}
    for entry in entries:
        key, has_value, value = entry.partition("\n")
        settings.setdefault(key, []).append(value if has_value else "true")
    return settings


class OwnHook(Value):
    """The one ref that gitext's reference-transaction hook guards, and the options that switch off that hook alone."""

    guarded: str = ""
    off: tuple[str, ...] = ()
    is_a_file: bool = False


class Repository:
    """Every call names its git directory and work tree, so git never guesses them from the current folder."""

    def __init__(self, *, common_dir: str, git_dir: str, root: str | None, object_format: str) -> None:
        self.common_dir = common_dir
        self.git_dir = git_dir
        self.root = root
        self.object_format = object_format
        self.own_hook = OwnHook()
        self._settings: dict[str, list[str]] | None = None
        self._shared_settings: dict[bytes | None, dict[str, list[str]]] = {}
        self._reader: ObjectReader | None = None
        self._reader_lock = threading.Lock()

    @cached_property
    def _environment(self) -> dict[str, str]:
        dropped = (*process.LOCATION_VARIABLES, *_PATHSPEC_VARIABLES)
        kept = process.environment_without(*dropped)
        # What lands and is pushed is the real commit, whatever `git replace` or grafts show in this clone.
        return kept | {"GIT_NO_REPLACE_OBJECTS": "1", "GIT_GRAFT_FILE": ""}

    @classmethod
    def open_other(cls, top: str) -> Repository:
        """Opens the repository whose top is that folder, whichever one a hook's variables aim git at."""
        dropped = (*process.LOCATION_VARIABLES, *_OBJECT_VARIABLES)
        kept = process.environment_without(*dropped)
        other = cls.discover(top, kept | {"GIT_CEILING_DIRECTORIES": os.path.dirname(top)})
        other._environment = {name: value for name, value in other._environment.items() if name not in dropped}
        return other

    @classmethod
    def discover(cls, start: str = ".", variables: Mapping[str, str] = os.environ) -> Repository:
        """Asks git which repository the folder `start` is in."""
        answer = Git(["-C", start, "rev-parse", "--path-format=absolute", *_LOCATION_QUESTIONS], variables).finish()
        # Where there is no work tree, git answers the first three questions and then fails.
        if len(answer.lines) < 3:
            remediation = "Change into your repository, or make one with: git init"
            if "gitext/hooks.gitconfig" in answer.stderr:
                remediation = "Delete the damaged file that git names, then run: git repo doctor --fix"
            raise EnvironmentFailure(
                "NOT_A_REPOSITORY",
                "This is not a git repository that git can open.",
                details=answer.stderr.splitlines(),
                remediation=remediation,
            )
        object_format, common_dir, git_dir, *top = answer.lines
        # A push runs its hooks inside the git directory, which git then takes for the work tree.
        root = top[0] if top and top[0] != git_dir else None
        return cls(common_dir=common_dir, git_dir=git_dir, root=root, object_format=object_format)

    def at(self, root: str) -> Repository:
        """Returns the same repository, seen from the worktree at `root`."""
        if root == self.root:
            return self
        return self.view(_find_git_dir(root), root)

    def view(self, git_dir: str, root: str | None) -> Repository:
        """Returns the same repository, seen through another git directory and work tree."""
        other = Repository(common_dir=self.common_dir, git_dir=git_dir, root=root, object_format=self.object_format)
        other._shared_settings = self._shared_settings
        other._environment = self._environment
        other.own_hook = self.own_hook
        return other

    @property
    def without_own_hook(self) -> tuple[str, ...]:
        """The options that switch off gitext's own hook.

        There are none if a worktree may name a folder of other hook files, which they would switch off too.
        """
        return () if self.own_hook.is_a_file and "core.hookspath" in self.settings else self.own_hook.off

    @property
    def is_untrusted(self) -> bool:
        """Says whether this worktree holds a stranger's files, which must supply no hook and no config."""
        return self.git_dir != self.common_dir and os.path.exists(os.path.join(self.git_dir, UNTRUSTED_FILE))

    def _switch_off_untrusted_hooks(self, arguments: tuple[str, ...]) -> tuple[str, ...]:
        """A relative core.hooksPath names the worktree's own files, and even the user's hooks may run those."""
        return NO_HOOK_FILES if self.is_untrusted and arguments[0] not in _SETTINGS_READERS else ()

    @property
    def without_index(self) -> dict[str, str]:
        """The variable that makes git see an empty index, by naming a file that never exists."""
        return {"GIT_INDEX_FILE": os.path.join(self.git_dir, "gitext-no-index")}

    @property
    def null_id(self) -> str:
        return "0" * (64 if self.object_format == "sha256" else 40)

    @property
    def version(self) -> tuple[int, int]:
        return process.version()

    def start(
        self, *arguments: str, env: Mapping[str, str] | None = None, sheltered: bool = False, as_user: bool = False
    ) -> Git:
        """Starts git in this repository. `as_user` is for a command that runs the user's hooks.

        Git hands --git-dir and --work-tree on to a hook, where they aim the git commands of a test suite or a package
        manager at this repository. So they are left out wherever the folder alone leads here.
        """
        place = ["-C", self.root or self.git_dir, f"--git-dir={self.git_dir}"]
        if as_user and self.root and _find_git_dir(self.root) == self.git_dir:
            place = ["-C", self.root]
        elif self.root:
            place.append(f"--work-tree={self.root}")
        environment = {**self._environment, **env} if env else self._environment
        return Git([*place, *self._switch_off_untrusted_hooks(arguments), *arguments], environment, sheltered=sheltered)

    def start_in_foreground(self, *arguments: str, env: Mapping[str, str]) -> subprocess.Popen[bytes]:
        """Starts git in this worktree with gitext's own streams, for output that the user reads."""
        assert self.root
        place = ("-C", self.root, f"--git-dir={self.git_dir}", f"--work-tree={self.root}")
        options = self._switch_off_untrusted_hooks(arguments)
        return subprocess.Popen(["git", *place, *options, *arguments], env={**self._environment, **env})

    def run(
        self,
        *arguments: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        ok: Container[int] = (0,),
        sheltered: bool = False,
        as_user: bool = False,
    ) -> Finished:
        """Runs git, and raises GitError unless its exit status is in `ok`."""
        finished = self.start(*arguments, env=env, sheltered=sheltered, as_user=as_user).finish(stdin)
        if finished.status not in ok:
            command = next(word for word in arguments if not word.startswith("-") and "=" not in word)
            raise GitError(command, finished.stderr)
        return finished

    def diff_trees(self, *arguments: str, stdin: bytes = b"") -> Finished:
        """Runs `git diff-tree` for names and ids alone."""
        # Git would read the whole index first, for attributes that only a patch needs. Into a pipe it would also write
        # once for each commit.
        environment = self.without_index | {"GIT_FLUSH": "0"}
        return self.run("diff-tree", *arguments, stdin=stdin, env=environment)

    def find(self, name: str, *, content: bool = False) -> GitObject | None:
        return self.find_each([name], content=content)[0]

    def find_each(self, names: Iterable[str], *, content: bool = False) -> list[GitObject | None]:
        """Looks up many objects at once, which costs a third of looking them up one by one."""
        with self._reader_lock:
            # Ctrl-C ends this git too, and a clean-up may still have questions.
            if self._reader and self._reader.has_ended:
                self.close()
            self._reader = self._reader or ObjectReader(self.start)
            try:
                return self._reader.find_each(names, content=content)
            except BaseException:
                # The next caller would get the answers that are still unread, or none from a git that has died.
                self.close()
                raise

    def resolve(self, name: str) -> str | None:
        """Returns the id that a revision stands for now, or None. Any text is safe here: it is never an option."""
        try:
            found = self.find(name)
        except GitError:
            # Git dies at a missing upstream, a reflog that is too short and a path outside the repository.
            if any(mark in name for mark in ("@{", ":./", ":../")):
                return None
            raise
        return found.id if found else None

    def resolve_commit(self, typed: str) -> str | None:
        """Returns the commit that a user's revision leads to. A search such as `:/text` would swallow a suffix."""
        found = self.resolve(typed)
        return found and self.resolve(f"{found}^{{commit}}")

    def tree_of(self, commit: str) -> str:
        tree = self.resolve(f"{commit}^{{tree}}")
        if tree is None:
            raise GitError("cat-file", f"the commit {commit} is missing from this repository")
        return tree

    def read_file(self, revision: str, path: str) -> bytes | None:
        found = self.find(f"{revision}:{path}", content=True)
        return found.content if found and found.kind == "blob" else None

    def read_up_to(self, name: str, most_bytes: int) -> bytes | None:
        """Returns an object's content. One that is missing or larger gives None, and is never loaded."""
        return next(self.read_each_up_to([name], most_bytes))

    def read_each_up_to(self, names: Sequence[str], most_bytes: int) -> Iterator[bytes | None]:
        """Does `read_up_to` for many objects. Only small ones are read together, which bounds the memory."""
        for start in range(0, len(names), _READ_TOGETHER):
            listed = [
                facts if facts and facts.size <= most_bytes else None
                for facts in self.find_each(names[start : start + _READ_TOGETHER])
            ]
            small = [facts.id for facts in listed if facts and facts.size <= _SMALL_BYTES]
            read = dict(zip(small, self.find_each(small, content=True), strict=True))
            for facts in listed:
                found = facts and (read.get(facts.id) or self.find(facts.id, content=True))
                yield found.content if found else None

    def is_link(self, revision: str, path: str) -> bool:
        """Tells whether the path is committed as a symbolic link, which `read_file` does not follow."""
        folder, _, name = path.rpartition("/")
        tree = self.find(f"{revision}:{folder}", content=True)
        return tree is not None and tree.kind == "tree" and b"120000 %s\0" % os.fsencode(name) in tree.content

    @property
    def settings(self) -> dict[str, list[str]]:
        """Git's config, read once. Section and key names are in lower case."""
        return self._settings or self._read_settings()

    def _read_settings(self) -> dict[str, list[str]]:
        # Worktrees have the same settings unless they differ in this file, or in what a condition includes.
        own = files.read_bytes(os.path.join(self.git_dir, "config.worktree"))
        settings = self._shared_settings.get(own)
        if settings is None:
            settings = _parse_settings(self.run("config", "--list", "-z").fields)
            if not any(key.startswith(_WORKTREE_CONDITIONS) for key in settings):
                self._shared_settings[own] = settings
        self._settings = settings
        return settings

    def setting(self, key: str, default: str = "") -> str:
        return self.settings.get(key, [default])[-1]

    def is_enabled(self, key: str, default: bool = False) -> bool:
        return self.setting(key, str(default)).lower() not in ("false", "no", "off", "0", "")

    def forget_settings(self) -> None:
        self._settings = None
        self._shared_settings.clear()

    def close(self) -> None:
        """Ends the look-up process. Views that are made in a loop need this."""
        if self._reader:
            self._reader.close()
            self._reader = None
