"""Imports gitext's own modules straight from their bytecode.

A command imports up to a hundred small modules, and Python's search for them is a third of that time. The package's
layout is known, so none is needed. A module without current bytecode is left to Python, which writes that.
"""

from __future__ import annotations

import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

    MAGIC_NUMBER: bytes
else:
    # What importlib gives under these names. Importing that package would cost what ten modules save.
    from _frozen_importlib import ModuleSpec
    from _frozen_importlib_external import MAGIC_NUMBER

_MOST_BYTES = 1 << 16


class BytecodeLoader:
    def find_spec(self, name: str, path: Sequence[str] | None, _target: object = None) -> ModuleSpec | None:
        if not (name.startswith("gitext.") and path):
            return None
        folder, stem = path[0], name.rpartition(".")[2]
        bytecode = _current_bytecode(folder, stem)
        if not bytecode:
            folder, stem = f"{folder}/{stem}", "__init__"
            bytecode = _current_bytecode(folder, stem)
        if not bytecode:
            return None
        spec = ModuleSpec(name, self, origin=f"{folder}/{stem}.py", loader_state=bytecode)  # type: ignore[arg-type]
        spec.submodule_search_locations = [folder] if stem == "__init__" else None
        return spec

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        module.__file__ = module.__spec__.origin
        exec(marshal.loads(module.__spec__.loader_state), vars(module))


def _current_bytecode(folder: str, stem: str) -> bytes:
    """Empty unless the header, which PEP 552 describes, names this Python and the source's time and size."""
    try:
        source = os.stat(f"{folder}/{stem}.py")
        descriptor = os.open(f"{folder}/__pycache__/{stem}.{sys.implementation.cache_tag}.pyc", os.O_RDONLY)
    except OSError:
        return b""
    try:
        content = os.read(descriptor, _MOST_BYTES)
    finally:
        os.close(descriptor)
    words = (0, int(source.st_mtime) & 0xFFFFFFFF, source.st_size)
    header = MAGIC_NUMBER + b"".join([word.to_bytes(4, "little") for word in words])
    return content[len(header) :] if content.startswith(header) and len(content) < _MOST_BYTES else b""


def install() -> None:
    sys.meta_path.insert(0, BytecodeLoader())
