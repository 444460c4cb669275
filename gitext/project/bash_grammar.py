"""Parses bash with tree-sitter.

The two packages' `__init__` modules import `typing` and `importlib.resources`, which would be a third of the time of
every tool call's hook. All that is needed here is in their compiled parts, so those are loaded alone.
"""

from __future__ import annotations

import os
import signal
from typing import TYPE_CHECKING

from gitext import compiled

if TYPE_CHECKING:
    from tree_sitter import Node


# Up to this size even the worst script is parsed at once.
SAFE_BYTES = 4096
_MAX_CPU_SECONDS = 0.3


_TREE_SITTER = compiled.part("tree_sitter", "_binding")
_BASH = _TREE_SITTER.Language(compiled.part("tree_sitter_bash", "_binding").language())


def parse(script: bytes) -> Node:
    root: Node = _TREE_SITTER.Parser(_BASH).parse(script).root_node
    return root


def is_affordable(script: bytes) -> bool:
    """After a syntax error tree-sitter can take quadratic time and memory in one call, so a fork tries it first."""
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
