"""`git repo run` with the real tools."""

import json
from pathlib import Path

import pytest

from gitext.checks.commands import catalog, foreground
from gitext.checks.commands.discovery import Runnable
from gitext.errors import UsageError
from tests.scratch import Checkout, wait_until

WORDS = ["two words", "$(touch injected)", "; false", "--json", "'"]
MAKEFILE = """\
SIDE := $(shell touch side-effect)
URL = a:b
.PHONY: test
test lint: ## Try it
\t@echo made $(WHO): $@
debug: FLAG = 1
%.o: %.c
define RULE
hidden: x
endef
"""
JUSTFILE = """\
set positional-arguments
stamp := "a:b"
alias t := test

# Greets
greet who='a:b' *rest:
    @printf '<%s>' "$@"
[private]
secret:
_hidden:
@test: greet
"""


def test_a_command_gets_words_input_and_the_root_and_gives_its_status(plain):
    plain.configure("""[commands]\nshow = "ls README.md; cat; printf '<%s>'"\nfail = "exit 7"\ndie = 'kill $$'""")
    below = Checkout(plain.write({"src/a": ""}).path / "src")

    shown = below.gitext("run", "show", "--", *WORDS, stdin="input\n")

    assert shown.stdout == "README.md\ninput\n" + "".join(f"<{word}>" for word in WORDS)
    assert below.gitext("run", "fail", check=False).status == 7
    assert below.json("run", "die", check=False).result["status"] == 143
    assert below.json("run", "shwo", check=False).error["fields"]["candidates"] == ["show"]


@pytest.mark.parametrize("script", ["true;", "true &", "true # why", "if true; then true; fi", "cat <<E\nE", "A=1"])
def test_arguments_that_would_run_or_vanish_are_refused(project, plain, script):
    with pytest.raises(UsageError):
        foreground.run(project, Runnable(name="it", source="", shell=script), ["touch", "injected"], logged=True)
    assert not (plain.path / "injected").exists()


def test_ending_run_ends_what_the_command_started(plain):
    plain.configure("""[commands]\nserve = "sh -c 'touch up; exec sleep 600'; true\"""")
    running = plain.start("git-repo", "run", "serve")
    wait_until((plain.path / "up").exists)

    running.process.terminate()

    # A survivor would hold the output open.
    assert running.wait(check=False).status == 143


def test_brief_is_bounded_and_keeps_the_whole_log(plain):
    plain.configure('[commands]\nloud = "seq 50000; exit 5"')

    brief = plain.gitext("run", "loud", "--brief", check=False)

    assert (brief.status, len(brief.stdout.splitlines())) == (5, 31)
    assert len(Path(brief.stdout.split("Full log: ")[1].strip()).read_text().split()) == 50000


def test_listing_runs_nothing_and_make_and_npm_get_their_arguments(plain, tool):
    tool("make"), tool("npm")
    scripts = json.dumps({"scripts": {"test": "printf '<%s>'"}})
    plain.write({"Makefile": MAKEFILE, "package.json": "\ufeff" + scripts})

    listed = {it["name"]: it["description"] for it in plain.json("run").result["commands"]}

    assert listed == {"npm:test": "printf '<%s>'", "make:test": "Try it", "make:lint": "Try it"}
    assert not (plain.path / "side-effect").exists()
    assert plain.json("run", "test", check=False).error["code"] == "COMMAND_AMBIGUOUS"
    assert plain.gitext("run", "lint", "--", "WHO=a b").stdout == "made a b: lint\n"
    assert plain.gitext("run", "npm:test", "--", *WORDS).stdout.endswith("".join(f"<{word}>" for word in WORDS))


def test_the_recipes_are_those_that_just_has(plain, tool):
    tool("just")
    plain.write({"justfile": JUSTFILE})

    names = [it["name"] for it in plain.json("run").result["commands"]]

    assert names == [f"just:{name}" for name in plain.run("just", "--summary").stdout.split()]
    assert plain.gitext("run", "greet", "--", "a b", "--list").stdout == "<a b><--list>"


@pytest.mark.parametrize(
    ("lock", "declared", "name"), [("yarn.lock", None, "yarn:a"), ("yarn.lock", "pnpm@9.1.0", "pnpm:a")]
)
def test_the_package_manager_is_the_declared_or_the_locked_one(project, plain, lock, declared, name):
    plain.write({lock: "", "package.json": json.dumps({"packageManager": declared, "scripts": {"a": "true"}})})

    assert list(catalog.read(project).commands) == [name]


def test_an_agent_workspace_keeps_working(repo, tmp_path):
    workspace = """\
version: 1
commands:
  who:
    run: echo "$AW_COMMAND in $AW_WORKSPACE_ROOT"
    snapshot: git
  edit:
    run: |
      echo more >> README.md
    snapshot: git
triggers:
  after: {match: git push*, run: who, delivery: wake}
"""
    repo.write({".agent/workspace.yaml": workspace.replace("\n", "\r\n")}).git("add", ".agent")
    repo.configure("").publish(tmp_path / "remote")

    assert repo.gitext("run", "who").stdout == f"who in {repo.path}\n"
    repo.worktree("next").commit({"a": "1"}).finish()
    assert f"who in {repo.path}" in repo.gitext("push").stderr
    stale = repo.json("run", "edit", check=False)
    assert (stale.status, stale.error["code"]) == (3, "RESULT_STALE")
