"""What a newcomer meets first: the help, a wrong guess, a tool that is not installed, a narrow terminal."""

import os
import pty
import termios

import pytest

from gitext.cli import guide
from gitext.cli.program import COMMANDS
from gitext.errors import Refusal
from gitext.project.console import Console
from gitext.setup.ecosystems.guessing import find_missing_programs
from gitext.setup.ecosystems.proposal import Proposal


def test_the_help_fits_one_screen_with_the_everyday_commands_first_and_names_all_others(plain):
    shown = plain.gitext("-h").stdout
    lines = shown.splitlines()

    assert len(lines) < 24
    assert max(map(len, lines)) <= 80
    assert [line[:19].strip() for line in lines[4:14]] == list(guide.EVERYDAY)
    assert guide.list_commands() == set(COMMANDS)
    assert set(COMMANDS) <= set(shown.replace(",", "").split())
    assert plain.gitext(check=False).stderr == shown


def test_a_wrong_guess_names_the_command_that_was_meant(plain):
    assert plain.json("finish", check=False).error["remediation"].endswith(" worktree finish -h")
    assert [guide.find_nearest(word) for word in ("stauts", "land", "zebra")] == ["status", "worktree finish", None]


def test_a_missing_program_is_named_at_init_and_not_blamed_on_main(plain):
    assert find_missing_programs(Proposal(checks={"a": "SKIP=x absent-tool run", "b": "git status"})) == ["absent-tool"]
    repo = plain.adopt('[checks.lint]\nrun = "absent-tool check"\n')

    error = repo.worktree("change").commit({"a.txt": "a"}).finish(check=False).error

    assert "broken" not in error["message"]
    assert error["remediation"].startswith("Install the program")


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_gets_whole_words_and_an_unbroken_command(monkeypatch, no_colour):
    monkeypatch.setenv("NO_COLOR", no_colour)
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 30))
    refusal = Refusal(
        "REFUSED",
        "The commit message was refused, so nothing was committed.",
        remediation="Correct it with this: git commit --edit --file .git/kept-message",
    )
    with open(terminal, "w") as stream, monkeypatch.context() as patch:
        patch.setattr("sys.stderr", stream)
        patch.setattr(Console, "_write", lambda _self, text: written.append(text))
        written = []
        Console().show_error(refusal)
    os.close(screen)

    error, hint = ("error:", "hint:") if no_colour else ("\x1b[1;31merror:\x1b[0m", "\x1b[36mhint:\x1b[0m")
    assert "".join(written).splitlines() == [
        f"{error} The commit message was",
        "       refused, so nothing was",
        "       committed.",
        f"{hint} Correct it with this:",
        "      git commit --edit --file .git/kept-message",
    ]
