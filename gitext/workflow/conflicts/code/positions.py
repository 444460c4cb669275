"""Says whether a member means something else when another is put before it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gitext.workflow.conflicts.code.containers import Container, Holds, read_field, read_text
from gitext.workflow.conflicts.code.names import PYTHON_BRANCHES

if TYPE_CHECKING:
    from tree_sitter import Node

_NUMBER_OR_OPTION = re.compile(rb"""[-+]?\.?\d|["'`]-""")
_PYTHON_RECORD = re.compile(rb"NamedTuple|Struct")
_RUST_ORDERED = re.compile(rb"\b(repr|Ord|PartialOrd|Encode|Decode|Borsh\w*|FromPrimitive|FromRepr)\b")
_GO_COLLECTIONS = ("slice_type", "array_type", "implicit_length_array_type")


def depends_on_position(member: Node, container: Container) -> bool:
    if member.type in PYTHON_BRANCHES:
        return True
    if container.holds is Holds.VALUES:
        return member.type != "keyed_element" and _is_positional_value(member, container.node)
    match container.node.type:
        case "block":
            return _is_positional_assignment(member, container.node)
        case "const_declaration":
            return not member.child_by_field_name("value") or b"iota" in read_field(member, "value")
        case "enum_body":
            return member.type != "enum_assignment"
        case "enum_variant_list":
            return not member.child_by_field_name("value") and _are_variants_numbered(container)
        case "field_declaration_list":
            return _has_ordering_attribute(container.node)
    return False


def read_constant(member: Node, container: Container) -> bytes | None:
    """Returns the value of an enum's member. Two sides that each take the next free number take the same one."""
    if container.node.type in ("const_declaration", "enum_body", "enum_variant_list"):
        return read_field(member, "value") or None
    if container.node.type == "block" and _is_python_enum(container.node):
        return read_field(member.named_child(0), "right") or None
    return None


def _is_positional_value(member: Node, values: Node) -> bool:
    """Says whether the place of a value in its list may be its meaning.

    Numbers, the words of a command line, a table's row and the ids beside a list of tests all go by position.
    """
    owner = values.parent
    if owner is None or read_field(owner, "name") == b"ids":
        return True
    if _NUMBER_OR_OPTION.match(read_text(member)):
        return values.type != "set"
    if values.type == "literal_value":
        kind = owner.child_by_field_name("type")
        return kind is None or kind.type not in _GO_COLLECTIONS
    is_command = any(re.match(rb"""["'`]-""", read_text(sibling)) for sibling in values.named_children)
    return is_command or owner.type in ("list", "tuple", "array", "array_expression")


def _is_positional_assignment(member: Node, block: Node) -> bool:
    """Says whether the place of a Python assignment may be its meaning.

    A decorator such as `dataclass` or `attrs.define` makes the fields of its class into parameters.
    """
    owner, assignment = block.parent, member.named_child(0)
    if owner is None or assignment is None or member.type != "expression_statement":
        return False
    if owner.type != "class_definition":
        return True
    if _is_python_enum(block):
        return bool(re.search(rb"\bauto\(|^\(\)$", read_field(assignment, "right")))
    decorators = b"".join(read_text(child) for child in (owner.parent or owner).children if child.type == "decorator")
    bases = read_field(owner, "superclasses")
    is_record = bool(decorators or _PYTHON_RECORD.search(bases))
    return is_record and b"kw_only=True" not in decorators + bases + read_text(assignment)


def _is_python_enum(block: Node) -> bool:
    return bool(re.search(rb"(Enum|Flag)\b", read_field(block.parent, "superclasses")))


def _are_variants_numbered(variants: Container) -> bool:
    name = re.escape(read_field(variants.node.parent, "name"))
    return (
        _has_ordering_attribute(variants.node)
        or any(variant.child_by_field_name("value") for variant in variants.list_members())
        or bool(re.search(rb"\b(self|%s::\w+) as [iu](\d|size)" % name, variants.source.content))
    )


def _has_ordering_attribute(body: Node) -> bool:
    above = body.parent and body.parent.prev_named_sibling
    while above and (above.type == "attribute_item" or above.type.endswith("comment")):
        if above.type == "attribute_item" and _RUST_ORDERED.search(read_text(above)):
            return True
        above = above.prev_named_sibling
    return False
