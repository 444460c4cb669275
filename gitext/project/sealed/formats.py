"""Writes values so that other programs read back exactly the same."""

from __future__ import annotations

import json
import re

from gitext.errors import Refusal
from gitext.text import shell_word, some

# What python-dotenv and Node both take literally. They agree on no escape for a quote or a carriage return.
_DOTENV_QUOTINGS = (
    ("'", re.compile(r"(?:[^'\\\r]|\\(?=[^\\]))*")),
    ('"', re.compile(r'[^"\\\r$`]*')),
    ("", re.compile(r"[^\s#$'\"`](?:[^\r\n#$]*[^\s#$])?")),
)
# bash or zsh computes these or holds them read-only.
_OWNED_BY_SHELLS = re.compile(
    r"_|E?[UG]ID|PPID|S?RANDOM|SECONDS|LINENO|OPTIND|GROUPS|HISTCMD|FUNCNAME|DIRSTACK|PIPESTATUS|SHELLOPTS"
    r"|EPOCH(SECONDS|REALTIME)|BASH(PID|OPTS|_VERSINFO|_SUBSHELL|_COMMAND|_SOURCE|_LINENO|_ARG[CV])"
)


def export(values: dict[str, str], form: str) -> str:
    """Writes the values as json, dotenv or shell lines, and refuses if a reader could change one."""
    if form == "json":
        return json.dumps(values, indent=2, sort_keys=True) + "\n"
    write = _write_dotenv_line if form == "dotenv" else _write_shell_line
    lines = {name: write(name, value) for name, value in sorted(values.items())}
    if unwritable := [name for name, line in lines.items() if not line]:
        raise Refusal(
            "ENV_NOT_EXPORTABLE",
            f"Not every {form} reader would read {some(unwritable)} back unchanged, so nothing was exported.",
            remediation="Use --format json, or: git repo env run -- COMMAND",
            fields={"names": unwritable},
        )
    return "".join(lines.values())


def _write_dotenv_line(name: str, value: str) -> str:
    # python-dotenv expands ${NAME} in every kind of quotes.
    quotes = (quote for quote, fits in _DOTENV_QUOTINGS if "${" not in value and fits.fullmatch(value))
    return next((f"{name}={quote}{value}{quote}\n" for quote in quotes), "")


def _write_shell_line(name: str, value: str) -> str:
    return "" if _OWNED_BY_SHELLS.fullmatch(name) else f"export {name}={shell_word(value)}\n"
