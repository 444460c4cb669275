"""Keeps a Value in a JSON file, for local state that must outlive an upgrade."""

from __future__ import annotations

from typing import TypeVar

from gitext import files, quick_json
from gitext.value import Value, as_data

ValueT = TypeVar("ValueT", bound=Value)


def save(path: str, value: Value) -> None:
    """The Value's fields must be strings, numbers or flat tuples of them."""
    files.write_atomically(path, quick_json.dumps({"version": 1, **as_data(value)}).encode() + b"\n")


def load(path: str, kind: type[ValueT]) -> ValueT | None:
    """What `save` wrote, or None. A power cut can leave a file empty, cut short or full of zeros."""
    content = files.read_bytes(path)
    if not content:
        return None
    try:
        known = {name: value for name, value in quick_json.loads(content.decode()).items() if name in kind.FIELDS}
        return kind(**{name: tuple(value) if isinstance(value, list) else value for name, value in known.items()})
    except (ValueError, AttributeError):
        # It is no JSON object, or lacks a field.
        return None
