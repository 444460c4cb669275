"""The program's entry point, which turns every failure into a message and an exit status."""

from __future__ import annotations

import gc
import itertools
import os
import sys

from gitext import loader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from gitext.cli.session import Session


def main() -> NoReturn:
    _open_closed_streams()
    # Config, plans and commit messages are UTF-8, and paths must be read the same way to match them.
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, (sys.executable, "-X", "utf8", *map(_as_utf8, sys.orig_argv[1:])))
    # A command is over in moments, and both collecting cycles and tearing down modules would be a tenth of them.
    gc.disable()
    loader.install()
    from gitext.git import process

    status = _run(sys.argv[1:])
    try:
        process.end_spare()
        sys.stdout.flush()
    finally:
        os._exit(status)


def _open_closed_streams() -> None:
    """Otherwise a pipe to git would get such a stream's number, and with it what is meant for the user."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            stream = open(os.devnull, mode, encoding="utf-8", errors="replace")  # noqa: SIM115 - stays open to the end
            os.set_inheritable(stream.fileno(), True)
            setattr(sys, name, stream)


def _as_utf8(argument: str) -> bytes:
    """Recodes text that was typed in the locale's encoding. A file's name must keep its bytes."""
    given = os.fsencode(argument)
    is_utf8 = given.decode(errors="ignore").encode() == given
    return given if is_utf8 or os.path.lexists(given) else argument.encode(errors="surrogateescape")


def _run(arguments: list[str]) -> int:
    from gitext.git.repository import Search

    search = Search()
    from gitext.cli.session import Session
    from gitext.project.console import explained

    session = Session(search, wants_json="--json" in itertools.takewhile(lambda word: word != "--", arguments))
    try:
        session.read_ahead()
        return _dispatch(session, arguments)
    except BrokenPipeError:
        return 1
    except (Exception, KeyboardInterrupt) as exception:
        error = explained(exception)
        session.show_error(error)
        return error.exit_status


def _dispatch(session: Session, arguments: list[str]) -> int:
    from gitext.cli import plain

    status = plain.run(session, arguments)
    if status is not None:
        return status
    from gitext.cli import program

    return program.run(session, arguments)
