"""Writes merged items back into their container, the way that the language's formatter would."""

from __future__ import annotations

import re
from collections.abc import Sequence

from gitext.project.languages import GO, PYTHON, RUST
from gitext.workflow.conflicts.code.containers import Container, Holds
from gitext.workflow.conflicts.code.items import Item, Listing
from gitext.workflow.conflicts.sides import InDoubt

_RUST_WIDTH = 100
_PYTHON_WIDTHS = (88, 100, 120)
_SCRIPT_WIDTHS = (80, 100, 120)
# With their brackets, these are the widest that rustfmt leaves on one line.
_RUST_INLINE_WIDTHS = {
    "array_expression": 62,
    "token_tree": 62,
    "field_initializer_list": 22,
    "field_declaration_list": 39,
}
_RUST_SHORT_ELEMENT = 10
# A long line with brackets around a comma, and no string or comment that would excuse its length.
_BREAKABLE_LINE = re.compile(
    rb"""^(?=.{81,200}$)[^#/*"'`\n(\[{]*[(\[{][^#/"'`\n]*, [^#/"'`\n]*[)\]}](?!.*(?:#|//)).*""", re.M
)


def write_listing(items: Sequence[Item], model: Listing) -> bytes:
    """Lays the items out like those of `model`, and breaks a line that they make too long."""
    container = model.container
    if not model.is_packed:
        return container.opening + model.head + _write_lines(items, model) + model.tail + container.closing
    codes = [item.code for item in items]
    if any(item.lead or item.rest or item.node is None for item in items):
        raise InDoubt("a comment has no line of its own")
    comma = b"," * (model.has_last_comma and (len(model.items) > 1 or len(items) == 1))
    one_line = container.opening + model.head + b", ".join(codes) + comma + model.tail + container.closing
    is_wrapped = container.text.count(b"\n") > sum(item.code.count(b"\n") for item in model.items)
    if not is_wrapped and (b"\n" in one_line or _fits(one_line, container)):
        return one_line
    if any(b"\n" in code for code in codes):
        raise InDoubt("items of several lines share lines")
    return _write_wrapped(codes, model)


def _write_lines(items: Sequence[Item], model: Listing) -> bytes:
    members = [item for item in items if item.node]
    indent = next((item.indent for item in model.items if item.node), b"")
    has_commas = model.container.holds is not Holds.DEFINITIONS
    if not has_commas and len({item.indent for item in members}) > 1 and model.container.source.language is PYTHON:
        raise InDoubt("the sides indent differently")
    lines = []
    for item in items:
        has_comma = has_commas and item.node is not None and (model.has_last_comma or item is not members[-1])
        own_indent = item.indent or indent if item.node and has_commas else item.indent
        if own_indent != item.indent and b"\n" in item.code:
            raise InDoubt("an item of several lines would have to be indented")
        lines.append(item.gap + item.lead + own_indent + item.code + b"," * has_comma + item.rest + b"\n")
    # A Python block ends before its last line feed.
    return b"".join(lines).removesuffix(b"\n" if model.container.opening == b":" else b"")


def _fits(text: bytes, container: Container) -> bool:
    source = container.source
    if source.language is GO:
        return True
    if len(text) > _RUST_INLINE_WIDTHS.get(container.node.type, len(text)):
        return False
    if _has_nested_uses(text, container):
        return False
    after = source.content[container.end : source.content.index(b"\n", container.end)]
    code_after = re.split(rb"\s+(?:#|//)", after)[0]
    line = source.read_line_up_to(container.start) + text + code_after
    return len(line.decode(errors="replace")) <= _guess_width(container)


def _has_nested_uses(text: bytes, container: Container) -> bool:
    """Says whether the text nests `use` lists. In a `use` list that holds another, rustfmt gives each path a line."""
    return container.node.type == "use_list" and text.count(b"{") > 1


def _guess_width(container: Container) -> int:
    """Returns the narrowest usual width that the file's code keeps to. Formatters leave long comments and strings."""
    source = container.source
    if source.language is RUST:
        return _RUST_WIDTH
    widths = _PYTHON_WIDTHS if source.language is PYTHON else _SCRIPT_WIDTHS
    breakable = _BREAKABLE_LINE.findall(source.content)
    longest = max((len(line.decode(errors="replace")) for line in breakable), default=0)
    return next((width for width in widths if longest <= width), longest)


def _write_wrapped(codes: Sequence[bytes], model: Listing) -> bytes:
    """Gives each item a line and a comma, or fills lines where rustfmt or the file's author does."""
    container = model.container
    source = container.source
    first_line = source.read_line_up_to(container.start)
    outer = first_line[: len(first_line) - len(first_line.lstrip())]
    step = re.search(rb"[{(\[:]\n+([ \t]+)\S", source.content)
    inner = model.head.rpartition(b"\n")[2] if b"\n" in model.head else outer + (step[1] if step else b"    ")
    is_filled = source.language is RUST and (
        container.holds is Holds.NAMES
        or (container.holds is Holds.VALUES and max(map(len, codes)) <= _RUST_SHORT_ELEMENT)
    )
    has_nested_uses = _has_nested_uses(b" ".join([b"{", *codes]), container)
    lines: list[bytes] = []
    for code in codes:
        is_apart = has_nested_uses and lines and b"::" in lines[-1] + code
        if is_filled and lines and not is_apart and len(lines[-1]) + len(code) + 2 < _RUST_WIDTH:
            lines[-1] += b" " + code + b","
        else:
            lines.append(inner + code + b",")
    return b"\n".join([container.opening or b"(", *lines, outer + (container.closing or b")")])
