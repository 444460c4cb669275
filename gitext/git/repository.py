"""A repository, seen from one of its worktrees or from its git directory."""

from __future__ import annotations

import _thread
import os

from gitext import files
from gitext.errors import EnvironmentFailure
from gitext.git import process
from gitext.git.objects import GitObject, ObjectReader
from gitext.git.process import Finished, Git, GitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Mapping

ANY_STATUS = range(-255, 256)

# These change what a path on git's command line means.
_PATHSPEC_VARIABLES = ("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")


def _git_dir_at(root: str) -> str:
    git_dir = os.path.join(root, ".git")
    if os.path.isfile(git_dir):
        return os.path.realpath(os.path.join(root, files.read_line(git_dir).removeprefix("gitdir: ")))
    return git_dir


class Repository:
    """Every call names its git directory and work tree, so git never guesses them from the current folder."""

    def __init__(self, *, common_dir: str, git_dir: str, root: str | None, object_format: str) -> None:
        self.common_dir = common_dir
        self.git_dir = git_dir
        self.root = root
        self.object_format = object_format
        self._settings: dict[str, list[str]] | None = None
        self._reader: ObjectReader | None = None
        self._turn = _thread.allocate_lock()
        self._version: tuple[int, int] | None = None
        dropped = (*process.LOCATION_VARIABLES, *_PATHSPEC_VARIABLES)
        self._environment = {name: value for name, value in os.environ.items() if name not in dropped}
        # What lands and is pushed is the real commit, whatever `git replace` shows in this clone.
        self._environment["GIT_NO_REPLACE_OBJECTS"] = "1"

    @classmethod
    def discover(cls, start: str = ".") -> Repository:
        questions = ["--show-object-format", "--git-common-dir", "--git-dir", "--show-toplevel"]
        answer = Git(["-C", start, "rev-parse", "--path-format=absolute", *questions], os.environ).finish()
        # Where there is no work tree, git answers the first three questions and then fails.
        if len(answer.lines) < 3:
            raise EnvironmentFailure(
                "NOT_A_REPOSITORY",
                "This is not a git repository that git can open.",
                details=answer.stderr.splitlines(),
                remediation="Change into your repository, or make one with: git init",
            )
        object_format, common_dir, git_dir, *top = answer.lines
        # A push runs its hooks inside the git directory, which git then takes for the work tree.
        root = top[0] if top and top[0] != git_dir else None
        return cls(common_dir=common_dir, git_dir=git_dir, root=root, object_format=object_format)

    def at(self, root: str) -> Repository:
        """The same repository, seen from the worktree at `root`."""
        if root == self.root:
            return self
        return self.view(_git_dir_at(root), root)

    def view(self, git_dir: str, root: str | None) -> Repository:
        other = Repository(common_dir=self.common_dir, git_dir=git_dir, root=root, object_format=self.object_format)
        other._version = self._version
        # With this extension each worktree has settings of its own.
        if self._settings and "extensions.worktreeconfig" not in self._settings:
            other._settings = self._settings
        return other

    @property
    def null_id(self) -> str:
        return "0" * (64 if self.object_format == "sha256" else 40)

    @property
    def version(self) -> tuple[int, int]:
        self._version = self._version or process.version()
        return self._version

    def start(
        self, *arguments: str, env: Mapping[str, str] | None = None, sheltered: bool = False, as_user: bool = False
    ) -> Git:
        """`as_user` is for a command that runs the user's hooks.

        Git hands --git-dir and --work-tree on to a hook, where they aim the git commands of a test suite or a package
        manager at this repository. So they are left out wherever the folder alone leads here.
        """
        place = ["-C", self.root or self.git_dir, f"--git-dir={self.git_dir}"]
        if as_user and self.root and _git_dir_at(self.root) == self.git_dir:
            place = ["-C", self.root]
        elif self.root:
            place.append(f"--work-tree={self.root}")
        environment = {**self._environment, **env} if env else self._environment
        return Git([*place, *arguments], environment, sheltered=sheltered)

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

    def find(self, name: str, *, content: bool = False) -> GitObject | None:
        with self._turn:
            self._reader = self._reader or ObjectReader(self.start)
            return self._reader.find(name, content=content)

    def resolve(self, name: str) -> str | None:
        """The id that a revision stands for at this moment, or None. Any text is safe here: it is never an option."""
        found = self.find(name)
        return found.id if found else None

    def tree_of(self, commit: str) -> str:
        tree = self.resolve(f"{commit}^{{tree}}")
        if tree is None:
            raise GitError("cat-file", f"the commit {commit} is missing from this repository")
        return tree

    def read_file(self, revision: str, path: str) -> bytes | None:
        found = self.find(f"{revision}:{path}", content=True)
        return found.content if found and found.kind == "blob" else None

    def read_up_to(self, name: str, most_bytes: int) -> bytes | None:
        """An object's content. One that is missing or larger gives None, and is never loaded."""
        facts = self.find(name)
        found = self.find(facts.id, content=True) if facts and facts.size <= most_bytes else None
        return found.content if found else None

    def is_link(self, revision: str, path: str) -> bool:
        """Whether the path is committed as a symbolic link, which `read_file` does not follow."""
        folder, _, name = path.rpartition("/")
        tree = self.find(f"{revision}:{folder}", content=True)
        return tree is not None and tree.kind == "tree" and b"120000 %s\0" % os.fsencode(name) in tree.content

    @property
    def settings(self) -> dict[str, list[str]]:
        """Git's config, read once. Section and key names are in lower case."""
        if self._settings is None:
            settings: dict[str, list[str]] = {}
            for entry in self.run("config", "--list", "-z").fields:
                key, has_value, value = entry.partition("\n")
                settings.setdefault(key, []).append(value if has_value else "true")
            self._settings = settings
        return self._settings

    def setting(self, key: str, default: str = "") -> str:
        return self.settings.get(key, [default])[-1]

    def is_enabled(self, key: str, default: bool = False) -> bool:
        return self.setting(key, str(default)).lower() not in ("false", "no", "off", "0", "")

    def forget_settings(self) -> None:
        self._settings = None

    def close(self) -> None:
        """Ends the look-up process. Views that are made in a loop need this."""
        if self._reader:
            self._reader.close()
            self._reader = None
