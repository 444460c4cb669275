"""Cuts a container's text into items, each a member with its comments and attributes."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import TYPE_CHECKING

from gitext.value import Value
from gitext.workflow.conflicts.code.containers import Container, Holds
from gitext.workflow.conflicts.code.names import list_names, read_imported_module
from gitext.workflow.conflicts.code.positions import depends_on_position, read_constant
from gitext.workflow.conflicts.sides import InDoubt

if TYPE_CHECKING:
    from tree_sitter import Node

_BLANK_LINES = re.compile(rb"(?:[ \t\f]*\n)*")
_COMMENT = re.compile(rb"\s*(#(?!\[)|//|/\*)")
_SEPARATOR = re.compile(rb"\s*,\s*")
_COMMA = re.compile(rb"\A[ \t]*,")


class Item(Value):
    """Its text is `gap`, `lead`, `indent`, `code`, any comma, and `rest`. A comment that stands alone has no node."""

    container: Container
    node: Node | None
    gap: bytes = b""
    """The blank lines above it."""
    lead: bytes = b""
    """The lines of comments and attributes above it."""
    indent: bytes = b""
    code: bytes
    rest: bytes = b""
    """What follows on its last line, and the docstring of a Python assignment."""
    names: tuple[bytes, ...] = ()
    module: bytes | None = None
    """Where it imports from, if it is an import."""

    @property
    def text(self) -> bytes:
        return self.lead + self.code + self.rest

    @property
    def is_movable(self) -> bool:
        """Says whether it means the same with another new item before or after it."""
        return self.node is None or (bool(self.names) and not depends_on_position(self.node, self.container))


class Listing(Value):
    """A container's items, and the text between them and its brackets."""

    container: Container
    items: list[Item]
    head: bytes
    tail: bytes
    is_packed: bool = False
    """Items share lines with each other or with a bracket."""
    has_last_comma: bool = False


def read_listing(container: Container) -> Listing:
    members = container.list_members()
    start, end = container.start + len(container.opening), container.end - len(container.closing)
    source = container.source
    if container.holds is Holds.DEFINITIONS and not container.closing:
        return _read_lines(container, members, start, end)
    if not members and not source.content[start:end].strip():
        return Listing(container=container, items=[], head=b"", tail=b"", is_packed=True)
    if not any(source.read_line_up_to(offset).strip() for offset in (end, *(node.start_byte for node in members))):
        return _read_lines(container, members, start, end)
    return _read_packed(container, members, start, end)


def detach_lead(item: Item) -> list[Item]:
    """Makes the comment above an item into an item of its own."""
    if not _COMMENT.match(item.lead) or re.search(rb"^\s*(#\[|@)", item.lead, re.M):
        raise InDoubt("an attribute went to another item")
    return [_make_comment(item.container, item.gap, item.lead), item.replace(gap=b"", lead=b"")]


def _read_lines(container: Container, members: list[Node], start: int, end: int) -> Listing:
    source, content = container.source, container.source.content
    position = content.index(b"\n", start) + 1 if container.opening else start
    head = content[start:position]
    items: list[Item] = []
    has_comma = False
    for member in members:
        if member.start_byte < position:
            if not items:
                raise InDoubt("a body starts on the line of its heading")
            # It is the second statement of a line, and so part of the first one's `rest`.
            if member.end_byte <= position:
                continue
            raise InDoubt("two statements share a line")
        line_start = source.find_line_start(member.start_byte)
        # A Rust doc comment, and so a member that ends in one, includes its line feed.
        member_end = member.end_byte - content.endswith(b"\n", 0, member.end_byte)
        line_end = min(content.index(b"\n", member_end), end)
        rest = content[member_end:line_end]
        if container.holds is not Holds.DEFINITIONS:
            rest, commas = _COMMA.subn(b"", rest)
            has_comma = bool(commas)
        if items and line_start == position and _is_docstring_of(member, items[-1]):
            items[-1] = items[-1].replace(rest=items[-1].rest + content[position - 1 : line_end])
            position = line_end + 1
            continue
        comments, gap, lead = _split_above(container, position, line_start, member)
        indent, code = content[line_start : member.start_byte], content[member.start_byte : member_end]
        items += [
            *comments,
            _make_item(container, member, gap=gap, lead=lead, indent=indent, code=code, rest=rest),
        ]
        position = line_end + 1
    return Listing(container=container, items=items, head=head, tail=content[position:end], has_last_comma=has_comma)


def _is_docstring_of(member: Node, above: Item) -> bool:
    """Says whether the member documents the item above it.

    In Python, a string just below an assignment documents it.
    """
    is_string = member.type == "expression_statement" and member.children[0].type == "string"
    return is_string and above.node is not None and any(child.type == "assignment" for child in above.node.children)


def _split_above(container: Container, start: int, end: int, member: Node) -> tuple[list[Item], bytes, bytes]:
    """Splits the lines above a member into comments that stand alone, blank lines, and the lines that belong to it."""
    content = container.source.content
    lead_start = end
    is_attached = True
    above = member.prev_named_sibling or (member.parent and member.parent.prev_named_sibling)
    while above and above.start_byte >= start:
        is_attached &= not re.search(rb"\n\s*\n", content[above.end_byte - 1 : lead_start])
        if is_attached or not above.type.endswith("comment"):
            lead_start, is_attached = container.source.find_line_start(above.start_byte), True
        above = above.prev_named_sibling
    loose = content[start:lead_start]
    if not loose.strip():
        return [], loose, content[lead_start:end]
    gap = _read_blank_lines(loose)
    comment_end = loose.index(b"\n", len(loose.rstrip())) + 1
    return [_make_comment(container, gap, loose[len(gap) : comment_end])], loose[comment_end:], content[lead_start:end]


def _read_blank_lines(text: bytes) -> bytes:
    found = _BLANK_LINES.match(text)
    return found[0] if found else b""


def _make_item(container: Container, member: Node, **texts: bytes) -> Item:
    names = list_names(member, container)
    if constant := read_constant(member, container):
        names.append(b"= " + constant)
    return Item(container=container, node=member, names=tuple(names), module=read_imported_module(member), **texts)


def _make_comment(container: Container, gap: bytes, lines: bytes) -> Item:
    return Item(container=container, node=None, gap=gap, code=lines.removesuffix(b"\n"))


def _read_packed(container: Container, members: list[Node], start: int, end: int) -> Listing:
    content = container.source.content
    if not members or container.holds is Holds.DEFINITIONS:
        raise InDoubt("definitions share a line")
    head, tail = content[start : members[0].start_byte], content[members[-1].end_byte : end]
    separators = [content[left.end_byte : right.start_byte] for left, right in pairwise(members)]
    if head.strip() or tail.strip(b", \t\n") or not all(map(_SEPARATOR.fullmatch, separators)):
        raise InDoubt("a comment lies among items that share a line")
    items = [_make_item(container, node, code=content[node.start_byte : node.end_byte]) for node in members]
    return Listing(
        container=container,
        items=items,
        head=head,
        tail=tail.replace(b",", b""),
        is_packed=True,
        has_last_comma=b"," in tail,
    )
