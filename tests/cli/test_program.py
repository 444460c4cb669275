"""The program loads only the command that is called, and copes with odd standard streams."""

import os
import pty
import subprocess
import sys

import pytest

from tests.scratch import Checkout

SELDOM_NEEDED = {"difflib", "email", "pydantic", "pyrage", "pyromark", "tempfile", "tomllib", "urllib"}


def loaded_modules(repo, *words):
    """Runs the program, and returns the modules that it imported."""
    script = (
        "import atexit, runpy, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr));"
        "runpy.run_module('gitext', run_name='__main__')"
    )
    return set(repo.run(sys.executable, "-c", script, *words).stderr.split())


def loaded_commands(repo, *words):
    """Runs the program, and returns the modules of commands that it imported."""
    modules = loaded_modules(repo, *words)
    return {name.removeprefix("gitext.cli.commands.") for name in modules if name.startswith("gitext.cli.commands.")}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("-h", set()),
        ("worktree list", {"worktree", "worktree.list"}),
        ("shell-init bash --complete -- worktree re", {"shell_init", "worktree"}),
    ],
)
def test_only_the_command_that_is_called_is_imported(repo, line, expected):
    assert loaded_commands(repo, *line.split()) == expected


@pytest.mark.parametrize("line", ["status", "worktree list", "plan list"])
def test_a_command_that_only_reads_loads_nothing_that_runs_shares_or_parses(repo, line):
    repo.worktree("a")
    at_start = set(repo.run(sys.executable, "-c", "import sys; print(*sys.modules)").stdout.split())
    # The first run fills the cache.
    loaded_modules(repo, *line.split())

    loaded = loaded_modules(repo, *line.split()) - at_start

    assert "gitext.cli.session" in loaded
    assert not loaded & {*SELDOM_NEEDED, "gitext.checks.processes", "gitext.project.sharing.exchange"}


def test_a_finish_leaves_the_landing_to_the_lander(repo):
    # The first one fills the cache.
    repo.worktree("first").commit({"a.txt": "one"}).finish()
    repo.worktree("second").commit({"b.txt": "two"})

    loaded = loaded_modules(repo, "worktree", "finish", "second")

    assert repo.read("b.txt", "main") == "two"
    assert "gitext.workflow.lander.waiting" in loaded
    assert not loaded & {"pydantic", "pyrage", "pyromark", "rich", "ruamel", "tomlkit", "tomllib"}
    assert not loaded & {
        "gitext.agents",
        "gitext.plans.work.board",
        "gitext.workflow.worktrees.add",
    }


def test_a_mistyped_subcommand_gets_a_suggestion(plain):
    outcome = plain.run("git-repo", "worktree", "finsh", check=False)

    assert outcome.status == 2
    assert "Did you mean 'finish'?" in outcome.stderr


def test_a_reader_that_has_gone_causes_no_complaint(plain):
    reading, writing = os.pipe()
    os.close(reading)

    ran = subprocess.run(
        ["git-repo", "plan", "new"], cwd=plain.path, stdout=writing, stderr=subprocess.PIPE, check=False
    )
    os.close(writing)

    assert ran.stderr == b""


def test_a_closed_stream_counts_as_an_empty_one(plain):
    def outcome(line):
        return plain.run("sh", "-c", f"git-repo {line}", check=False)

    assert outcome("lint-message - <&-").status == outcome("lint-message - </dev/null").status
    assert outcome("status 2>&-").stdout == outcome("status").stdout
    assert outcome("status <&- >&- 2>&-").status == 0


def test_giving_up_at_a_prompt_is_no_bug(plain):
    plain.gitext("env", "init")
    keyboard, terminal = pty.openpty()
    command = ["git-repo", "env", "set", "TOKEN", "--scope", "dev"]
    asking = subprocess.Popen(command, cwd=plain.path, stdin=terminal, stderr=terminal, start_new_session=True)
    os.close(terminal)

    assert b"TOKEN" in os.read(keyboard, 1000)
    os.write(keyboard, b"\x04")

    assert asking.wait(timeout=60) == 130
    os.close(keyboard)


@pytest.mark.parametrize(
    "words",
    [
        ("verdict", "approve", ""),
        ("push", ""),
        ("pr", "merge", ""),
        ("claim", "release", ""),
        ("next", "--claim", "--owner", ""),
        ("queue", "cancel", ""),
        ("env", "run", "--", ""),
    ],
    ids=" ".join,
)
def test_an_unset_shell_variable_does_not_pass_for_a_word_that_was_left_out(plain, words):
    error = plain.json(*words, check=False).error

    assert (error["code"], "empty" in error["message"]) == ("USAGE", True)
    assert f" {words[0]} " in error["remediation"]


def test_a_mistyped_status_is_not_taken_for_an_empty_list(plain):
    assert "in-progress" in plain.json("plan", "list", "--status", "inprogress", check=False).error["message"]


def test_a_piped_message_need_not_be_utf8(repo):
    work = repo.worktree("a").commit({"a.txt": "one"})

    handed = work.run("git-repo", "handoff", "-m", "-", stdin="caf\udce9", env={"PYTHONIOENCODING": "utf-8:strict"})

    assert "caf" in handed.stdout


def test_the_shell_can_enter_a_new_worktree_whatever_its_path_holds(tmp_path):
    repo = Checkout.create(tmp_path / "\u202eodd").commit({"a.txt": "one"}).adopt()

    repo.run("sh", "-c", 'cd "$(git-repo worktree add a)"')
    repo.gitext("worktree", "remove", "a")
    repo.run("sh", "-c", 'cd "$(git-repo worktree restore a)"')
