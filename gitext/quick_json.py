"""JSON through the standard library's compiled part alone.

`import json` brings in `re`, which would be a quarter of the hook that runs before each of an agent's tool calls.
"""

from __future__ import annotations

import _json
import json
from typing import Any

_SPACE = " \t\r\n"


class _Decoder:
    """What the scanner asks of a `json.JSONDecoder`."""

    strict = True
    object_hook = object_pairs_hook = None
    parse_int = int
    parse_float = parse_constant = float


def loads(text: str) -> Any:
    """As `json.loads`, which is also left to word the error."""
    bare = text.strip(_SPACE)
    try:
        value, end = _json.make_scanner(_Decoder)(bare, 0)  # type: ignore[arg-type]
    except Exception:
        end = -1
    if end == len(bare):
        return value

    return json.loads(text)


def dumps(value: object) -> str:
    """As `json.dumps`, for plain data."""
    encoder = _json.make_encoder(None, _refuse, _json.encode_basestring_ascii, None, ": ", ", ", False, False, True)
    return "".join(encoder(value, 0))


def _refuse(value: object) -> None:
    raise TypeError(f"{type(value).__name__} is not plain data")
