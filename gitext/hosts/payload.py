"""Reads the JSON that a host sends, trusting none of it to have the documented type."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Sequence
from typing import BinaryIO

from gitext.agents.events import Event, EventKind, Replacement, ToolCall
from gitext.agents.shell.model import Read, Search
from gitext.errors import UsageError

MAX_BYTES = 16 << 20

_UPDATE = "*** Update File: "
_FILE_HEADERS = ("*** Add File: ", "*** Delete File: ", _UPDATE)
_MOVE = "*** Move to: "


class BadInput(UsageError):
    """The payload cannot be used. The message never quotes it, as it holds prompts, files and addresses."""

    def __init__(self, message: str) -> None:
        super().__init__("BAD_HOOK_INPUT", message)


class Payload:
    def __init__(self, fields: object) -> None:
        if not isinstance(fields, dict):
            raise BadInput("The payload, or its tool input, is not a JSON object.")
        self._fields: dict[str, object] = fields

    @classmethod
    def read(cls, stream: BinaryIO) -> Payload:
        content = stream.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            # A host takes a broken pipe for a failed hook.
            while stream.read(1 << 20):
                pass
            raise BadInput(f"The payload is larger than the limit of {MAX_BYTES >> 20} MB.")
        try:
            return cls(json.loads(content.decode("utf-8-sig", "surrogateescape")))
        except (ValueError, RecursionError):
            raise BadInput("The payload is not JSON.") from None

    def is_set(self, name: str) -> bool:
        return bool(self._fields.get(name))

    def is_zero(self, name: str) -> bool:
        value = self._fields.get(name)
        return type(value) is int and value == 0

    def is_off(self, name: str) -> bool:
        return self._fields.get(name) is False

    def text(self, *names: str) -> str:
        """Returns the first of these fields that holds text, else ""."""
        return next((value for name in names if isinstance(value := self._fields.get(name), str) and value), "")

    def required(self, *names: str) -> str:
        if text := self.text(*names):
            return text
        raise BadInput(f"The payload has no text in {' or '.join(names)}.")

    def texts(self, name: str) -> tuple[str, ...]:
        value = self._fields.get(name)
        return tuple(text for text in value if isinstance(text, str)) if isinstance(value, list) else ()

    def part(self, name: str) -> Payload:
        return Payload(self._fields.get(name))

    def folder(self) -> str:
        return os.path.abspath(self.text("cwd") or ".")


def read_event(
    host: str, kind: EventKind | None, payload: Payload, read_tool_call: Callable[[Payload], ToolCall | None]
) -> Event:
    """Reads the fields that most hosts share. Each adapter adds its own, and replaces any that it names otherwise."""
    if kind is None:
        raise BadInput("gitext does not know this event.")
    return Event(
        kind=kind,
        host=host,
        session=payload.text("session_id"),
        folder=payload.folder(),
        subagent=payload.text("agent_id"),
        call=read_tool_call(payload) if kind in ("before-tool", "after-tool", "after-command") else None,
        answer=payload.text("last_assistant_message"),
        continued=payload.is_set("stop_hook_active"),
    )


def make_shell_call(line: str, folder: str, below: str = "") -> ToolCall:
    return ToolCall(folder=os.path.join(folder, below) if below else folder, line=line)


def make_read_call(paths: Sequence[str], folder: str, search: Search | None = None) -> ToolCall:
    reads = (Read(path=os.path.join(folder, os.path.expanduser(path)), search=search) for path in paths)
    return ToolCall(folder=folder, reads=tuple(reads))


def make_search_call(given: Payload, folder: str, *, shows_lines: bool = True, ignores_case: bool = False) -> ToolCall:
    """Makes the call of a search tool. Most hosts' are ripgrep with `--hidden`, under much the same names."""
    # A comma separates globs, unless it stands in braces.
    globs = [glob for word in given.text("glob").split() for glob in ([word] if "{" in word else word.split(","))]
    search = Search(
        patterns=(given.required("pattern"),) if shows_lines else (),
        syntax="fixed" if given.is_set("literal") else "perl",
        ignores_case=ignores_case or given.is_set("-i") or given.is_set("ignore_case"),
        globs=tuple(filter(None, globs)),
        globs_override=True,
        extensions=tuple(given.text("type").split()),
    )
    return make_read_call(given.texts("paths") or [given.text("path", "paths", "file_path") or "."], folder, search)


def make_patch_call(patch: str, folder: str) -> ToolCall:
    """Makes the call that a patch of the `apply_patch` tool stands for. A move writes two files."""
    paths = []
    is_updating = False
    for line in patch.split("\n"):
        # A header may be indented, but within an update an indented line is the file's own text.
        header = line if is_updating else line.lstrip()
        if header.startswith((*_FILE_HEADERS, _MOVE)):
            paths.append(header.partition(": ")[2].strip())
            is_updating = header.startswith((_UPDATE, _MOVE))
    return ToolCall(folder=folder, paths=tuple(paths), replacements=tuple(_read_hunks(patch, folder)))


def _read_hunks(patch: str, folder: str) -> Iterator[Replacement]:
    """Yields each hunk of a patch's updates, as the text that it finds and the text that it leaves."""
    for section in f"\n{patch}".split(f"\n{_UPDATE}")[1:]:
        name, _, body = section.partition("\n")
        for hunk in f"\n{body}".partition("\n*** ")[0].split("\n@@"):
            # The first line is the rest of the hunk's header.
            lines = hunk.split("\n")[1:]
            old, new = ("\n".join(line[1:] for line in lines if not line.startswith(mark)) for mark in "+-")
            if old:
                yield Replacement(path=os.path.join(folder, name.strip()), old=old, new=new)
