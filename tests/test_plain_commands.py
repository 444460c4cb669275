"""A command that runs without click gets what click would have given it."""

import io
import itertools
import os
import pty
import random
import subprocess
import sys

import pytest

from gitext.cli import catalog, plain
from gitext.cli.command import Group
from gitext.cli.program import as_click

WORDS = ["word", "file", "folder", "approve", "bash", "", "3", "a=b"]
ODD_WORDS = ["--json", "--", "-", "-x", "--unknown"]


def commands_in(declared):
    return (
        [*itertools.chain(*map(commands_in, declared.commands.values()))] if isinstance(declared, Group) else [declared]
    )


def some_words(command, chance):
    pieces = [[chance.choice(WORDS)] for _ in range(chance.randrange(4))]
    pieces += [[word] for word in ODD_WORDS if chance.random() < 0.05]
    for option in (it for it in command.parameters if it.is_option):
        for _ in range(chance.choice([1, 1, 1, 2] if option.is_required else [0, 0, 0, 0, 1, 2])):
            takes = option.settings.get("type")
            values = [*WORDS, "--json", *4 * (takes.settings.get("choices", []) if takes else [])]
            name = chance.choice([name for name in option.names if name.startswith("-")])
            pieces.append([name] if option.settings.get("is_flag") else [name, chance.choice(values)])
    chance.shuffle(pieces)
    return list(itertools.chain(*pieces))


def comparable(values):
    return {name: getattr(value, "name", value) for name, value in values.items()}


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("name", catalog.COMMANDS)
def test_whatever_it_accepts_click_reads_the_same_way(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()

    chance = random.Random(name)

    for command in commands_in(catalog.declared(name)):
        by_click = as_click(command)
        accepted = 0
        for words in (some_words(command, chance) for _ in range(300)):
            if (values := plain.values_for(command, words)) is not None:
                accepted += 1
                with by_click.make_context(command.name, list(words)) as context:
                    assert context.args == []
                    assert context.params.pop("wants_json") == ("--json" in words)
                    assert comparable(context.params) == comparable(values), (command.name, words)
        assert accepted, command.name


def test_click_is_imported_only_when_the_words_do_not_plainly_fit(repo):
    def imports_click(*words, **variables):
        outcome = repo.run(sys.executable, "-X", "importtime", "-m", "gitext", *words, check=False, env=variables)
        return outcome.status, "| click" in " ".join(outcome.stderr.split())

    assert imports_click("status", "--json") == (0, False)
    assert imports_click("worktree", "add", "a") == (0, False)
    assert imports_click("check", "--no-cache") == (0, False)
    assert imports_click("worktree", "add", "b", "--base=main") == (0, True)
    assert imports_click("status", "too", "many") == (2, True)
    assert imports_click("worktree") == (2, True)
    assert imports_click("env", "export", GITEXT_ENV="nonsense") == (2, True)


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
