"""The commands that `init` writes name a failing test, and run it again by itself, with the real test runners."""

import json
import tomllib
from pathlib import Path

import pytest

from gitext.checks.probes import run_probe
from gitext.checks.processes import RunControl
from gitext.setup.retest_commands import extend_command

PYTHON_TESTS = """
import pytest

@pytest.mark.parametrize("text", ["-a (b) $HOME *"])
def test_odd(text):
    assert not text, "the reason"

def test_good():
    pass

def test_later():
    assert False
"""
ODD_NAME = '-a (b) [c] $HOME.* it\'s "d" > e|f/g \\ `h` é\nend'
JAVASCRIPT_TESTS = f"""
describe("--sums", () => {{
  test("good", () => {{}});
  test({json.dumps(ODD_NAME)}, () => {{ throw new Error("the reason"); }});
  test("good too", () => {{ throw new Error("a longer name"); }});
}});
"""
GO_TESTS = """package sums

import (
	"fmt"
	"testing"
)

func TestGood(t *testing.T) {}

func TestOdd(t *testing.T) {
	t.Run("-a (b) c/d", func(t *testing.T) { fmt.Print("no line break"); t.Fatal("the reason") })
}

func TestGoodToo(t *testing.T) { t.Fatal("a longer name") }
"""


@pytest.fixture
def probe(plain, project):
    """Runs the check `test` of the config that `init` writes, or its retest. Nothing is installed."""

    def run(*tests):
        if not (plain.path / ".repo").exists():
            written = plain.json("init").result["new_config"]
            plain.commit({".repo/config.toml": written.replace("\nsetup =", "\n# setup =")}, "chore: adopt gitext")
        return run_probe(project, plain.tip(), project.gate_config(), "test", tests=tests, control=RunControl())

    return run


def assert_retests(probe, *, failing, passing, absent):
    whole = probe()
    assert (whole.verdict, whole.result.failed_tests[0]) == ("failed", failing)
    assert "the reason" in Path(whole.result.log).read_text()

    again = probe(failing)
    assert (again.verdict, again.result.failed_tests) == ("failed", (failing,))
    alone = probe(passing)
    assert (alone.verdict, alone.result.passed) == ("passed", True)
    assert probe(absent).verdict == "void"
    return whole.result.failed_tests


def test_pytest_stops_at_a_failure_and_runs_it_again(plain, probe):
    plain.commit({"pytest.ini": "", "-my tests/test_sums.py": PYTHON_TESTS})
    file = "-my tests/test_sums.py"

    failed = assert_retests(
        probe, failing=f"{file}::test_odd[-a (b) $HOME *]", passing=f"{file}::test_good", absent=f"{file}::test_none"
    )

    assert len(failed) == 1


@pytest.mark.parametrize(
    ("runner", "script", "joint"), [("vitest", "vitest --globals", " > "), ("jest", "true && jest --ci", " ")]
)
def test_a_script_that_starts_a_javascript_runner_keeps_its_flags(plain, probe, tool, runner, script, joint):
    tool(runner)
    plain.commit({"package.json": json.dumps({"scripts": {"test": script}}), "sums.test.js": JAVASCRIPT_TESTS})

    assert_retests(
        probe,
        failing=joint.join(["--sums", ODD_NAME.replace("\n", " ")]),
        passing=joint.join(["--sums", "good"]),
        absent="none",
    )


def test_go_stops_at_a_failure_and_runs_it_again(plain, probe, tool):
    tool("go")
    plain.commit({"go.mod": "module sums\n", "sums_test.go": GO_TESTS})

    assert assert_retests(probe, failing="TestOdd", passing="TestGood", absent="TestNone") == ("TestOdd",)


def test_init_prints_the_lines_that_an_older_config_lacks_until_it_has_them(plain):
    plain.commit({"tests/test_a.py": ""})
    repo = plain.adopt('[checks.unit]\nrun = "uv run pytest -q tests -m fast"\n[checks.lint]\nrun = "true"\n')

    printed = [line.strip() for line in repo.gitext("init").stdout.splitlines() if line.startswith("  ")]

    assert printed == [
        "[checks.unit]",
        """run = 'uv run pytest -q tests -m fast -x --junitxml="$GITEXT_REPORT"'""",
        """retest = 'uv run pytest -q -m fast --junitxml="$GITEXT_REPORT" "$@"'""",
    ]
    assert repo.json("init").result["suggested_checks"] == tomllib.loads("\n".join(printed))["checks"]
    repo.configure("\n".join(printed))
    assert "retest" not in repo.gitext("init").stdout


@pytest.mark.parametrize(
    ("command", "script", "run"),
    [
        ("pytest --maxfail=3", "", 'pytest --maxfail=3 --junitxml="$GITEXT_REPORT"'),
        ("make && A=1 python3 -m pytest", "", 'make && A=1 python3 -m pytest -x --junitxml="$GITEXT_REPORT"'),
        ("npm test -- --bail", "jest --reporters=a", 'npm test -- --bail --reporters="$GITEXT_JEST_REPORTER"'),
        (
            "pnpm run test",
            "vitest run --bail 2 --reporter dot",
            'pnpm run test --reporter=junit --outputFile.junit="$GITEXT_REPORT"',
        ),
        ("npm run test", "jest && eslint .", None),
        ("npm run test", "jest -t quick", None),
        ("npm run test --workspaces", "jest", None),
        ("bun test", "jest", None),
        ("docker run image pytest", "", None),
        ("pytest || true", "", None),
        ("pytest # all", "", None),
        ("pytest --junitxml=ours.xml", "", None),
        ("cd web && npm test", "jest", None),
        ("go vet ./...", "", None),
    ],
)
def test_a_command_is_extended_only_where_the_runner_would_get_the_options(tmp_path, command, script, run):
    commands = extend_command(command, str(tmp_path), {"test": script})

    assert (commands and commands.run) == run
