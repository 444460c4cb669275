"""Runs a command that was given no option. Importing click would be a third of its time, with nothing to parse.

Whatever is not plainly right is left to click, which words every error.
"""

from __future__ import annotations

import os

from gitext.cli import catalog
from gitext.cli.command import Command, Group, Parameter, Session, Takes


class _LeftToClick(Exception):
    pass


def run(session: Session, words: list[str]) -> int | None:
    """The exit status, or None if click must take over."""
    if any(word.startswith("-") for word in words):
        return None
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
    left = list(words)
    try:
        values = {_key(it): _default(it) for it in command.parameters if it.is_option}
        given = {it.names[0]: (it, _taken(it, left)) for it in command.parameters if not it.is_option}
        return None if left else values | {name: _converted(it, taken) for name, (it, taken) in given.items()}
    except _LeftToClick:
        return None


def _key(option: Parameter) -> str:
    """Its name without dashes if it has one, else its first long one."""
    named = [name for name in option.names if not name.startswith("-")]
    return named[0] if named else next(it for it in option.names if it.startswith("--"))[2:].replace("-", "_")


def _default(option: Parameter) -> object:
    settings = option.settings
    if settings.get("required") or settings.get("envvar", "") in os.environ:
        raise _LeftToClick
    if settings.get("multiple"):
        return tuple(settings.get("default", ()))
    return settings.get("default", False if settings.get("is_flag") else None)


def _taken(argument: Parameter, left: list[str]) -> list[str]:
    takes_all = argument.settings.get("nargs") == -1
    taken = left[: None if takes_all else 1]
    del left[: len(taken)]
    if "default" in argument.settings:
        return taken or [argument.settings["default"]]
    if not taken and argument.settings.get("required", not takes_all):
        raise _LeftToClick
    return taken


def _converted(argument: Parameter, taken: list[str]) -> object:
    takes: Takes | None = argument.settings.get("type")
    values = tuple(_as(takes, word) if takes else word for word in taken)
    return values if argument.settings.get("nargs") == -1 else next(iter(values), None)


def _as(takes: Takes, word: str) -> object:
    if takes.name == "Choice" and word in takes.settings["choices"]:
        return word
    is_readable = word != "-" and os.access(word, os.R_OK)
    if takes.name == "Path" and is_readable and (takes.settings.get("file_okay", True) or os.path.isdir(word)):
        return word
    if takes.name == "File" and is_readable and os.path.isfile(word):
        return open(word, "rb")
    raise _LeftToClick
