"""The one validator: checks outside data against a Value's annotations, with pydantic.

Importing this module costs more than most commands take, so callers import it late and cache its results.
"""

from __future__ import annotations

import difflib
import functools
import sys
import warnings
from typing import Annotated, Any, Literal, TypeVar, cast

import pydantic

from gitext import constraints
from gitext.value import Value

ValueT = TypeVar("ValueT", bound=Value)
Unknown = Literal["forbid", "ignore"]

_MODELS: dict[tuple[type[Value], Unknown], type[pydantic.BaseModel]] = {}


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
    try:
        return kind(**vars(_model(kind, unknown).model_validate(data)))
    except pydantic.ValidationError as error:
        raise Invalid([_fault(_model(kind, unknown), dict(detail)) for detail in error.errors()]) from None


def json_schema(kind: type[Value], unknown: Unknown = "forbid") -> dict[str, Any]:
    return _model(kind, unknown).model_json_schema()


class _Names(dict[str, object]):
    """Resolves the names in a Value's annotations, turning each nested Value into its model."""

    def __init__(self, owner: type[Value], unknown: Unknown) -> None:
        super().__init__(vars(constraints) | vars(sys.modules[owner.__module__]))
        self.unknown: Unknown = unknown

    def __getitem__(self, name: str) -> object:
        found = super().__getitem__(name)
        if isinstance(found, type) and issubclass(found, Value):
            build = pydantic.AfterValidator(lambda model: found(**vars(model)))
            return Annotated[_model(found, self.unknown), build]
        return found


def _model(kind: type[Value], unknown: Unknown) -> type[pydantic.BaseModel]:
    if (kind, unknown) not in _MODELS:
        _MODELS[kind, unknown] = _build_model(kind, unknown)
    return _MODELS[kind, unknown]


def _build_model(kind: type[Value], unknown: Unknown) -> type[pydantic.BaseModel]:
    fields: dict[str, Any] = {}
    for name, owner in kind.FIELDS.items():
        annotation = eval(owner.__annotations__[name], {}, _Names(owner, unknown))
        default = getattr(kind, name, ...)
        if isinstance(default, Value):
            default = pydantic.Field(default_factory=default.replace)
        fields[name] = (annotation, default)
    config = pydantic.ConfigDict(extra=unknown, allow_inf_nan=False)
    with warnings.catch_warnings():
        # A field may be called `copy`; the model is only ever read through `vars`.
        warnings.filterwarnings("ignore", "Field name .* shadows")
        return pydantic.create_model(kind.__name__, __config__=config, __doc__=kind.__doc__, **fields)


def _fault(model: type[pydantic.BaseModel], detail: dict[str, Any]) -> Fault:
    place = tuple(part for part in detail["loc"] if part != "[key]")
    problem = detail["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if detail["type"] == "extra_forbidden":
        known = _keys_at(model, place[:-1])
        nearest = difflib.get_close_matches(str(place[-1]).lower(), known, n=1)
        problem = f"unknown key; did you mean {nearest[0]}?" if nearest else f"unknown key; use {', '.join(known)}"
    elif detail["type"] == "missing":
        problem = "is required"
    elif detail["type"] == "tuple_type":
        problem = "should be a list, in [square brackets]"
    elif detail["type"] in ("model_type", "dict_type"):
        problem = "should be a table of keys and values"
    return Fault(place=place, problem=problem)


@functools.cache
def _schema_of(model: type[pydantic.BaseModel]) -> dict[str, Any]:
    """Building it takes milliseconds, and a file can hold thousands of unknown keys."""
    return model.model_json_schema()


def _keys_at(model: type[pydantic.BaseModel], place: tuple[str | int, ...]) -> list[str]:
    root = _schema_of(model)

    def follow(schema: dict[str, Any]) -> dict[str, Any]:
        schema = schema.get("anyOf", [schema])[0]
        return cast("dict[str, Any]", root["$defs"][schema["$ref"].split("/")[-1]] if "$ref" in schema else schema)

    schema = root
    for part in place:
        entries = [*schema.get("patternProperties", {}).values(), schema.get("additionalProperties", {})]
        inner: dict[str, Any] = schema.get("properties", {}).get(part) or schema.get("items") or entries[0]
        schema = follow(inner)
    return list(schema.get("properties", {}))
