"""Cuts a TOML, JSON or YAML text into parts, at the places that tree-sitter gives."""

from __future__ import annotations

import statistics
from collections import Counter

import tree_sitter_json
import tree_sitter_toml
import tree_sitter_yaml
from tree_sitter import Language, Node, Parser

from gitext.value import Value
from gitext.workflow.conflicts.data import items
from gitext.workflow.conflicts.data.formats import Format, make_strict_json
from gitext.workflow.conflicts.data.parts import Body, Part, Row, Spacing
from gitext.workflow.conflicts.sides import InDoubt

_GRAMMARS = {"toml": tree_sitter_toml, "json": tree_sitter_json, "yaml": tree_sitter_yaml}
_BRACKETED = ("object", "array", "inline_table", "flow_mapping", "flow_sequence")
_TABLES = ("table", "table_array_element")
_INDENTED = ("block_mapping", "block_sequence")
_LISTS = ("array", "flow_sequence", "block_sequence")
_PAIRS = ("pair", "block_mapping_pair", "flow_pair")
_WRAPPERS = ("stream", "document", "block_node", "flow_node", "block_sequence_item")
_NOT_VALUES = ("comment", "anchor", "tag")


class _Gap(Value):
    """The text between two parts."""

    has_comma: bool
    remark: str
    lines: tuple[str, ...]
    space: str


def read_document(kind: Format, text: str) -> Part | None:
    """Returns None for an empty file. The part's text starts with an added line feed, as a body's lines all do."""
    if not text.strip():
        return None
    content = f"\n{text}".encode()
    parser = Parser(Language(_GRAMMARS[kind].language()))
    root = parser.parse(make_strict_json(content) if kind == "json" else content).root_node
    if root.has_error:
        raise InDoubt
    container = root if kind == "toml" else _find_value(root)
    body = _read_body(content, container, range(len(content)), opening_end=0)
    return Part(name="", key="", text=content.decode(), body=body)


def _read_body(content: bytes, container: Node | None, span: range, opening_end: int | None = None) -> Body | None:
    """Reads the parts of a mapping or a list. `span` is the whole part that holds it, from its key on."""
    if container is None or container.type not in (*_BRACKETED, *_TABLES, *_INDENTED, "document"):
        return None
    has_commas = container.type in _BRACKETED
    members = _list_members(container)
    if has_commas:
        start, stop = container.start_byte + 1, container.end_byte - 1
    else:
        start, stop = _find_opening_end(container, members) if opening_end is None else opening_end, span.stop
    spans = [_find_span(content, member, with_remark=not has_commas) for member in members]
    edges = [start, *(edge for inner in spans for edge in (inner.start, inner.stop)), stop]
    gaps = [_read_gap(content[left:right].decode()) for left, right in zip(edges[::2], edges[1::2], strict=True)]
    if any(gap.space.strip() for gap in gaps):
        return None
    indent = members[0].start_point.column if members else 0
    spacing = _find_spacing(gaps, guess=" " if has_commas else "\n" + " " * indent)

    rows: list[Row] = [*gaps[0].lines]
    seen: Counter[str] = Counter()
    for member, inner, before, after in zip(members, spans, gaps, gaps[1:], strict=False):
        name = items.name_item(_read_roughly(member)) if container.type in _LISTS else _name_key(member)
        seen[name] += 1
        part = Part(
            name=name,
            key=f"{name} {seen[name]}",
            text=content[inner.start : inner.stop].decode(),
            body=_read_body(content, _find_value(member), inner),
            is_table=member.type in _TABLES,
            space=None if before is gaps[0] or before.space == spacing.between else before.space,
            remark=after.remark,
        )
        rows += [part, *after.lines]
    body = Body(
        syntax=container.type,
        opening=content[span.start : start].decode() + gaps[0].remark,
        rows=tuple(rows),
        closing=content[stop : span.stop].decode(),
        spacing=spacing,
        has_commas=has_commas,
    )
    return body if body.write() == content[span.start : span.stop].decode() else None


def _read_gap(text: str) -> _Gap:
    has_comma = text.startswith(",")
    first, *lines = text.removeprefix(",").split("\n")
    if not lines:
        return _Gap(has_comma=has_comma, remark="", lines=(), space=first)
    return _Gap(has_comma=has_comma, remark=first, lines=tuple(lines[:-1]), space=f"\n{lines[-1]}")


def _find_spacing(gaps: list[_Gap], guess: str) -> Spacing:
    """Works out a body's spacing from the gaps around its parts.

    `guess` is what would go between two parts, if there is only one and it does not start a line.
    """
    first = gaps[0].space
    between = statistics.mode([gap.space for gap in gaps[1:-1]] or [first if "\n" in first else guess])
    return Spacing(first=first, between=between, last=gaps[-1].space, has_last_comma=gaps[-1].has_comma)


def _list_members(node: Node) -> list[Node]:
    members = [child for child in node.named_children if child.type not in _NOT_VALUES]
    return members[1:] if node.type in _TABLES else members


def _find_value(node: Node) -> Node | None:
    """Looks through a key, a dash, an anchor and the grammar's wrappers to the value itself."""
    while node.type in _PAIRS or node.type in _WRAPPERS:
        inside = _list_members(node)[1 if node.type in _PAIRS else 0 :]
        if len(inside) != 1:
            return None
        node = inside[0]
    return node


def _find_opening_end(container: Node, members: list[Node]) -> int:
    """Finds the end of a TOML table's header, or of the colon, dash or anchor before an indented YAML value."""
    if container.type in _TABLES:
        return container.children[2].end_byte
    node = members[0]
    while node.prev_sibling is None or node.prev_sibling.type == "comment":
        earlier = node.prev_sibling or node.parent
        if earlier is None:
            raise InDoubt
        node = earlier
    return node.prev_sibling.end_byte


def _find_span(content: bytes, node: Node, *, with_remark: bool) -> range:
    """Leaves out the comments and blank lines below a node, which the grammars count as its own."""
    last = node
    while last.type != "block_scalar" and (inside := [child for child in last.children if child.type != "comment"]):
        last = inside[-1]
    end = last.end_byte
    while content[end - 1 : end].isspace():
        end -= 1
    return range(node.start_byte, content.index(b"\n", end) if with_remark else end)


def _name_key(node: Node) -> str:
    """Names a pair by its key and a TOML table by its header. One of an array of tables has its item's name too."""
    has_key = node.type in _PAIRS or node.type in _TABLES
    name = _read_scalar(node.named_children[0] if has_key and node.named_children else node)
    return f"{name} {items.name_item(_read_roughly(node))}" if node.type == "table_array_element" else name


def _read_roughly(node: Node) -> object:
    """Returns enough of an item's data to name it by: a scalar's text, or that of each of a mapping's values."""
    value = _find_value(node) or node
    pairs = [member for member in _list_members(value) if member.type in _PAIRS]
    return {_name_key(pair): _read_scalar(_find_value(pair) or pair) for pair in pairs} or _read_scalar(value)


def _read_scalar(node: Node) -> str:
    return (node.text or b"").decode().strip().strip("\"'")
