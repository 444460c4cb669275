"""Runs a command whose words plainly fit its declaration. Importing click would be a third of its time.

Everything else is left to click: help, every error, `--`, `--name=value`, numbers, and a value that starts with a dash.
"""

from __future__ import annotations

import os
import sys

from gitext.cli import catalog
from gitext.cli.command import INPUT_FILE, Command, Group, Parameter, Session, Takes

_JSON = "--json"


class _LeftToClick(Exception):
    pass


def run(session: Session, arguments: list[str]) -> int | None:
    """The exit status, or None if click must take over."""
    words = arguments[1:] if arguments[:1] == [_JSON] else arguments
    found = catalog.declared(words[0]) if words else None
    depth = 1
    while isinstance(found, Group):
        found = found.commands.get(words[depth]) if depth < len(words) else None
        depth += 1
    values = values_for(found, words[depth:]) if found else None
    if found is None or values is None:
        return None
    session.command = tuple(words[:depth])
    return found.run(session, values)


def values_for(command: Command, words: list[str]) -> dict[str, object] | None:
    """What click would pass to the command's function."""
    try:
        given = _sorted_out(command, words)
        return {parameter.key: _value(parameter, given.get(parameter.key, [])) for parameter in command.parameters}
    except _LeftToClick:
        return None


def _sorted_out(command: Command, words: list[str]) -> dict[str, list[str]]:
    """The words that each parameter gets."""
    options = {name: it for it in command.parameters if it.is_option for name in it.names if name.startswith("-")}
    mixes = command.settings.get("context_settings", {}).get("allow_interspersed_args", True)
    given: dict[str, list[str]] = {}
    operands: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if not word.startswith("-"):
            operands.append(word)
        elif (operands and not mixes) or (word not in options and word != _JSON):
            raise _LeftToClick
        elif option := options.get(word):
            text = "" if option.settings.get("is_flag") else next(remaining, "-")
            given.setdefault(option.key, []).append(text)
    for argument in (it for it in command.parameters if not it.is_option):
        count = len(operands) if argument.is_repeatable else 1
        given[argument.key], operands = operands[:count], operands[count:]
    if operands:
        raise _LeftToClick
    return given


def _value(parameter: Parameter, words: list[str]) -> object:
    settings = parameter.settings
    if settings.get("is_flag"):
        return bool(words)
    if not words and (parameter.is_required or settings.get("envvar", "") in os.environ):
        raise _LeftToClick
    if not words and settings.get("default") != "-":
        return tuple(settings.get("default", ())) if parameter.is_repeatable else settings.get("default")
    values = tuple(_converted(word, settings.get("type")) for word in words or ["-"])
    return values if parameter.is_repeatable else values[-1]


def _converted(word: str, takes: Takes | None) -> object:
    if takes == INPUT_FILE and word == "-":
        return sys.stdin.buffer
    if word.startswith("-"):
        raise _LeftToClick
    if takes is None or (takes.name == "Choice" and word in takes.settings["choices"]):
        return word
    if (
        takes.name == "Path"
        and os.access(word, os.R_OK)
        and (takes.settings.get("file_okay", True) or os.path.isdir(word))
    ):
        return word
    if takes == INPUT_FILE and os.access(word, os.R_OK) and os.path.isfile(word):
        return open(word, "rb")
    raise _LeftToClick
