"""A command that runs without click gets what click would have given it."""

import io
import itertools
import sys

import click
import pytest

from gitext.cli import catalog, plain
from gitext.cli.command import Group
from gitext.cli.program import as_click

WORDS = ["word", "file", "folder", "approve", "bash", ""]


def commands_in(declared):
    return (
        [*itertools.chain(*map(commands_in, declared.commands.values()))] if isinstance(declared, Group) else [declared]
    )


def comparable(values):
    return {name: value.name if isinstance(value, io.IOBase) else value for name, value in values.items()}


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("name", catalog.COMMANDS)
def test_whatever_it_accepts_click_reads_the_same_way(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()

    for command in commands_in(catalog.declared(name)):
        by_click = as_click(command)
        accepted = 0
        for words in itertools.chain(*(itertools.product(WORDS, repeat=count) for count in range(4))):
            if (values := plain.values_for(command, list(words))) is not None:
                accepted += 1
                with by_click.make_context(command.name, list(words)) as context:
                    assert context.args == []
                    assert comparable(context.params) == comparable(values) | {"wants_json": False}, (
                        command.name,
                        words,
                    )
        needs_an_option = any(it.required for it in by_click.params if isinstance(it, click.Option))
        assert bool(accepted) != needs_an_option, command.name


def test_click_is_imported_only_when_there_is_something_to_parse(repo):
    def imports_click(*words, **variables):
        outcome = repo.run(sys.executable, "-X", "importtime", "-m", "gitext", *words, check=False, env=variables)
        return outcome.status, "| click" in " ".join(outcome.stderr.split())

    assert imports_click("status", "--json") == (0, False)
    assert imports_click("worktree", "add", "a") == (0, False)
    assert imports_click("check", "--no-cache") == (0, True)
    assert imports_click("status", "too", "many") == (2, True)
    assert imports_click("worktree") == (2, True)
    assert imports_click("env", "export", GITEXT_ENV="nonsense") == (2, True)
