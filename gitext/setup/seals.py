"""Seals the files that are wholly gitext's with a hash in their last line, so that an edit shows."""

from __future__ import annotations

import hashlib
import os

_NOTICE = "Written by git-repo {}, which leaves this file alone once you edit it."
_COMMENTS = {".md": "<!-- {} -->\n", ".mdc": "<!-- {} -->\n", ".yml": "# {}\n", ".toml": "# {}\n"}


def add_seal(text: str, path: str, command: str) -> str:
    """Adds a last line that names the command and holds the hash of the text."""
    text = text.rstrip("\n") + "\n\n"
    seal = f"{_NOTICE.format(command)} {hashlib.sha256(text.encode(errors='surrogateescape')).hexdigest()[:12]}"
    return text + _COMMENTS.get(os.path.splitext(path)[1], "// {}\n").format(seal)


def is_untouched(text: str, path: str, command: str) -> bool:
    """Tells whether some release of gitext wrote exactly this, whatever has happened to its line ends."""
    text = normalise(text)
    return text == add_seal(text.rstrip("\n").rpartition("\n")[0], path, command)


def was_sealed(text: str, command: str) -> bool:
    return _NOTICE.format(command) in text


def normalise(text: str) -> str:
    """Drops a byte order mark, and evens out the line ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").rstrip("\n") + "\n"
