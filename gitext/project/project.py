"""A repository as gitext sees it: its default branch, its config, its local state and who is acting."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping

from gitext import files
from gitext.errors import UsageError
from gitext.git import preferences, refs, worktrees
from gitext.git.repository import Repository
from gitext.locks import Lock
from gitext.project.cache import Cache
from gitext.project.config.loading import CONFIG_PATH, PACKAGES_PATH, ConfigError, load
from gitext.project.config.model import Config

# Variables that coding-agent hosts set for the commands that they run.
AGENT_VARIABLES = {
    # Not CLAUDECODE, which its editor extensions also set in a person's terminal. Only the second reaches MCP servers.
    "CLAUDE_CODE_CHILD_SESSION": "claude-code",
    "CLAUDE_CODE_SESSION_ID": "claude-code",
    "CODEX_THREAD_ID": "codex",
    "CODEX_SANDBOX": "codex",
    "CODEX_SANDBOX_NETWORK_DISABLED": "codex",
    "GEMINI_CLI": "gemini",
    "COPILOT_CLI": "copilot",
    "CURSOR_AGENT": "cursor",
    "OPENCODE": "opencode",
    "PI_CODING_AGENT": "pi",
}

# The lander needs these, so a command that is stopped while it holds one would delay everyone.
_LOCKS_FOR_LANDING = ("landing", "worktrees", "plans")

_TARGETS = "targets"
LOCAL_CONFIG_COPY = "last-local-config.toml"


class Listener:
    """Hears what a feature has to say while it works. The edges print it; this one ignores it."""

    def progress(self, text: str) -> None:
        """Hears what is going on right now."""

    def warn(self, text: str) -> None:
        """Hears something that the user should know, although the command goes on."""

    def report(self, text: str) -> None:
        """Hears the result of something that ran alongside the command."""


class Project:
    """Gives every feature the repository, its config, its cache and a listener to report to.

    `onto` gives a view for work that lands on another branch. In it, that branch plays the default branch's part:
    `default_branch`, `default_tip`, `upstream_tip` and `gate_config` all speak of it.
    """

    def __init__(self, repo: Repository, listener: Listener | None = None) -> None:
        self.repo = repo
        self.listener = listener or Listener()
        self.cache = Cache(self.state("cache"))
        self.variables: Mapping[str, str] = os.environ
        """The environment of whoever asked for the checks that run."""
        self.target: str | None = None
        """The branch that this view lands on, unless that is the default branch."""
        self._default_branch: str | None = None
        self._known_as_ignored: bytes | None = None
        preferences.follow_sharing(repo)

    def from_home(self) -> Project:
        """Returns the project as the main checkout sees it, for work that may remove the current worktree."""
        home = worktrees.home(self.repo)
        return self if home is self.repo else self._copy(home)

    def for_caller(self, variables: Mapping[str, str]) -> Project:
        """Returns a copy that runs checks and writes records as the process with these variables would."""
        other = self._copy(self.repo)
        other.variables = variables
        return other

    def onto(self, branch: str | None) -> Project:
        """Returns the view that lands on `branch`. None, or the default branch's name, gives the project itself."""
        target = None if branch is None or refs.is_same(self.repo, branch, self._real_default_branch) else branch
        if target == self.target:
            return self
        other = self._copy(self.repo)
        other.target = target
        return other

    def list_views(self) -> list[Project]:
        """Lists the project itself, and a view for each other branch that has been named as a target."""
        names = (name.replace("%2F", "/").replace("%25", "%") for name in files.names_in(self.state(_TARGETS)))
        return [self.onto(None), *(view for name in names if (view := self.onto(name)).target)]

    def _copy(self, repo: Repository) -> Project:
        other = Project(repo, self.listener)
        other.variables, other.target, other._default_branch = self.variables, self.target, self._default_branch
        other._known_as_ignored = self._known_as_ignored
        return other

    def state(self, *parts: str) -> str:
        """Returns a path in the folder that holds this clone's queue, caches, logs and trash."""
        return os.path.join(self.repo.common_dir, "gitext", *parts)

    def target_state(self, *parts: str) -> str:
        """Returns a path among the state that each target has to itself, such as its queue and its journal."""
        if self.target is None:
            return self.state(*parts)
        return self.state(_TARGETS, self.target.replace("%", "%25").replace("/", "%2F"), *parts)

    def checkout_root(self) -> str:
        """Returns the top of the work tree, and refuses if there is none."""
        if self.repo.root is None:
            raise UsageError(
                "NO_WORK_TREE", "There are no files here to work on.", remediation="Change into a checkout."
            )
        return self.repo.root

    def lock(self, name: str) -> Lock:
        """Returns the lock of that name, which all worktrees of this clone share."""
        return self._lock_at(self.state("locks", name), name)

    def target_lock(self, name: str) -> Lock:
        """Returns the lock of that name which this target has to itself."""
        return self._lock_at(self.target_state("locks", name), name)

    def lander_lock(self, account: int | None = None) -> Lock:
        """Returns the lock that an account's lander holds for as long as it runs, by default this account's."""
        return self.target_lock(f"lander-{os.geteuid() if account is None else account}")

    def _lock_at(self, path: str, name: str) -> Lock:
        return Lock(path, self.listener.progress, resumes_holder=name in _LOCKS_FOR_LANDING)

    def registry_lock(self) -> Lock:
        """Returns the lock for adding or removing a worktree, as concurrent `git worktree` commands trip each other."""
        return self.lock("worktrees")

    @property
    def actor(self) -> str:
        """Who is acting: their git email address, else their login name."""
        # `git commit` gives its hooks the commit's author, who is someone else under --author, --amend or -C.
        author_date = self.variables.get("GIT_AUTHOR_DATE", "")
        in_commit_hook = "GIT_INDEX_FILE" in self.variables and author_date.startswith("@")
        variable = "GIT_COMMITTER_EMAIL" if in_commit_hook else "GIT_AUTHOR_EMAIL"
        given = (self.variables.get(variable), self.repo.setting("user.email"), self.variables.get("EMAIL"))
        return next(filter(None, given), self.variables.get("USER", "unknown"))

    @property
    def agent(self) -> str | None:
        """The coding agent that is acting for the actor, or None for a person."""
        hosts = (host for variable, host in AGENT_VARIABLES.items() if self.variables.get(variable))
        return self.variables.get("GITEXT_AGENT") or next(hosts, None)

    def checkout_config(self) -> Config:
        """Reads the config in this checkout, which serves for feedback and not for gates.

        That of an untrusted worktree is never read, as gates fall back on this one where nothing is committed.
        """
        if self.repo.is_untrusted:
            return self.from_home().gate_config()
        content = files.read_bytes(os.path.join(self.repo.root, CONFIG_PATH)) if self.repo.root else None
        if content is None and (self.repo.root is None or self.repo.is_enabled("core.sparsecheckout")):
            content = self.repo.read_file("HEAD", CONFIG_PATH)
            if content is None and (local := self.local_config()):
                return local
            return self._add_packages_at("HEAD", load(content, CONFIG_PATH, self.cache), CONFIG_PATH)
        if content is None and self.target:
            return self.gate_config()
        config = (self.local_config() if content is None else None) or load(content, CONFIG_PATH, self.cache)
        if not (self.repo.root and os.path.isdir(os.path.join(self.repo.root, PACKAGES_PATH))):
            return config
        from gitext.project.packages import config_entries, installed

        return config_entries.with_packages(config, installed.on_disk(self.repo.root, self.cache))

    def local_config(self) -> Config | None:
        """Reads the main checkout's config if git ignores it. No branch can supply such a file, so gates trust it."""
        root = worktrees.main_root(self.repo)
        path = os.path.join(root or "", CONFIG_PATH)
        content = files.read_bytes(path) if root else None
        if content is None:
            return None
        if content != self._known_as_ignored:
            if not worktrees.is_ignored_at_home(self.repo, CONFIG_PATH):
                return None
            self._known_as_ignored = content
            self._keep_copy(content)
        return load(content, path, self.cache)

    def _keep_copy(self, content: bytes) -> None:
        """Copies the local config, as git overwrites an ignored file without a word when a branch has one."""
        if files.read_bytes(self.state(LOCAL_CONFIG_COPY)) != content:
            with contextlib.suppress(OSError):
                files.write_atomically(self.state(LOCAL_CONFIG_COPY), content)

    def _read_displaced_config(self) -> Config | None:
        """Reads the copy of the local config while the main checkout is on a branch that has overwritten it."""
        copy = self.state(LOCAL_CONFIG_COPY)
        content = files.read_bytes(copy)
        if content is None or not worktrees.home(self.repo).find(f"HEAD:{CONFIG_PATH}"):
            return None
        return load(content, copy, self.cache)

    def has_local_config(self) -> bool:
        return bool(self.local_config() or self._read_displaced_config())

    def config_for(self, revision: str, label: str = "") -> Config | None:
        """Reads the config at a commit of the default branch. If that has none, the local config stands in."""
        config = self.config_at(revision, label)
        # The remote's default branch may have gained a config since.
        return config or (self.gate_config() if self.has_local_config() else None)

    def config_at(self, revision: str, label: str = "") -> Config | None:
        """Reads the config committed at a revision, or returns None if it has none."""
        content = self.repo.read_file(revision, CONFIG_PATH)
        origin = f"{CONFIG_PATH} on {label or revision[:12]}"
        if content is None:
            self._refuse_link(revision, os.path.dirname(CONFIG_PATH), origin)
            return None
        try:
            return self._add_packages_at(revision, load(content, origin, self.cache), origin)
        except ConfigError:
            self._refuse_link(revision, CONFIG_PATH, origin)
            raise

    def _add_packages_at(self, revision: str, config: Config, origin: str) -> Config:
        folder = self.repo.find(f"{revision}:{PACKAGES_PATH}")
        if folder is None:
            return config
        if folder.kind != "tree":
            raise ConfigError(origin, [f"{PACKAGES_PATH} must be a folder, not a symbolic link or a file."])
        from gitext.project.packages import config_entries, installed

        return config_entries.with_packages(config, installed.in_tree(self.repo, folder.id, self.cache))

    def _refuse_link(self, revision: str, path: str, origin: str) -> None:
        """Refuses a symbolic link, behind which the rules could change with no change to the config's path."""
        if self.repo.is_link(revision, path):
            raise ConfigError(origin, [f"{path} is a symbolic link. Commit what it points to in its place."])

    def gate_config(self) -> Config:
        """Reads the default branch's config, so that a branch cannot weaken its own gate.

        A target without a config goes by the real default branch's, and that by the local config.
        """
        config = self._read_committed_config(self.default_branch)
        if config is None and self.target:
            return self.onto(None).gate_config()
        return config or self.local_config() or self._read_displaced_config() or self.checkout_config()

    def gate_config_or_defaults(self) -> Config:
        """Reads the gates' config, or the defaults while it is broken, so that it can be repaired."""
        try:
            return self.gate_config()
        except ConfigError:
            return Config()

    def valid_config_at(self, revision: str | None) -> Config | None:
        """Reads the config at a revision, and returns None if it is absent or broken."""
        try:
            return self.config_at(revision) if revision else None
        except ConfigError:
            return None

    def _read_committed_config(self, branch: str) -> Config | None:
        """Reads the config on a branch, or else on its upstream.

        The local branch may be missing, or date from before a teammate adopted gitext.
        """
        tip = self.repo.resolve(refs.HEADS + branch)
        if tip and (config := self.config_at(tip, branch)):
            return config
        upstream = self._find_tracking_ref(branch)
        tip = self.repo.resolve(upstream) if upstream else None
        return self.config_at(tip, branch) if tip else None

    @property
    def default_branch(self) -> str:
        return self.target or self._real_default_branch

    @property
    def _real_default_branch(self) -> str:
        self._default_branch = self._default_branch or self._find_default_branch()
        return self._default_branch

    @property
    def default_ref(self) -> str:
        return refs.HEADS + self.default_branch

    def default_tip(self) -> str | None:
        return self.repo.resolve(self.default_ref)

    @property
    def remote(self) -> str | None:
        """The remote that holds the records, which is the same in every view."""
        return refs.remote_of(self.repo, self._real_default_branch)

    def spell_after_sync(self, command: str) -> str:
        """Spells a hint that first fetches the records, unless there is no remote and so that step would fail."""
        return f"git repo sync && {command}" if self.remote else command

    @property
    def upstream_ref(self) -> str | None:
        """The name of the default branch's remote-tracking ref, whether or not it has been fetched."""
        return self._find_tracking_ref(self.default_branch)

    def _find_tracking_ref(self, branch: str) -> str | None:
        if branch != self.target:
            return refs.upstream_of(self.repo, branch)
        # A branch that was made from origin/main follows it, and must not be taken for it.
        remote = refs.remote_of(self.repo, branch)
        return f"refs/remotes/{remote}/{branch}" if remote else None

    def upstream_tip(self) -> str | None:
        """Returns where the remote's default branch was when it was last fetched or pushed."""
        upstream = self.upstream_ref
        return self.repo.resolve(upstream) if upstream else None

    def default_or_upstream_tip(self) -> str | None:
        """Returns the default branch's tip, or its upstream's in a clone that never checked that branch out."""
        return self.default_tip() or self.upstream_tip()

    def _find_default_branch(self) -> str:
        """Finds the default branch. A committed config decides before the checkout's, which any branch can edit."""
        for name in self._guess_default_branches():
            upstream = refs.upstream_of(self.repo, name)
            tip = self.repo.resolve(refs.HEADS + name) or (self.repo.resolve(upstream) if upstream else None)
            if tip:
                return self._read_default_branch_setting(name) or name
        unborn = refs.current_branch(worktrees.home(self.repo))
        return self._read_default_branch_setting(None) or unborn or "main"

    def _guess_default_branches(self) -> Iterator[str]:
        if remote := refs.remote_of(self.repo, None):
            head = refs.symbolic_target(self.repo, f"refs/remotes/{remote}/HEAD")
            if head:
                yield head.removeprefix(f"refs/remotes/{remote}/")
        # `init` notes the name, so that a default branch with an unusual one is found from any other branch.
        noted = files.read_line(self.state("default-branch"))
        yield from filter(None, (noted, self.repo.setting("init.defaultbranch"), "main", "master"))

    def _read_default_branch_setting(self, branch: str | None) -> str | None:
        try:
            committed = self._read_committed_config(branch) if branch else None
            config = committed or self.local_config() or self._read_displaced_config() or self.checkout_config()
            return config.default_branch
        except ConfigError:
            return None
