"""Turns a Value's annotations into a schema for pydantic's core.

pydantic would do this itself, but importing the part of it that does takes longer than most commands.
"""

from __future__ import annotations

import sys
import types
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from gitext.project import constraints
from gitext.project.constraints import AfterValidator, BeforeValidator, Field
from gitext.value import Value

Schema = dict[str, Any]
Unknown = Literal["forbid", "ignore"]

_PLAIN: dict[object, Schema] = {
    str: {"type": "str"},
    int: {"type": "int"},
    bool: {"type": "bool"},
    float: {"type": "float", "allow_inf_nan": False},
}


def of_value(kind: type[Value], unknown: Unknown) -> Schema:
    table = {
        "type": "typed-dict",
        "fields": {name: _field(kind, name, annotation, unknown) for name, annotation in _annotations(kind).items()},
        "extra_behavior": unknown,
        "cls": kind,
    }
    return {**_around("function-after", lambda fields: kind(**fields), table), "ref": kind.__name__}


def _annotations(kind: type[Value]) -> dict[str, Any]:
    return {
        name: eval(owner.__annotations__[name], vars(constraints) | vars(sys.modules[owner.__module__]))
        for name, owner in kind.FIELDS.items()
    }


def _field(kind: type[Value], name: str, annotation: Any, unknown: Unknown) -> Schema:
    schema = _of(annotation, unknown, {})
    default = getattr(kind, name, ...)
    if default is not ... and not isinstance(default, Value):
        schema = {"type": "default", "schema": schema, "default": default}
    marks = getattr(annotation, "__metadata__", ())
    meanings = [mark.description for mark in marks if isinstance(mark, Field) and mark.description]
    metadata = {"pydantic_js_updates": {"description": meanings[-1]}} if meanings else {}
    return {"type": "typed-dict-field", "schema": schema, "required": default is ..., "metadata": metadata}


def _of(annotation: Any, unknown: Unknown, limits: Schema) -> Schema:
    """`limits` are those of the Fields around the annotation."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _marked(parts[0], parts[1:], unknown, limits)
    if origin in (Union, types.UnionType):
        (inner,) = set(parts) - {type(None)}
        return {"type": "nullable", "schema": _of(inner, unknown, limits)}
    if origin is Literal:
        literal = {"type": "literal", "expected": list(parts)}
        return _around("function-before", _no_boolean, literal) if int in map(type, parts) else literal
    if origin is tuple:
        return {"type": "tuple", "items_schema": [_of(parts[0], unknown, {})], "variadic_item_index": 0, **limits}
    if origin is dict:
        keys, values = (_of(part, unknown, {}) for part in parts)
        return {"type": "dict", "keys_schema": keys, "values_schema": values, **limits}
    if annotation in (int, float):
        return _around("function-before", _no_boolean, _PLAIN[annotation] | limits)
    return _PLAIN[annotation] | limits if annotation in _PLAIN else of_value(annotation, unknown)


def _no_boolean(given: object) -> object:
    """pydantic takes true for 1. Its strict mode would also refuse a number in quotes, whose meaning is clear."""
    if isinstance(given, bool):
        raise ValueError("should be a number, not true or false")
    return given


def _marked(annotation: Any, marks: tuple[object, ...], unknown: Unknown, limits: Schema) -> Schema:
    for mark in marks:
        if isinstance(mark, Field):
            limits = limits | mark.limits
    schema = _of(annotation, unknown, limits)
    for mark in marks:
        if isinstance(mark, AfterValidator | BeforeValidator):
            schema = _around(
                "function-after" if isinstance(mark, AfterValidator) else "function-before", mark.run, schema
            )
    return schema


def _around(moment: str, function: object, schema: Schema) -> Schema:
    return {"type": moment, "function": {"type": "no-info", "function": function}, "schema": schema}


def keys_at(schema: Schema, place: tuple[str | int, ...]) -> list[str]:
    """The keys that the table at that place in the data may have."""
    while "schema" in schema:
        schema = schema["schema"]
    if not place:
        return list(schema["fields"])
    if "fields" in schema:
        return keys_at(schema["fields"][place[0]], place[1:])
    return keys_at(schema.get("values_schema") or schema["items_schema"][0], place[1:])
