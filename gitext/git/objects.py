"""Looks up refs and objects through one long-lived `git cat-file`, so that a look-up costs no process."""

from __future__ import annotations

import os

from gitext.git.process import GitError
from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gitext.git.process import Git


class GitObject(Value):
    id: str
    kind: str
    size: int
    content: bytes = b""


class ObjectReader:
    def __init__(self, start: Callable[..., Git]) -> None:
        self._git = start("cat-file", "--batch-command", "-z")
        self._answers = open(self._git.output, "rb", closefd=False)  # noqa: SIM115 - lives as long as the reader
        os.set_blocking(self._git.errors, False)

    def find(self, name: str, *, content: bool = False) -> GitObject | None:
        """The object that `name` stands for, in any spelling that `git rev-parse` takes."""
        question = os.fsencode(name)
        # Warnings that nobody reads would fill their pipe, and git would stop answering.
        earlier = self._complaints()
        try:
            os.write(self._git.input, b"%s %s\0" % (b"contents" if content else b"info", question))
        except BrokenPipeError:
            raise self._failure(earlier) from None
        header = self._answers.readline()
        if not header:
            raise self._failure(earlier)
        if b"\n" in question and question.startswith(header):
            # Git repeats a missing name as it is, line breaks included.
            header = [self._answers.readline() for _ in range(question.count(b"\n"))][-1]
        if header.endswith((b" missing\n", b" ambiguous\n", b" submodule\n")):
            return None
        object_id, kind, size = header.decode().split()
        body = self._answers.read(int(size) + 1)[:-1] if content else b""
        return GitObject(id=object_id, kind=kind, size=int(size), content=body)

    def close(self) -> None:
        self._git.finish()

    def _complaints(self) -> bytes:
        try:
            return os.read(self._git.errors, 1 << 16)
        except BlockingIOError:
            return b""

    def _failure(self, earlier: bytes) -> GitError:
        return GitError("cat-file", os.fsdecode(self._complaints() or earlier))
