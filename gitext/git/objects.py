"""Looks up refs and objects through one long-lived `git cat-file`, so that a look-up costs no process."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator

from gitext.git.process import Git, GitError
from gitext.value import Value

_SMALLEST_PIPE = 4096
_OPEN_READERS: set[ObjectReader] = set()
# A fork must leave these to its parent.
os.register_at_fork(after_in_child=_OPEN_READERS.clear)


class GitObject(Value):
    id: str
    kind: str
    size: int
    content: bytes = b""


class ObjectReader:
    """A running `git cat-file --batch-command`. Only one thread may use it at a time."""

    def __init__(self, start: Callable[..., Git]) -> None:
        self._git = start("cat-file", "--batch-command", "-z")
        _OPEN_READERS.add(self)
        self._answers = open(self._git.stdout.fileno(), "rb", closefd=False)  # noqa: SIM115 - lives as long as the reader
        os.set_blocking(self._git.stderr.fileno(), False)

    def find_each(self, names: Iterable[str], *, content: bool = False) -> list[GitObject | None]:
        """Returns the object that each name stands for, in any spelling that `git rev-parse` takes."""
        found = []
        for questions in _group_to_fit_a_pipe(map(_encode_name, names)):
            # Warnings that nobody reads would fill their pipe, and git would stop answering.
            earlier = self._read_complaints()
            command = b"contents" if content else b"info"
            try:
                self._git.stdin.write(b"".join([b"%s %s\0" % (command, question) for question in questions]))
            except BrokenPipeError:
                raise self._explain_failure(earlier) from None
            found += [self._read_answer(question, earlier, content=content) for question in questions]
        return found

    def _read_answer(self, question: bytes, earlier: bytes, *, content: bool) -> GitObject | None:
        header = self._answers.readline()
        if not header:
            raise self._explain_failure(earlier)
        if b"\n" in question and question.startswith(header):
            # Git repeats a missing name as it is, line breaks included.
            header = [self._answers.readline() for _ in range(question.count(b"\n"))][-1]
        if header.endswith((b" missing\n", b" ambiguous\n", b" submodule\n")):
            return None
        object_id, kind, size = header.decode().split()
        body = self._answers.read(int(size) + 1)[:-1] if content else b""
        return GitObject(id=object_id, kind=kind, size=int(size), content=body)

    @property
    def has_ended(self) -> bool:
        return self._git.has_ended

    def close(self) -> None:
        _OPEN_READERS.discard(self)
        self._git.kill()

    def _read_complaints(self) -> bytes:
        """Returns what git has written to standard error since the last call, without waiting."""
        return self._git.stderr.read() or b""

    def _explain_failure(self, earlier: bytes) -> GitError:
        return GitError("cat-file", os.fsdecode(self._read_complaints() or earlier))


def close_readers() -> None:
    """Ends every reader's git before this process ends. In a container with no init, they would stay zombies."""
    for reader in list(_OPEN_READERS):
        reader.close()


def _encode_name(name: str) -> bytes:
    """Encodes a name. One that no object can have, as a JSON file may hold, becomes the empty one, which is missing."""
    try:
        # Git would take what follows a NUL for the next question.
        return b"" if "\0" in name else os.fsencode(name)
    except UnicodeEncodeError:
        return b""


def _group_to_fit_a_pipe(questions: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Splits the questions into groups that each fit into a pipe.

    Git reads no further while its answers are unread, so a write that had to wait would wait for ever.
    """
    group: list[bytes] = []
    size = 0
    for question in questions:
        needed = len(b"contents \0") + len(question)
        if group and size + needed > _SMALLEST_PIPE:
            yield group
            group, size = [], 0
        group.append(question)
        size += needed
    if group:
        yield group
