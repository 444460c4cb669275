"""The three hooks that run all the time load nothing slow in their usual case."""

import json
import sys

import pytest

HEAVY_LIBRARIES = {"click", "pydantic", "pydantic_core", "rich", "ruamel", "tomlkit", "tomllib", "wcmatch", "psutil"}
HEAVY_STANDARD_MODULES = {"argparse", "concurrent", "dataclasses", "hashlib", "inspect", "logging"}
OTHER_ROOMS = {"gitext.cli", "gitext.setup", "gitext.workflow", "gitext.checks", "gitext.forge", "gitext.markdown"}
SLOW = HEAVY_LIBRARIES | HEAVY_STANDARD_MODULES | OTHER_ROOMS
# Only a shell line needs tree-sitter, whose grammar for bash imports the others.
SHELL_PARSER = {"tree_sitter", "pathlib", "shutil", "tempfile"}


def list_imports(checkout, package, *arguments, stdin=""):
    """Runs a hook twice, as a shim does, and returns what the second run imports. The first fills the cache."""
    program = f"import sys; sys.path += {sys.path!r}; from gitext.{package}.main import main; main(*sys.argv[1:])"
    for _ in range(2):
        outcome = checkout.run(sys.executable, "-I", "-S", "-X", "importtime", "-c", program, *arguments, stdin=stdin)
    lines = outcome.stderr.splitlines()
    assert [line for line in lines if not line.startswith("import time:")] == []
    return {line.rpartition("|")[2].strip() for line in lines}


def list_tool_imports(checkout, tool, **tool_input):
    payload = json.dumps({"session_id": "one", "tool_name": tool, "tool_input": tool_input})
    return list_imports(checkout, "hosts", "claude-code", "PreToolUse", stdin=payload)


def test_a_passing_message_imports_nothing_slow(repo):
    branch = repo.worktree("a").write({"draft": "feat: add it\n\n- A list.\n# A comment.\n"})

    imported = list_imports(branch, "githooks", "commit-msg", "draft")

    assert "gitext.gates.messages.rules" in imported
    assert not imported & (SLOW | SHELL_PARSER)


def test_following_the_upstream_imports_nothing_slow(repo, tmp_path):
    repo.publish(tmp_path / "origin.git")
    branch = repo.worktree("a")
    branch.commit({"a": ""})
    repo.git("update-ref", "refs/remotes/origin/main", branch.tip())
    move = f"{repo.tip()} {branch.tip()} refs/heads/main\n"

    imported = list_imports(repo, "githooks", "reference-transaction", "prepared", stdin=move)

    assert "gitext.gates.guard.rules" in imported
    assert not imported & (SLOW | SHELL_PARSER)


@pytest.mark.parametrize("line", ["ls -la | grep a", "git reset --hard"])
def test_judging_a_shell_line_imports_nothing_slow(repo, line):
    imported = list_tool_imports(repo, "Bash", command=line)

    assert "gitext.agents.shell.interpreter" in imported
    # On newer Pythons the grammar for bash imports inspect, through importlib.resources.
    assert imported & SLOW <= {"inspect"}


def test_judging_a_read_imports_nothing_slow(repo):
    imported = list_tool_imports(repo, "Read", file_path="README.md")

    assert "gitext.agents.read_rules" in imported
    assert not imported & (SLOW | SHELL_PARSER | {"gitext.project.globs"})


def test_judging_an_edit_imports_nothing_slow(repo):
    imported = list_tool_imports(repo.worktree("a"), "Write", file_path="a.txt")

    assert "gitext.agents.tool_gate" in imported
    # A hash names the file that lists the lessons which this session has seen.
    assert imported & (SLOW | SHELL_PARSER) <= {"hashlib"}
