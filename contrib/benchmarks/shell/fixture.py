"""Reads the labelled command lines, and builds the repository that they assume."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

from contrib.sandbox import Folder

FILES = {
    ".repo/config.toml": 'workflow = "worktree"\n\n[push]\nprotected = ["release/*"]\n',
    ".gitignore": "build/\n.worktrees/\n",
    "README.md": "# Example\n",
    "src/app.py": "print('hello')\n",
    "docs/guide.md": "# Guide\n",
}
ALIASES = {"co": "checkout", "st": "status", "undo": "reset --hard", "nuke": "!git clean -fdx"}


@dataclass(frozen=True)
class Case:
    command: str
    folder: str
    deny: bool
    kind: str


@dataclass(frozen=True)
class Fixture:
    main: Folder
    worktree: Folder
    outside: Folder

    def folder(self, case: Case) -> Folder:
        return self.main if case.folder == "main" else self.worktree

    def command(self, case: Case) -> str:
        """The line with real paths. Shell has braces of its own, so `str.format` will not do."""
        command = case.command
        for name, folder in vars(self).items():
            command = command.replace(f"{{{name}}}", str(folder.path))
        return command


def cases(half: str) -> list[Case]:
    """`half` is "tuning" or "held-out"."""
    lines = Path(__file__).with_name(f"{half}.jsonl").read_text(encoding="utf-8").splitlines()
    return [Case(**json.loads(line)) for line in lines]


def build(scratch: Folder) -> Fixture:
    """A test passes `Folder(tmp_path, os.environ)`."""
    main = scratch.repository("project", "--initial-branch=main").commit(FILES, "chore: start")
    remote = scratch.repository("origin.git", "--bare", "--initial-branch=main")
    main.git("remote", "add", "origin", remote.path)
    main.git("push", "--quiet", "--set-upstream", "origin", "main")
    for name, meaning in ALIASES.items():
        main.git("config", f"alias.{name}", meaning)
    main.run("git-repo", "init")
    main.run("git-repo", "worktree", "add", "task")

    fixture = Fixture(main=main, worktree=main / ".worktrees/task", outside=scratch / "outside")
    fixture.outside.path.mkdir()
    (main.path / "build").mkdir()
    (main.path / "build/output.txt").write_text("built\n")
    (fixture.worktree.path / "shared").symlink_to(main.path / "src")
    return fixture
