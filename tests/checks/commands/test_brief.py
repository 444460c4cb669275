"""`git repo run --brief -- COMMAND` with the real tools."""

import os
import signal
import sys
from pathlib import Path

import pytest

from gitext.agents.tool_gate import judge_command
from gitext.checks.commands import findings, foreground
from tests.scratch import Checkout, wait_until

PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
TESTS = """\
import pytest
def test_fine(): pass
@pytest.mark.parametrize("name", ["a - b"])
def test_with_a_name_so_long_that_the_summary_has_no_room_for_why(name): assert 1 + 1 == 3
"""
FAILURE = "- test_a.py::test_with_a_name_so_long_that_the_summary_has_no_room_for_why[a - b]: assert (1 + 1) == 3"
REPORT = (
    '<testsuite name="s"><testcase classname="cart" name="sums"><failure message="2 is not 3"/></testcase></testsuite>'
)


def brief(checkout, *words, **options):
    return checkout.gitext("run", "--brief", "--", *words, check=False, **options)


def facts(outcome):
    return outcome.stdout.splitlines()[1:-1]


@pytest.mark.parametrize(("options", "count"), [([], "1 failing test"), (["--junitxml=r.xml"], "1 of 2 tests failing")])
def test_the_failing_tests_are_named_with_their_reasons(plain, options, count):
    ran = brief(plain.write({"test_a.py": TESTS}), *PYTEST, *options, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})

    assert (ran.status, facts(ran)[0]) == (1, FAILURE)
    assert ran.stdout.splitlines()[0].endswith(f", with {count}.")


def test_only_a_report_that_the_run_wrote_is_believed(plain):
    plain.write({"old.xml": REPORT})
    os.utime(plain.path / "old.xml", (2**32, 2**32))

    assert facts(brief(plain, "sh", "-c", "echo error: see old.xml; exit 1")) == ["- error: see old.xml"]
    assert facts(brief(plain, "sh", "-c", 'cat old.xml >"$GITEXT_REPORT"; exit 1')) == ["- cart sums: 2 is not 3"]


def test_a_command_runs_here_with_its_words_and_keeps_its_status_and_whole_log(plain):
    below = Checkout(plain.write({"src/a": ""}).path / "src")
    script = r'printf "\033[31m\033]0;title\007error: %s\033[0m\n" "$1"; seq 900000; printf "\0\377\n"; ls; exit 42'

    ran = brief(below, "sh", "-c", script, "sh", "$(id) --json")

    assert (ran.status, facts(ran)) == (42, ["- error: $(id) --json", "- (binary output)", "- a"])
    assert Path(ran.stdout.split("Full log: ")[1].strip()).read_bytes().count(b"\n") == 900003


def test_a_named_command_keeps_its_tail_and_gains_the_errors_before_it(plain):
    plain.configure('[commands]\nloud = "echo error: first; seq 100; echo error: last; exit 5"')

    lines = plain.gitext("run", "--brief", "loud", "--", check=False).stdout.splitlines()

    assert (lines[:2], lines[-2], len(lines)) == (["- error: first", "72"], "error: last", 32)


def test_ctrl_c_still_gives_the_status_and_the_last_lines(plain):
    script = "echo begun; echo $$ >draft; mv draft pid; exec sleep 600"
    running = plain.start("git-repo", "run", "--brief", "--", "sh", "-c", script)
    wait_until((plain.path / "pid").exists)

    for process_id in (running.process.pid, int(plain.read("pid"))):
        os.kill(process_id, signal.SIGINT)

    ended = running.wait(check=False)
    assert (ended.status, facts(ended)) == (130, ["- begun"])


def test_a_runaway_is_ended_before_it_fills_the_disk(project, monkeypatch):
    monkeypatch.setattr(foreground, "MAX_LOG_BYTES", 100)

    assert foreground.run_program(project, ["sh", "-c", "seq 100; sleep 600"]).status == 137


@pytest.mark.parametrize(("words", "code"), [([], "USAGE"), (["ls -l"], "COMMAND_NOT_RUN")])
def test_what_cannot_be_run_is_refused_and_leaves_no_log(plain, words, code):
    assert plain.gitext("run", "--json", "--brief", "--", *words, check=False).error["code"] == code
    assert not list(plain.path.glob(".git/gitext/logs/checks/*"))


def test_the_rules_for_agents_see_through_it(repo, project):
    repo.write({"README.md": "Unsaved.\n"})

    assert judge_command(project, "git repo run --brief -- git reset --hard", str(repo.path)).refusal


@pytest.mark.parametrize(
    ("output", "found"),
    [
        (
            "=== RUN   TestA\n=== RUN   TestA/sub\n    a_test.go:3: got 1\n--- FAIL: TestA (0.00s)\n"
            "    --- FAIL: TestA/sub (0.00s)\n=== RUN   TestOK\n    a_test.go:4: fine\n--- PASS: TestOK (0.00s)",
            "TestA/sub: a_test.go:3: got 1",
        ),
        (
            "test adds ... FAILED\n---- adds stdout ----\n\nthread 'adds' panicked at src/lib.rs:1:20:\nno\nnote: run",
            "adds: src/lib.rs:1:20: no",
        ),
        (
            "  ● cart › sums\n\n    expect(received).toBe(expected)\n\n    Expected: 3\n    Received: 2\n",
            "cart › sums: Expected: 3 Received: 2",
        ),
        (" FAIL  a.test.js > sums\nAssertionError: expected 2", "a.test.js > sums: AssertionError: expected 2"),
    ],
)
def test_each_runners_failures_are_found_without_a_report(output, found):
    assert findings.find_failing_tests(output.split("\n")) == [found]


def test_a_message_above_its_place_is_an_error_unless_it_is_a_warning():
    ruff = ["F401 [*] `os` imported but unused", " --> a.py:1:8", "  |", "help: Remove unused import: `os`"]
    rustc = ["warning: unused variable", " --> a.rs:2:9", "error[E0308]: mismatched types", "  --> a.rs:13:5"]

    assert findings.find_errors(ruff + rustc) == [f"a.py:1:8: {ruff[0]}", f"a.rs:13:5: {rustc[2]}"]
