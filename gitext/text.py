"""Makes users' text safe to show and to paste into a shell."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_CONTROLS = [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _CONTROLS if chr(code) not in "\n\t"}


def printable(text: str) -> str:
    """The text with terminal escapes, direction overrides and undecodable bytes spelled out."""
    return text.translate(_ESCAPES).encode(errors="backslashreplace").decode()


def shell_word(text: str) -> str:
    """The text as one word of a command that the user will copy."""
    import shlex

    return shlex.quote(text)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def some(names: Sequence[str], limit: int = 5) -> str:
    """The first few names, for use inside a sentence."""
    shown = ", ".join(names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit} more"
