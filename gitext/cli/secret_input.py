"""Takes a secret from a pipe, a file or a hidden prompt, and never from an argument."""

from __future__ import annotations

import sys
from typing import BinaryIO

import click

from gitext.errors import UsageError

_MAX_INPUT_BYTES = 1 << 20
# click would repeat a stray word in its error, and here that word is likely to be the secret.
CONTEXT_SETTINGS = {"ignore_unknown_options": True, "allow_extra_args": True}


def read_secret(prompt: str) -> str:
    """Reads a secret from standard input, or asks for it on a terminal."""
    if click.get_current_context().args:
        raise UsageError(
            "USAGE",
            "There is an unknown argument. A secret is never one, because other users can see arguments.",
            remediation="Pipe it in, or leave it out to be asked for it.",
        )
    if not sys.stdin.isatty():
        return read_text(sys.stdin.buffer)

    try:
        typed: str = click.prompt(prompt, hide_input=True, err=True)
    except click.Abort:
        raise KeyboardInterrupt from None
    if typed.startswith("-----BEGIN"):
        raise UsageError("USAGE", "The prompt takes one line.", remediation="Run the same command with: < FILE")
    return typed


def read_text(source: BinaryIO) -> str:
    """Reads up to 1 MB of UTF-8 text."""
    content = source.read(_MAX_INPUT_BYTES + 1)
    if len(content) > _MAX_INPUT_BYTES:
        raise UsageError("ENV_INPUT_INVALID", "The input is above the limit of 1 MB.", remediation="Give less.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        advice = "Save it as UTF-8; encode binary data with base64 first."
        raise UsageError("ENV_INPUT_INVALID", "The input is not UTF-8 text.", remediation=advice) from None
