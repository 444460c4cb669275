"""Shapes text for messages: safe to show, safe to paste into a shell, and of bounded length."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-")
_CONTROLS = [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _CONTROLS if chr(code) not in "\n\t"}


def printable(text: str) -> str:
    """The text with terminal escapes, direction overrides and undecodable bytes spelled out."""
    return text.translate(_ESCAPES).encode(errors="backslashreplace").decode()


def shell_word(text: str) -> str:
    """The text as one word of a command that the user will copy."""
    # As `shlex.quote`, whose import of `re` would slow a hook.
    return text if text and _PLAIN.issuperset(text) else "'" + text.replace("'", "'\"'\"'") + "'"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def some(names: Sequence[str], limit: int = 5) -> str:
    """The first few names, for use inside a sentence."""
    shown = ", ".join(names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit} more"


def excerpt(text: str, limit: int = 72) -> str:
    """Enough of a line to recognise it."""
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def last_lines(output: str, count: int) -> list[str]:
    """The end of a program's output as a terminal would leave it, without colours or overwritten progress."""
    import re

    lines = (re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", line) for line in output.rstrip().rsplit("\n", count)[-count:])
    return [line.rstrip().rpartition("\r")[2] for line in lines]


def utc_time() -> str:
    """Now, to the second."""
    import time

    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
