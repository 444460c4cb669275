"""Reads the YAML that people write, with every scalar as text. Its library is slow to import."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gitext.value import Value

if TYPE_CHECKING:
    from ruamel.yaml.events import Event


MAX_CHARACTERS = 1 << 16
MAX_DEPTH = 8


class Fault(Value):
    line: int | None
    problem: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.problem}" if self.line else self.problem


class YamlReader:
    """Builds strings, lists and mappings from YAML's events, which lets it refuse aliases before they expand."""

    def __init__(self, first_line: int, what: str) -> None:
        self.what = what
        self.first_line = first_line
        self.key_lines: dict[str, int] = {}
        self.faults: list[Fault] = []

    def mapping(self, lines: list[str]) -> dict[str, object]:
        from ruamel.yaml import YAML, events
        from ruamel.yaml.error import MarkedYAMLError, YAMLError

        text = "\n".join(lines)
        try:
            if len(text) > MAX_CHARACTERS:
                raise MarkedYAMLError(problem="it is past the limit of 64 KB")
            stream = YAML(typ="safe", pure=True).parse(text)
            nodes = (event for event in stream if isinstance(event, events.NodeEvent | events.CollectionEndEvent))
            first = next(nodes, None)
            found = self._node(first, nodes, 0) if first else {}
            if not isinstance(found, dict) or next(nodes, None):
                raise MarkedYAMLError(problem="it must be lines of the form key: value")
        except YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            problem = f"{self.what} is not valid YAML: {getattr(error, 'problem', 'it holds a control character')}."
            self.faults.append(Fault(line=self.first_line + (mark.line if mark else 0), problem=problem))
            return {}
        return found

    def _node(self, event: Event, rest: Iterator[Event], depth: int) -> object:
        from ruamel.yaml import events
        from ruamel.yaml.error import MarkedYAMLError

        if getattr(event, "anchor", None) or getattr(event, "tag", None):
            problem = 'anchors, aliases and tags are not allowed; put a value that starts with *, & or ! in "quotes"'
            raise MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
        if depth > MAX_DEPTH:
            raise MarkedYAMLError(problem=f"it nests deeper than {MAX_DEPTH} levels", problem_mark=event.start_mark)
        if isinstance(event, events.ScalarEvent):
            return None if not event.style and event.value.lower() in ("", "~", "null") else event.value
        items: list[object] = []
        fields: dict[str, object] = {}
        while not isinstance(child := next(rest), events.CollectionEndEvent):
            item = self._node(child, rest, depth + 1)
            if isinstance(event, events.SequenceStartEvent):
                items.append(item)
                continue
            key, line = str(item), self.first_line + child.start_mark.line
            if key in fields:
                self.faults.append(Fault(line=line, problem=f"The key {key} is there twice."))
            fields[key] = self._node(next(rest), rest, depth + 1)
            if depth == 0:
                self.key_lines[key] = line
        return items if isinstance(event, events.SequenceStartEvent) else fields
