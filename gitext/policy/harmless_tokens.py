"""Recognises text that has a token's shape and is no secret: placeholders, and what is public by design."""

from __future__ import annotations

import itertools
import re

_REACH = 600
_RUN = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+|\d+")
_TELLTALE = re.compile(rb"your|token|secret|dummy|sample|replace|change|insert|placeholder|redacted|fake")
_SHORTEST_FILLER = 6

_SIGNED_LINK_NAME = re.compile(rb"(?:[?&]|&amp;|\\u0026)AWSAccessKeyId=\Z")
_SIGNATURE_SCOPE = re.compile(rb"\w{20}(?:/|\\/|%2F|%252F)\d{8}(?:/|\\/|%2F|%252F)", re.IGNORECASE)

# How each of Firebase's client configs names its key, and what else that config holds.
_FIREBASE_CONFIGS = (
    (rb'"current_key"\s*:\s*"', rb""),
    (rb"<key>API_KEY</key>\s*<string>", rb"GCM_SENDER_ID|GOOGLE_APP_ID"),
    (rb"""\bapiKey['"]?\s*[:=]\s*['"`]""", rb"authDomain|messagingSenderId|\.firebaseio\.com"),
    (rb"""FIREBASE_(?:WEB_)?API_?KEY['"]?\s*[:=]\s*['"]?""", rb""),
)


def is_placeholder(body: bytes) -> bool:
    """`body` is the part that would be random. Chance spells no words, and seldom repeats or counts for long."""
    return b"example" in body.lower() or _is_words(body) or _is_filler(body)


def _is_words(body: bytes) -> bool:
    parts = [part for part in re.split(rb"[_-]", body) if part]
    if sum(part.isalpha() for part in parts) > 1 and all(_RUN.fullmatch(part) for part in parts):
        return True
    runs = _RUN.findall(body)
    return len(runs) <= len(body) / 3 and any(_TELLTALE.search(run.lower()) for run in runs)


def _is_filler(body: bytes) -> bool:
    """Half of it or more lies in stretches such as xxxxxx, 123456 or aBcDeF."""
    steps = (second - first in (0, 1) for first, second in itertools.pairwise(body.lower()))
    stretches = [len(list(group)) + 1 for is_even, group in itertools.groupby(steps) if is_even]
    filled = sum(length for length in stretches if length >= _SHORTEST_FILLER)
    return filled >= len(body) / 2 or not body.strip(b"xX0_-")


def is_in_aws_signature(content: bytes, offset: int) -> bool:
    """A signed link or request names the key that signed it, and does not hold that key's secret."""
    return bool(_SIGNATURE_SCOPE.match(content, offset) or _SIGNED_LINK_NAME.search(_before(content, offset)))


def is_in_firebase_config(content: bytes, offset: int) -> bool:
    """Every copy of an app holds this key. Another Google key in the same file is still a secret."""
    before = _before(content, offset)
    same_braces = re.split(rb"[{}]", before)[-1] + re.split(rb"[{}]", content[offset : offset + _REACH])[0]
    return any(
        re.search(name + rb"\Z", before) and re.search(others, same_braces) for name, others in _FIREBASE_CONFIGS
    )


def _before(content: bytes, offset: int) -> bytes:
    return content[max(offset - _REACH, 0) : offset]
