"""Reads package.yaml, .agent/workspace.yaml and a package's lock."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

from gitext.markdown import YamlReader
from gitext.project.cache import Cache
from gitext.project.config.model import CheckConfig, CommandConfig
from gitext.project.packages.contents import PackageInvalid
from gitext.value import Value

if TYPE_CHECKING:
    from pydantic import Field

    from gitext.project.constraints import AbleToRestage, CommandPattern, Name, ObjectId, OrItsCommand

ValueT = TypeVar("ValueT", bound=Value)

MANIFEST = "package.yaml"


class ShellTrigger(Value):
    """A trigger as agent-workspace has it: on the text of a shell command."""

    match: CommandPattern
    run: Name
    delivery: Literal["defer", "wake"] = "defer"
    description: str = ""


class WorkspaceCommand(CommandConfig):
    """A command as agent-workspace has it. It sets no time limit, and its watchers wait for up to a day."""

    timeout: Annotated[float, Field(gt=0)] = 25 * 3600


class Workspace(Value):
    """What .agent/workspace.yaml holds."""

    version: str = ""
    commands: dict[Name, Annotated[WorkspaceCommand, OrItsCommand]] = {}
    triggers: dict[Name, ShellTrigger] = {}


class Manifest(Workspace):
    """What a package's package.yaml holds."""

    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=50)]
    description: str = ""
    checks: dict[Name, Annotated[CheckConfig, AbleToRestage]] = {}


class PackageLock(Value):
    """Where an installed package came from, and the digest of its files."""

    source: str
    ref: str | None = None
    subdir: str = ""
    commit: ObjectId | None = None
    digest: str
    checks: dict[Name, tuple[Literal["commit", "finish", "push"], ...]] = {}
    """Each check's stages, so that a damaged package still fails the gates that it belongs to."""


def from_yaml(kind: type[ValueT], content: bytes, origin: str, cache: Cache) -> ValueT:
    return _read(kind, content, origin, cache, _parse_yaml)


def lock_from(content: bytes, origin: str, cache: Cache) -> PackageLock:
    return _read(PackageLock, content, origin, cache, json.loads)


def _read(kind: type[ValueT], content: bytes, origin: str, cache: Cache, parse: Callable[[str], object]) -> ValueT:
    """Parses and validates a file, once for each content. An error names `origin` as its source."""

    def validate() -> ValueT | str:
        from gitext.project import validation

        try:
            return validation.validate(kind, parse(content.decode("utf-8-sig")))
        except UnicodeDecodeError:
            return "it is not UTF-8 text"
        except (ValueError, RecursionError, validation.Invalid) as error:
            return str(error)

    outcome = cache.remember(kind.__name__.lower(), content, validate)
    if isinstance(outcome, str):
        raise PackageInvalid(f"{origin} is not valid: {outcome.rstrip('.')}.")
    return outcome


def _parse_yaml(text: str) -> object:
    reader = YamlReader(first_line=1, what="It")
    fields = reader.mapping(text.split("\n"))
    if reader.faults:
        raise ValueError(reader.faults[0])
    return {key: value for key, value in fields.items() if value is not None}
