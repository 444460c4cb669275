import subprocess

import pytest

from gitext.checks.scripts import shell_arguments

FAILING = [
    "false && true",
    "true && false && true # a comment",
    "false &&\n  true",
    "! true",
    "! echo é | grep é",
    "false && true > /dev/null",
    "false && echo é | cat",
    "false || false && true",
    "false && true; true",
    "A=1 false && B=2",
    "false && cat <<END\ntext\nEND",
    "grep q <<END && true\ntext\nEND",
    "for name in a b; do test $name = b && true; done",
    "if true; then false && true; fi",
    "case a in a) false && true;; esac",
    "step() { false && true; true; }; step",
    "(false && true; true)",
    "true && { false; true; }",
    "true && exit 3",
]
PASSING = [
    "true && true",
    "! false",
    "false && false || true",
    "if false && true; then false; fi",
    "if ! true; then false; fi",
    "while false && true; do false; done",
    "false && exit 1",
    "false && { echo found; exit 1; }",
    "for name in a b; do test $name = a && continue; done",
    "false && true &\nwait",
    "test \"$(echo 'a && b')\" = 'a && b'",
    "test $((1 && 0)) = 0",
    "test \"$(true && cat <<END\na && b\nEND\n)\" = 'a && b'",
    "true && cat <<-END\n\ta && b\n\tEND",
    "[ ! -e missing ] && [ a != b ]",
]


@pytest.mark.parametrize("line", FAILING + PASSING)
def test_a_script_ends_at_the_first_line_that_fails(line):
    ran = subprocess.run(["/bin/sh", *shell_arguments(f"{line}\necho reached")], capture_output=True, text=True)

    assert ran.stderr == ""
    assert (ran.returncode == 0, "reached" in ran.stdout) == (line in PASSING,) * 2


def test_that_holds_for_checks_setup_fix_and_named_commands(plain):
    script = '"false && true\\ntrue"'
    plain.configure(f"commands.broken = {script}\nchecks.test = {{ run = {script}, fix = {script} }}")

    assert plain.gitext("run", "broken", "--", "word", check=False).status == 1
    checked = plain.gitext("check", "--fix", check=False).stderr
    assert "test.fix exited with status 1" in checked
    assert "test exited with status 1" in checked
    plain.configure(f"worktree.setup = {script}\nchecks.test.run = 'true'")
    assert "setup exited with status 1" in plain.gitext("check", "--clean", check=False).stderr
