"""Adds and removes one entry of a valid JSON text, and leaves every other byte as its author wrote it."""

from __future__ import annotations

import json
import re

from gitext.value import Value

Path = tuple[str | int, ...]

_FILLER = re.compile(r"[\s,:\ufeff]*")
_DECODER = json.JSONDecoder()


class _JsonEntry(Value):
    key: str | int
    start: int
    value_start: int
    end: int


class _Container(Value):
    opening: int
    entries: tuple[_JsonEntry, ...]
    closing: int


def append(text: str, path: Path, value: object, key: str | None = None) -> str:
    """Adds to the array at `path`, or with a key to the object there."""
    container = _find_container(text, path)
    first_indent = re.search(r"\n([ \t]+)\S", text)
    step = first_indent[1] if first_indent else "  "
    newline = "\r\n" if "\r\n" in text else "\n"
    label = f"{json.dumps(key)}: " if key else ""

    if not container.entries:
        outer = newline + step * len(path)
        entry = outer + step + label + json.dumps(value, indent=step).replace("\n", outer + step)
        return text[: container.opening + 1] + entry + outer + text[container.closing :]

    last = container.entries[-1]
    lead = text[len(text[: last.start].rstrip()) : last.start]
    if "\n" in lead:
        lead = newline + lead.rpartition("\n")[2]
        entry = lead + label + json.dumps(value, indent=step).replace("\n", lead)
    else:
        entry = " " + label + json.dumps(value)
    return f"{text[: last.end]},{entry}{text[last.end :]}"


def remove(text: str, path: Path) -> str:
    """Removes the entry at `path`, with one comma."""
    container = _find_container(text, path[:-1])
    entries = container.entries
    index = [entry.key for entry in entries].index(path[-1])
    if len(entries) == 1:
        return text[: container.opening + 1] + text[container.closing :]
    if index == 0:
        return text[: entries[0].start] + text[entries[1].start :]
    return text[: entries[index - 1].end] + text[entries[index].end :]


def _find_container(text: str, path: Path) -> _Container:
    container = _parse_container(text, _skip_filler(text, 0))
    for key in path:
        container = _parse_container(text, next(entry.value_start for entry in container.entries if entry.key == key))
    return container


def _parse_container(text: str, opening: int) -> _Container:
    entries: list[_JsonEntry] = []
    start = _skip_filler(text, opening + 1)
    while text[start] not in "]}":
        key, key_end = _DECODER.raw_decode(text, start) if text[opening] == "{" else (len(entries), start)
        value_start = _skip_filler(text, key_end)
        _, end = _DECODER.raw_decode(text, value_start)
        entries.append(_JsonEntry(key=key, start=start, value_start=value_start, end=end))
        start = _skip_filler(text, end)
    return _Container(opening=opening, entries=tuple(entries), closing=start)


def _skip_filler(text: str, position: int) -> int:
    filler = _FILLER.match(text, position)
    assert filler
    return filler.end()
