"""Shows gitext's main job in a scratch repository, and fails if any step ends otherwise than it should."""

from __future__ import annotations

import json
import shlex
import sys
import textwrap
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from contrib.sandbox import Folder, Outcome, Unexpected, expect, sandbox

CONFIG = """\
[checks.test]
run = "python3 -m unittest"
"""
TEST = """\
import unittest

from {name} import {name}


class Test(unittest.TestCase):
    def test_{name}(self):
        self.assertEqual({name}(6), {answer})
"""
# Each function's body, and what its test expects for 6.
FUNCTIONS = {
    "double": ("number * 2", 12),
    "triple": ("number * 3", 18),
    "halve": ("number / 2", 3),
    "negate": ("-number", -6),
    "square": ("number * 2", 36),
    "cube": ("number**3", 216),
    "increment": ("number + 1", 7),
    "decrement": ("number - 1", 5),
}
BROKEN = "square"


def main() -> None:
    try:
        with sandbox(Path(sys.executable).parent) as scratch:
            project = adopt(scratch)
            refuse_bad_commits(project)
            finish_at_once(project, add_worktrees(project))
            read_the_notes(project)
    except Unexpected as surprise:
        sys.exit(f"\nThe demo went wrong. {surprise}")
    narrate("Seven branches landed, and one kept its worktree. The scratch repository is deleted.")


def adopt(scratch: Folder) -> Folder:
    narrate("A small project adopts gitext, with one check. `git ext` is `git repo`, spelled to work on every git.")
    files = {".repo/config.toml": CONFIG, ".gitignore": "__pycache__/\n.worktrees/\n"}
    project = scratch.repository("project").commit(files | source("identity", "number", 6), "chore: start")
    show(project, "cat .repo/config.toml")
    show(project, "git ext init")
    return project


def refuse_bad_commits(project: Folder) -> None:
    before = project.git("rev-parse", "main")
    project.stage({"README.md": "Functions of one number.\n"})

    narrate("A bad message is refused, with every fault and its fix.")
    refused = show(project, "git commit -m 'Docs: Added a README.'", status=1)
    expect("full stop" in refused.stderr, "the message to be refused")

    narrate("A commit on main is refused too, even with --no-verify.")
    show(project, "git commit --no-verify -m 'docs: add a README'", status=128)
    expect(project.git("rev-parse", "main") == before, "main to stay where it was")
    project.git("rm", "--force", "README.md")


def add_worktrees(project: Folder) -> dict[str, Folder]:
    narrate(f"Eight changes get a worktree each, and one commit there. The one in {BROKEN} has a bug.")
    worktrees = {}
    for name, (body, answer) in FUNCTIONS.items():
        print(f"$ git ext worktree add {name}")
        path = project.git("ext", "worktree", "add", name)
        worktrees[name] = (project / path).commit(source(name, body, answer), f"feat: add {name}")
    return worktrees


def finish_at_once(project: Folder, worktrees: dict[str, Folder]) -> None:
    narrate("All eight finish at once. They are checked as a batch, which is split to find the one that fails.")
    running = {name: project.start("git", "ext", "worktree", "finish", name) for name in worktrees}
    for name, finish in running.items():
        outcome = finish.wait(status=1 if name == BROKEN else 0)
        print(f"$ git ext worktree finish {name} &")
        _, label, refusal = outcome.stderr.partition("error: ")
        quote(outcome.stdout + label + refusal)

    narrate("The seven that passed are on main, in a straight line. The other keeps its worktree.")
    subjects = show(project, "git log --format=%s").stdout.splitlines()
    show(project, "git ext worktree list")
    landed = {name for name in worktrees if f"feat: add {name}" in subjects}
    remaining = {name for name, worktree in worktrees.items() if worktree.path.exists()}
    expect(landed == worktrees.keys() - {BROKEN}, f"all but {BROKEN} to land")
    expect(remaining == {BROKEN}, f"only {BROKEN} to keep its worktree")


def read_the_notes(project: Folder) -> None:
    narrate("Git notes record each landing, on its commit, and each check's result, on the tree that it ran on.")
    (landing,) = records(show(project, "git notes --ref=repo/landings show main"))
    checks = records(show(project, "git notes --ref=repo/checks show 'main^{tree}'"))
    expect(landing["checked_tree"] == project.git("rev-parse", "main^{tree}"), "main's tree to be the checked one")
    expect(any(check["result"] == "pass" for check in checks), "a pass on main's tree")


def source(name: str, body: str, answer: int) -> dict[str, str]:
    return {
        f"{name}.py": f"def {name}(number):\n    return {body}\n",
        f"test_{name}.py": TEST.format(name=name, answer=answer),
    }


def records(shown: Outcome) -> list[dict[str, object]]:
    return [json.loads(line) for line in shown.stdout.splitlines() if line]


def narrate(text: str) -> None:
    print(f"\n# {text}", flush=True)


def show(folder: Folder, command: str, *, status: int = 0) -> Outcome:
    print(f"$ {command}", flush=True)
    outcome = folder.run(*shlex.split(command), status=status)
    quote(outcome.stdout + outcome.stderr)
    return outcome


def quote(output: str) -> None:
    print(textwrap.indent(output, "  "), end="", flush=True)


if __name__ == "__main__":
    main()
