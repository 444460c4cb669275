"""Says which names a member of a container defines or imports."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gitext.workflow.conflicts.code.containers import Container, Holds, read_field, read_text

if TYPE_CHECKING:
    from tree_sitter import Node

PYTHON_BRANCHES = {"if_statement", "try_statement"}

# These define whatever their children do.
_GROUPS = {
    *PYTHON_BRANCHES, "block", "else_clause", "elif_clause", "except_clause", "pattern_list", "tuple_pattern",
    "expression_statement", "lexical_declaration", "variable_declaration", "ambient_declaration", "import_clause",
    "named_imports", "namespace_import", "namespace_export", "export_clause", "object_pattern", "array_pattern",
    "import_declaration", "import_spec_list", "const_declaration", "var_declaration", "var_spec_list",
    "type_declaration", "use_list",
}  # fmt: skip
# The first of these fields that a node has holds its name, or the definition that it wraps.
_NAMING_FIELDS = ("alias", "definition", "declaration", "name", "key", "property", "field")
_WORDS = {
    "identifier", "type_identifier", "field_identifier", "property_identifier", "private_property_identifier",
    "package_identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern",
    "shorthand_field_initializer", "dotted_name", "nested_identifier", "use_wildcard",
}  # fmt: skip
_TEST = re.compile(rb"[fx]?(it|test|specify|describe|context|suite|bench)\b")
_EXPORTED = re.compile(rb"(module\.)?exports\b|[\w$]+\.prototype\.")
_GO_PACKAGE = re.compile(rb'([^/"]+?)(?:[/.]v\d+)?"$')


def list_names(member: Node, container: Container) -> list[bytes]:
    """Returns no name for a statement, a spread or a positional argument. A value in a list is its own name."""
    if container.node.type == "argument_list" and member.type != "keyword_argument":
        return []
    if member.type in ("list_splat", "spread_element"):
        return []
    if container.holds is Holds.VALUES and member.type != "keyed_element":
        return [_unquote(member)]
    if container.holds is Holds.NAMES and member.type in ("string", "self"):
        return [_unquote(member)]
    if container.holds is Holds.DEFINITIONS and member.type == "expression_statement":
        return [] if member.children[0].type in _WORDS else _list_defined(member)
    return _list_defined(member)


def read_imported_module(member: Node) -> bytes | None:
    """Returns where an import or a re-export takes its names from, or None if the member is neither."""
    match member.type:
        case "import_from_statement":
            return read_field(member, "module_name")
        case "future_import_statement":
            return b"__future__"
        case "import_statement" | "export_statement" if source := member.child_by_field_name("source"):
            return _unquote(source)
        case "import_statement" | "extern_crate_declaration":
            return read_field(member, "name").partition(b" ")[0]
        case "import_spec":
            return _unquote(member.child_by_field_name("path"))
        case "import_declaration":
            return read_imported_module(member.named_children[0]) or b""
        case "use_declaration":
            return read_field(member, "argument").partition(b"{")[0]
        case "mod_item" if not member.child_by_field_name("body"):
            return read_field(member, "name")
    return None


def _list_defined(node: Node | None) -> list[bytes]:
    if node is None:
        return []
    if node.type in _WORDS:
        return [read_text(node)]
    if node.type in _GROUPS:
        return [name for child in node.named_children for name in _list_defined(child)]
    match node.type:
        case "assignment" | "type_alias_statement":
            left = node.child_by_field_name("left")
            return [read_text(left)] if node.type == "type_alias_statement" else _list_defined(left)
        case "assignment_expression":
            is_function = "function" in node.children[-1].type
            return [read_field(node, "left")] if is_function or _EXPORTED.match(read_text(node)) else []
        case "call_expression":
            arguments = node.child_by_field_name("arguments")
            is_test = _TEST.match(read_field(node, "function"))
            return (
                [b"test " + _unquote(arguments.named_children[0])]
                if is_test and arguments and arguments.named_children
                else []
            )
        case "import_statement" | "export_statement" if not node.child_by_field_name("name"):
            return _list_script_bindings(node)
        case "import_spec":
            return _list_go_binding(node)
        case "method_declaration":
            receiver = re.findall(rb"\w+", read_field(node, "receiver").partition(b"[")[0])
            return [b".".join([*receiver[-1:], read_field(node, "name")])]
        case "impl_item":
            return [b"impl %s for %s" % (read_field(node, "trait"), read_field(node, "type"))]
        case "use_declaration":
            return _list_defined(node.child_by_field_name("argument"))
        case "scoped_use_list":
            return _list_defined(node.child_by_field_name("list"))
        case "pair_pattern":
            return _list_defined(node.child_by_field_name("value"))
        case "keyed_element":
            return [_unquote(node.named_child(0))]
        case "pair":
            return [_unquote(node.child_by_field_name("key"))]
        case "field_declaration" if not node.child_by_field_name("name"):
            return [read_field(node, "type").rpartition(b".")[2]]
        case "string":
            return []
    children = next(filter(None, map(node.children_by_field_name, _NAMING_FIELDS)), [])
    is_reference = node.type in ("attribute", "member_expression")
    return [] if is_reference else [name for child in children for name in _list_defined(child)]


def _list_script_bindings(statement: Node) -> list[bytes]:
    """Lists the names that a script's import or export binds.

    An import that binds nothing is there for what it does, so it is a statement and has no name.
    """
    if any(child.type == "default" for child in statement.children):
        return [b"default", *_list_defined(statement.child_by_field_name("declaration"))]
    if any(child.type == "*" for child in statement.children):
        return [b"* from " + _unquote(statement.child_by_field_name("source"))]
    return [name for child in statement.named_children for name in _list_defined(child)]


def _list_go_binding(spec: Node) -> list[bytes]:
    alias, path = read_field(spec, "name"), read_field(spec, "path")
    package = _GO_PACKAGE.search(path)
    return [path] if alias in (b"_", b".") or not package else [alias or package[1]]


def _unquote(node: Node | None) -> bytes:
    return read_text(node).strip(b"\"'`")
