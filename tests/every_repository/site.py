"""A user's clone, its remote and a colleague's clone, built to suit some kinds of repository."""

import os
from pathlib import Path

from tests.scratch import Checkout

# The check leaves a copy of the files that it was given.
CONFIG = """\
[checks.look]
run = 'rm -rf "$HOME/seen" && cp -R . "$HOME/seen" && test ! -e src/bad.txt'
"""


class Kind:
    """One thing that sets a repository apart. Each method is called at its moment in the story."""

    def plan(self, site):
        """Nothing exists yet."""

    def seed(self, site, seed):
        """The project's first commits are being made."""

    def shape(self, site):
        """The user has a clone, which gitext has not seen."""

    def change(self, site, work):
        """A branch is being written, which will be replayed twice."""

    def interrupt(self, site):
        """Checks have run, one worktree is open and another is in the trash."""

    def confirm(self, site):
        """The story is over."""


class Remote(Checkout):
    def start(self, *command, env=None):
        """Names the repository, as `safe.bareRepository` may demand."""
        return super().start(*command, env={"GIT_DIR": str(self.path), **(env or {})})


class Site:
    def __init__(self, folder, kinds, monkeypatch, tool, fixture=None):
        self.folder, self.kinds, self.monkeypatch, self.tool = folder, kinds, monkeypatch, tool
        self.fixture = fixture
        self.home = Path(os.environ["HOME"])
        self.seen = Checkout(self.home / "seen")
        self.branch, self.remote_name, self.clone_name, self.work_name = "main", "origin", "project", "work"
        self.file = "src/work.txt"
        self.subfolder = ""
        self.init_options, self.clone_options = [], []
        self.is_cloned = self.has_main_checkout = True
        self.remote = self.main = self.colleague = None

    def tell(self, moment, *arguments):
        for kind in self.kinds:
            getattr(kind, moment)(self, *arguments)

    def build(self):
        self.tell("plan")
        self.remote = Remote(self.create("remote.git", "--bare").path)
        self.remote.git("config", "uploadpack.allowFilter", "true")
        if self.is_cloned:
            seed = self.create("seed")
            self.start_project(seed)
            seed.git("push", "-q", self.remote.path.as_uri(), "HEAD")
            self.main = self.clone(self.clone_name, "--origin", self.remote_name, *self.clone_options)
        else:
            self.main = self.create(self.clone_name)
        self.tell("shape")

    def create(self, name, *options):
        return Checkout.create(self.folder / name, *self.init_options, *options, branch=self.branch)

    def clone(self, name, *options):
        Checkout(self.folder).git("clone", "-q", *options, self.remote.path.as_uri(), self.folder / name)
        return Checkout(self.folder / name)

    def start_project(self, seed):
        files = {".gitignore": ".env\n", "src/a.txt": "one\n", "far/away.txt": "old\n"}
        seed.commit(files, "chore: start")
        self.tell("seed", seed)
        seed.commit({"far/away.txt": "new\n", ".repo/config.toml": CONFIG}, "chore: adopt gitext")

    def inside(self, checkout):
        """Where the user stands when they type a command in that checkout."""
        return Checkout(checkout.path / self.subfolder)

    def set_globally(self, settings):
        for key, value in settings.items():
            Checkout(self.folder).git("config", "--global", key, value)
