"""How a command is declared: with click's words and settings, but without importing it.

`program.py` hands the declarations to click. `plain.py` spares that where the words plainly fit.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from gitext.cli.session import Reply as Reply
from gitext.cli.session import Session as Session
from gitext.cli.session import Table as Table
from gitext.value import Value

Function = Callable[..., Reply | None]


class Takes(Value):
    """One of click's parameter types, by its name and settings."""

    name: str
    settings: dict[str, Any]


def choice(choices: Iterable[str], **settings: bool) -> Takes:
    return Takes(name="Choice", settings={"choices": list(choices), **settings})


def at_least(least: int) -> Takes:
    return Takes(name="IntRange", settings={"min": least})


def path(**settings: bool) -> Takes:
    return Takes(name="Path", settings=settings)


SECONDS = Takes(name="FloatRange", settings={"min": 0})
INPUT_FILE = Takes(name="File", settings={"mode": "rb"})


class Parameter(Value):
    """Also the decorator that gives it to a command's function."""

    names: tuple[str, ...]
    settings: dict[str, Any]

    @property
    def is_option(self) -> bool:
        return self.names[0].startswith("-")

    @property
    def key(self) -> str:
        """The function's name for it: the one without dashes, else the first long one."""
        named = (name for name in self.names if not name.startswith("-"))
        return next(named, None) or next(name[2:] for name in self.names if name.startswith("--")).replace("-", "_")

    @property
    def is_repeatable(self) -> bool:
        return bool(self.settings.get("multiple")) or self.settings.get("nargs") == -1

    @property
    def is_required(self) -> bool:
        is_optional = self.is_option or self.is_repeatable or "default" in self.settings
        return bool(self.settings.get("required", not is_optional))

    def __call__(self, function: Function) -> Function:
        vars(function).setdefault("parameters", []).insert(0, self)
        return function


def argument(name: str, **settings: Any) -> Parameter:
    return Parameter(names=(name,), settings=settings)


def option(*names: str, **settings: Any) -> Parameter:
    return Parameter(names=names, settings=settings)


class Command:
    """Its function takes the Session and the parameters. It returns a Reply, or None if it has shown its own."""

    def __init__(self, name: str, function: Function, settings: dict[str, Any]) -> None:
        self.name = name
        self.function = function
        self.settings = settings
        self.parameters: list[Parameter] = vars(function).get("parameters", [])

    def run(self, session: Session, values: dict[str, object]) -> int:
        reply = self.function(session, **values)
        if reply:
            session.show(reply)
        return reply.status if reply else 0


class Group:
    def __init__(self, name: str, summary: str) -> None:
        self.name = name
        self.summary = summary
        self.commands: dict[str, Command | Group] = {}

    def add(self, *commands: Command | Group) -> None:
        self.commands.update((command.name, command) for command in commands)


def command(name: str, group: Group | None = None, **settings: Any) -> Callable[[Function], Command]:
    def decorate(function: Function) -> Command:
        made = Command(name, function, settings)
        if group:
            group.add(made)
        return made

    return decorate


dry_run_option = option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
