"""Aligns Go's fields, constants and keyed elements in columns, as gofmt does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from gitext.workflow.conflicts.code.containers import read_text
from gitext.workflow.conflicts.code.items import Item, Listing

if TYPE_CHECKING:
    from tree_sitter import Node


def align_columns(items: Sequence[Item], sides: Sequence[Listing]) -> list[Item]:
    """Realigns each paragraph that is not as one of the sides has it."""
    written = {_list_codes(paragraph) for side in sides for paragraph in _split_paragraphs(side.items)}
    aligned: list[Item] = []
    for paragraph in filter(None, _split_paragraphs(items)):
        aligned += paragraph if _list_codes(paragraph) in written else _align(paragraph)
    return aligned


def _list_codes(paragraph: Sequence[Item]) -> tuple[bytes, ...]:
    return tuple(item.code + item.rest for item in paragraph)


def _split_paragraphs(items: Sequence[Item]) -> Iterator[list[Item]]:
    paragraph: list[Item] = []
    for item in items:
        is_alone = item.node is None or (b"\n" in item.code and item.node.type == "keyed_element")
        if item.gap or item.lead or is_alone:
            yield paragraph
            paragraph = []
        paragraph.append(item)
        if is_alone or b"\n" in item.code:
            yield paragraph
            paragraph = []
    yield paragraph


def _align(paragraph: Sequence[Item]) -> list[Item]:
    """Pads the paragraph's cells into columns.

    A column is as wide as its widest cell, over each run of lines in which another cell follows it.
    """
    rows = [_split_cells(item) for item in paragraph]
    for column in range(max(map(len, rows)) - 1):
        run: list[list[bytes]] = []
        for row in (*rows, []):
            if len(row) > column + 1:
                run.append(row)
                continue
            width = max((_measure(member[column]) for member in run), default=0)
            for member in run:
                member[column] += b" " * (width + 1 - _measure(member[column])) if width else b""
            run = []
    return [_join_cells(item, row) for item, row in zip(paragraph, rows, strict=True)]


def _split_cells(item: Item) -> list[bytes]:
    """Returns the cells of the code, and then the comment."""
    cells = [item.code]
    if item.node and item.code == item.node.text:
        cuts = [0, *(start - item.node.start_byte for start in _find_cell_starts(item.node)), len(item.code)]
        cells = [item.code[start:end].rstrip() for start, end in pairwise(cuts)]
    return [*cells, item.rest.strip()] if item.rest.strip() else cells


def _find_cell_starts(node: Node) -> list[int]:
    fields: list[Node | None] = []
    if node.type == "keyed_element":
        fields = [node.named_children[-1]]
    elif node.type in ("function_declaration", "method_declaration") and b"\n" not in read_text(node):
        fields = [node.child_by_field_name("body")]
    elif node.type in ("field_declaration", "const_spec", "var_spec", "type_spec"):
        kind = node.child_by_field_name("type") if node.child_by_field_name("name") else None
        equals = next((child for child in node.children if child.type == "="), None)
        # A value without a type leaves the column of types empty.
        fields = [kind or equals, node.child_by_field_name("tag"), equals]
    return [field.start_byte for field in fields if field]


def _join_cells(item: Item, cells: Sequence[bytes]) -> Item:
    comment = item.rest.strip()
    padded = b"".join(cells).removesuffix(comment)
    code = padded.rstrip()
    return item.replace(code=code, rest=padded[len(code) :] + comment)


def _measure(cell: bytes) -> int:
    return len(cell.decode(errors="replace"))
