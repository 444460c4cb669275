"""Looks up and changes single values in TOML and JSON documents, keeping the rest of the text as it is."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from gitext.workflow.release.edited_tree import EditedTree

Keys = tuple[str | int, ...]

_PUNCTUATION = re.compile(r"[\s:,]*")


def value_at(data: Any, *keys: str | int) -> Any:
    """Follows the keys into nested tables, and returns None where one is missing."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def table_at(data: Any, *keys: str | int) -> dict[str, Any]:
    table = value_at(data, *keys)
    return table if isinstance(table, dict) else {}


def list_at(data: Any, *keys: str | int) -> list[Any]:
    items = value_at(data, *keys)
    return items if isinstance(items, list) else []


def set_values(tree: EditedTree, path: str, values: Mapping[Keys, str]) -> None:
    """Replaces values that the document already has."""
    if not values:
        return
    text = tree.read(path)
    if path.endswith(".json"):
        for keys, value in values.items():
            start, end = _find_json_span(text, keys)
            text = text[:start] + json.dumps(value) + text[end:]
    else:
        import tomlkit

        document = tomlkit.parse(text)
        for keys, value in values.items():
            holder: Any = document
            for key in keys[:-1]:
                holder = holder[key]
            holder[keys[-1]] = value
        text = document.as_string()
    tree.write(path, text)


def _find_json_span(text: str, keys: Keys) -> tuple[int, int]:
    """Finds where a value stands, since writing the data out again would reformat the file."""
    decoder = json.JSONDecoder()

    def skip(position: int) -> int:
        gap = _PUNCTUATION.match(text, position)
        return gap.end() if gap else position

    start = skip(0)
    for wanted in keys:
        key, end = decoder.raw_decode(text, skip(start + 1))
        while key != wanted:
            _, end = decoder.raw_decode(text, skip(end))
            key, end = decoder.raw_decode(text, skip(end))
        start = skip(end)
    return start, decoder.raw_decode(text, start)[1]
