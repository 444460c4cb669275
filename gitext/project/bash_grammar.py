"""Parses bash with tree-sitter."""

from __future__ import annotations

import os
import signal

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

# Up to this size even the worst script is parsed at once.
SAFE_BYTES = 4096
_MAX_CPU_SECONDS = 0.3
_BASH = Language(tree_sitter_bash.language())


def parse(script: bytes) -> Node:
    return Parser(_BASH).parse(script).root_node


def is_affordable(script: bytes) -> bool:
    """Tells whether the script parses in a moment.

    After a syntax error tree-sitter can take quadratic time and memory in one call, so a fork tries it first.
    """
    if len(script) <= SAFE_BYTES:
        return True

    child = os.fork()
    if child == 0:
        try:
            signal.setitimer(signal.ITIMER_PROF, _MAX_CPU_SECONDS)
            parse(script)
        finally:
            os._exit(0)
    return os.waitpid(child, 0)[1] == 0
