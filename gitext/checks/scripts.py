"""Prepares a command for /bin/sh, so that in a script of several lines any line can fail it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

_PARTS_OF_A_STATEMENT = ("list", "pipeline", "negated_command", "redirected_statement")
_JUMPS = (b"exit", b"return", b"break", b"continue")


def shell_arguments(command: str) -> tuple[str, ...]:
    """Returns what follows /bin/sh on the command line that runs the command."""
    if "\n" not in command.strip():
        return "-c", "--", command
    return "-ec", "--", _count_every_failure(command) if "&&" in command or "!" in command else command


def _count_every_failure(command: str) -> str:
    """Adds `(exit $?)` after each statement whose failure `sh -e` would overlook.

    `sh -e` goes on after `false && true` and after `! true`, but not after the added command. That leaves the status as
    it was, so it changes nothing in the condition of an `if` or a loop.
    """
    # This loads tree-sitter, which few commands need.
    from gitext.project import bash_grammar

    script = os.fsencode(command)
    for statement in sorted(_find_overlooked(bash_grammar.parse(script)), key=lambda node: node.end_byte, reverse=True):
        end = statement.end_byte
        # The word that ends a here-document must have its line to itself.
        separator = b"\n" if _find_last_token(statement).type == "heredoc_end" else b"; "
        script = script[:end] + separator + b"(exit $?)" + script[end:]
    return os.fsdecode(script)


def _find_overlooked(root: Node) -> Iterator[Node]:
    """Yields the statements whose failure `sh -e` may overlook."""
    pending = [root]
    while pending:
        node = pending.pop()
        pending += node.children
        if node.type in _PARTS_OF_A_STATEMENT and node.parent and node.parent.type not in _PARTS_OF_A_STATEMENT:
            in_background = node.next_sibling is not None and node.next_sibling.type == "&"
            if _has_exempt_part(node) and not (in_background or node.has_error or _ends_in_jump(node)):
                yield node


def _has_exempt_part(node: Node) -> bool:
    if node.type in ("&&", "negated_command"):
        return True
    # The grammar puts the rest of a line that opens a here-document inside that redirection.
    return node.type in (*_PARTS_OF_A_STATEMENT, "heredoc_redirect") and any(map(_has_exempt_part, node.children))


def _ends_in_jump(node: Node) -> bool:
    """Tells whether a statement ends in a jump, as `grep -q TODO notes && exit 1`, where failing is the way on."""
    if node.type in ("list", "compound_statement"):
        statements = [child for child in node.named_children if child.type != "comment"]
        is_alternative = any(child.type == "||" for child in node.children)
        return bool(statements) and not is_alternative and _ends_in_jump(statements[-1])
    name = node.child_by_field_name("name") if node.type == "command" else None
    return name is not None and name.text in _JUMPS


def _find_last_token(node: Node) -> Node:
    while node.children:
        node = node.children[-1]
    return node
