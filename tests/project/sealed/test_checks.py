"""Checks that ask for a scope."""

import base64
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from gitext.checks.masking import Masker

FILE = ".repo/env.toml"
CONFIG = """\
[checks.scoped]
run = 'echo "got $WORD"; echo "$WORD" >&2; test "$WORD" = "$(cat expected)"'
paths = ["expected"]
env = "dev"
[checks.other]
run = 'test -z "$WORD$GITEXT_ENV_KEY"'
"""


def test_values_reach_one_check_masked_and_a_pass_ends_with_them(sealed, home):
    [key_file] = (home / ".config/gitext/keys").iterdir()
    in_ci = {"env": {"GITEXT_ENV_KEY": key_file.read_text()}, "check": False}
    key_file.unlink()
    sealed.gitext("env", "set", "WORD", "--scope", "dev", stdin="first-secret")
    sealed.commit({FILE: sealed.read(FILE), "expected": "first-secret"}).configure(CONFIG)
    assert sealed.json("check", "--clean", check=False).error["code"] == "ENV_KEY_MISSING"
    assert sealed.json("check", "--clean", **in_ci).status == 0

    sealed.gitext("env", "set", "WORD", "--scope", "dev", stdin="second-secret")
    sealed.commit({FILE: sealed.read(FILE)})
    failed = sealed.json("check", "--clean", **in_ci)

    assert failed.error["fields"]["tail"] == "got ***\n***"
    assert Path(failed.error["fields"]["log"]).read_text() == "got ***\n***\n"
    assert "second-secret" not in failed.stdout + sealed.git("log", "-p", "refs/notes/repo/checks")


def test_a_value_is_masked_in_the_names_of_failing_tests(sealed):
    sealed.gitext("env", "set", "WORD", "--scope", "dev", stdin="top<secret")
    sealed.write({"report.xml": '<testsuite><testcase name="logs in as top&lt;secret"><error/></testcase></testsuite>'})
    sealed.write({".repo/config.toml": '[checks.test]\nrun = "cp report.xml $GITEXT_REPORT; false"\nenv = "dev"\n'})

    failed = sealed.json("check", check=False)

    assert failed.error["fields"]["failed_tests"] == ["logs in as ***"]
    assert "secret" not in failed.stdout


def test_a_branch_can_neither_take_prod_nor_swap_its_gates_programs(sealed):
    sealed.write({".repo/config.toml": '[checks.live]\nrun = "true"\nenv = "prod"\n'})
    assert sealed.json("check", check=False).error["code"] == "ENV_PROD_NOT_ALLOWED"
    sealed.git("config", "gitext.prodChecks", "true")
    sealed.gitext("check")

    sealed.write({FILE: sealed.read(FILE) + 'PATH = "fakes"\n'})
    refused = sealed.gitext("check", check=False)
    assert refused.status == 1 and "sets PATH" in refused.stderr


@given(st.lists(st.sampled_from(["a", "\n", "top-secret", "top-secret-too", "top"])), st.integers(1, 30))
def test_output_is_masked_wherever_it_is_cut(words, size):
    text = " ".join(words).encode()
    masker = Masker(["top-secret", "top-secret-too"])
    written = b"".join(masker.feed(text[start : start + size]) for start in range(0, len(text), size))
    assert written + masker.feed(b"") == text.replace(b"top-secret-too", b"***").replace(b"top-secret", b"***")


def test_a_value_is_masked_inside_longer_base64():
    for user in ("a", "ab", "abc"):
        masker = Masker(["top-secret-password"])
        header = base64.b64encode(f"{user}:top-secret-password\n".encode())

        before, mask, after = (masker.feed(header) + masker.feed(b"")).partition(b"***")

        assert mask and len(before + after) <= 12


def test_a_linters_report_is_masked_too(sealed):
    sealed.gitext("env", "set", "WORD", "--scope", "dev", stdin="top-secret")
    sealed.write({".repo/config.toml": '[checks.lint]\nrun = "echo got $WORD"\nenv = "dev"\nformat = "sarif"\n'})
    assert sealed.json("check", check=False).error["fields"]["tail"] == "got ***"

    sealed.write({FILE: "not TOML"})
    assert "lint did not run" in sealed.gitext("check", check=False).stderr
