"""Finds the nodes of a syntax tree that hold items: files, classes, test groups, lists and the names of an import."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import TYPE_CHECKING

from gitext.project.languages import GO, PYTHON, RUST, Language
from gitext.value import Value
from gitext.workflow.conflicts.sides import InDoubt

if TYPE_CHECKING:
    from tree_sitter import Node


class NameClash(InDoubt):
    """Both sides define one name. That is a conflict even where their lines would merge."""


class Holds(Enum):
    DEFINITIONS = auto()
    """Each has lines of its own, with no comma between them."""
    ENTRIES = auto()
    """They are named and separated by commas, as in a dictionary."""
    VALUES = auto()
    """Each is known only by its text, as in a list."""
    NAMES = auto()
    """They are imported or exported."""


class Source(Value):
    """One version of the file."""

    content: bytes
    language: Language

    def find_line_start(self, offset: int) -> int:
        return self.content.rfind(b"\n", 0, offset) + 1

    def read_line_up_to(self, offset: int) -> bytes:
        return self.content[self.find_line_start(offset) : offset]


class Container(Value):
    """The bytes from `start` to `end` of a source. They begin with `opening` and end with `closing`, if it has any."""

    source: Source
    node: Node
    holds: Holds
    start: int
    end: int
    opening: bytes = b""
    closing: bytes = b""

    @property
    def text(self) -> bytes:
        return self.source.content[self.start : self.end]

    def list_members(self) -> list[Node]:
        return [
            child
            for child in self.node.named_children
            if child.start_byte >= self.start and not child.type.endswith("comment") and child.type not in _PREFIXES
        ]


# These are siblings of the member that they belong to.
_PREFIXES = {"attribute_item", "decorator"}
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_TEST_GROUP = re.compile(rb"(test\.|[fx])?(describe|context|suite)\b")
_PYTHON_BRANCHES = {"if_statement", "elif_clause", "else_clause", "try_statement", "except_clause"}
PYTHON_NAME_LISTS = (b"__all__", b"__slots__")

_HOLDS = {
    **dict.fromkeys(("class_body", "interface_body", "object_type", "declaration_list"), Holds.DEFINITIONS),
    **dict.fromkeys(("import_spec_list", "var_spec_list", "interface_type"), Holds.DEFINITIONS),
    **dict.fromkeys(("const_declaration", "type_declaration"), Holds.DEFINITIONS),
    **dict.fromkeys(("dictionary", "object", "object_pattern", "enum_body"), Holds.ENTRIES),
    **dict.fromkeys(("enum_variant_list", "field_initializer_list"), Holds.ENTRIES),
    **dict.fromkeys(("list", "set", "array", "array_expression", "literal_value"), Holds.VALUES),
    **dict.fromkeys(("named_imports", "export_clause", "use_list"), Holds.NAMES),
}


def read_text(node: Node | None) -> bytes:
    return (node and node.text) or b""


def read_field(node: Node | None, field: str) -> bytes:
    return read_text(node and node.child_by_field_name(field))


def find_containers(node: Node, source: Source) -> Iterator[Container]:
    """Yields the outermost containers at or under the node, from top to bottom."""
    waiting = [node]
    while waiting:
        current = waiting.pop()
        if container := _make_container(current, source):
            yield container
        else:
            waiting += reversed(current.named_children)


def _make_container(node: Node, source: Source) -> Container | None:
    holds = _classify(node, source.language)
    if holds is None:
        return None
    whole = Container(source=source, node=node, holds=holds, start=node.start_byte, end=node.end_byte)
    if node.type == "block" and node.parent:
        colon = next(child for child in node.parent.children if child.type == ":")
        return whole.replace(start=colon.start_byte, opening=b":")
    if opening := next((child for child in node.children if child.type in _BRACKETS), None):
        return whole.replace(
            start=opening.start_byte, opening=opening.type.encode(), closing=_BRACKETS[opening.type].encode()
        )
    first_name = node.child_by_field_name("name") if node.type == "import_from_statement" else None
    return whole.replace(start=first_name.start_byte) if first_name else None


def _classify(node: Node, language: Language) -> Holds | None:
    match node.type:
        case "import_from_statement":
            return Holds.NAMES
        case "list" | "tuple" if read_field(node.parent, "left") in PYTHON_NAME_LISTS:
            return Holds.NAMES
        case "block" if language is PYTHON:
            return Holds.DEFINITIONS if _is_class_or_module_level(node) else None
        case "statement_block":
            return Holds.DEFINITIONS if _is_namespace_or_test_group(node) else None
        case "field_declaration_list":
            return Holds.DEFINITIONS if language is GO else Holds.ENTRIES
        case "argument_list" if language is PYTHON:
            return Holds.ENTRIES if _has_keywords_on_own_lines(node) else None
        case "token_tree" if read_field(node.parent, "macro") == b"vec":
            return Holds.VALUES if _has_only_single_tokens(node) else None
        case "array_expression" if language is RUST and node.child_by_field_name("length"):
            return None
    return _HOLDS.get(node.type)


def _is_class_or_module_level(block: Node) -> bool:
    owner = block.parent
    while owner and (owner.type in _PYTHON_BRANCHES or owner.type == "block"):
        owner = owner.parent
    return owner is not None and owner.type in ("class_definition", "module")


def _is_namespace_or_test_group(block: Node) -> bool:
    owner = block.parent
    if owner is None or owner.type in ("internal_module", "module", "ambient_declaration"):
        return True
    call = owner.parent and owner.parent.parent
    return call is not None and call.type == "call_expression" and bool(_TEST_GROUP.match(read_field(call, "function")))


def _has_only_single_tokens(tokens: Node) -> bool:
    """Says whether each of a macro's arguments is one token.

    The grammar does not parse a macro's arguments, so only a lone name or literal is known to be one item.
    """
    inside = [child for child in tokens.children[1:-1] if not child.type.endswith("comment")]
    return all(child.is_named for child in inside[::2]) and all(child.type == "," for child in inside[1::2])


def _has_keywords_on_own_lines(arguments: Node) -> bool:
    members = [child for child in arguments.named_children if child.type != "comment"]
    rows = {arguments.start_point.row, arguments.end_point.row, *(member.start_point.row for member in members)}
    return len(rows) == len(members) + 2 and any(member.type == "keyword_argument" for member in members)
