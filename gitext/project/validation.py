"""The one validator: checks outside data against a Value's annotations, with pydantic's core.

It needs `typing`, which a hook cannot afford each time, so callers import it late and cache its results.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

from gitext import compiled
from gitext.project import core_schemas
from gitext.project.core_schemas import Unknown
from gitext.value import Value

if TYPE_CHECKING:
    import pydantic_core as core
else:
    # The package's own module only names these and defines types for annotations, which takes 17 ms.
    core = compiled.part("pydantic_core", "_pydantic_core")

ValueT = TypeVar("ValueT", bound=Value)

_PREPARED: dict[tuple[type[Value], Unknown], tuple[core_schemas.Schema, core.SchemaValidator]] = {}


class Invalid(Exception):
    """The data does not fit; `faults` has one sentence for each place."""

    def __init__(self, faults: list[Fault]) -> None:
        super().__init__("; ".join(map(str, faults)))
        self.faults = faults


class Fault(Value):
    place: tuple[str | int, ...]
    problem: str

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.place))}: {self.problem}" if self.place else self.problem


def validate(kind: type[ValueT], data: object, unknown: Unknown = "forbid") -> ValueT:
    if (kind, unknown) not in _PREPARED:
        schema = core_schemas.of_value(kind, unknown)
        _PREPARED[kind, unknown] = schema, core.SchemaValidator(schema)
    schema, validator = _PREPARED[kind, unknown]
    try:
        valid: ValueT = validator.validate_python(data)
    except core.ValidationError as error:
        raise Invalid([_fault(schema, dict(detail)) for detail in error.errors(include_url=False)]) from None
    return valid


def _fault(schema: core_schemas.Schema, detail: dict[str, Any]) -> Fault:
    place = tuple(part for part in detail["loc"] if part != "[key]")
    problem = detail["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if detail["type"] == "extra_forbidden":
        import difflib

        known = core_schemas.keys_at(schema, place[:-1])
        nearest = difflib.get_close_matches(str(place[-1]).lower(), known, n=1)
        problem = f"unknown key; did you mean {nearest[0]}?" if nearest else f"unknown key; use {', '.join(known)}"
    elif detail["type"] == "missing":
        problem = "is required"
    elif detail["type"] == "tuple_type":
        problem = "should be a list, in [square brackets]"
    elif detail["type"] == "dict_type":
        problem = "should be a table of keys and values"
    return Fault(place=place, problem=problem)
