"""Runs one hook of an agent host: the shim calls `main` with the host's name and its name for the event."""

from __future__ import annotations

import sys


def main(host: str = "", event: str = "", *_more: str) -> None:
    """Has no opinion on any event."""
    sys.stdin.buffer.read()
