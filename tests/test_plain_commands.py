"""The commands that run without click do what they do with it."""

import importlib
import inspect
import sys

import click
import pytest

from gitext.cli import plain
from gitext.cli.program import program


@pytest.mark.parametrize("words", plain.COMMANDS)
def test_its_arguments_and_defaults_are_those_that_click_gives(words):
    command = program
    for word in words:
        command = command.get_command(click.Context(command), word)
    name, most = plain.COMMANDS[words]
    _session, *parameters = inspect.signature(
        importlib.import_module(f"gitext.cli.plain.{name}").run
    ).parameters.values()

    defaults = {it.name: () if it.kind == it.VAR_POSITIONAL else it.default for it in parameters}
    by_click = command.make_context(name, []).params

    assert defaults.items() <= by_click.items()
    assert not any(value for key, value in by_click.items() if key not in defaults)
    counts = [it.nargs for it in command.params if isinstance(it, click.Argument)]
    assert most == (sys.maxsize if -1 in counts else sum(counts))


def test_click_is_imported_only_when_there_is_something_to_parse(repo):
    def imports_click(*words):
        outcome = repo.run(sys.executable, "-X", "importtime", "-m", "gitext", *words, check=False)
        return outcome.status, "| click" in " ".join(outcome.stderr.split())

    assert imports_click("status", "--json") == (0, False)
    assert imports_click("check") == (0, False)
    assert imports_click("check", "--no-cache") == (0, True)
    assert imports_click("status", "too", "many") == (2, True)
