"""Finds private keys and providers' tokens. Only shapes that nothing else has count, so each is worth a refusal."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from gitext.value import Value

ALLOW_MARK = "gitext:allow-secret"
_ALLOW_MARKS = (ALLOW_MARK.encode(), b"gitleaks:allow", b"pragma: allowlist secret")

_KEY_HEADING = b"PRIVATE KEY"
# Between a heading and its key lie the key's own headers, and the line breaks and quotes of the file around it.
_KEY_GAP = rb"(?:[^A-Za-z0-9]|\\[nrt]|&#\w+;|<br ?/?>|[A-Z][A-Za-z-]{3,12}: [^\n\\]{0,200}(?=[\n\\])){0,300}"
# Past other text, as in code that builds a key line by line, it must start as DER, OpenSSH or OpenPGP does.
_KEY_FURTHER_ON = (
    rb"(?s:(?!END |BEGIN ).){0,200}?(?:\b|(?<=\\n))(?=M[A-I][A-Za-z0-9]{2}[A-Za-z0-9+/]|b3BlbnNzaC1r|l[A-Z]|x[Q-Z])"
)
_KEY_LINE = rb"(?=[a-z0-9+/]{0,60}[A-Z])(?=[A-Z0-9+/]{0,60}[a-z])([A-Za-z0-9+/]{60,4096})"
_GITLAB_KINDS = (b"pat", b"oas", b"dt", b"rt", b"rtr", b"cbt", b"ptt", b"ft", b"imt", b"agent", b"wt", b"soat")
_JWT = rb"eyJ[\w-]{10,1000}\.[\w-]{10,4096}\.[\w-]{20,1000}"

# What each starts with, which is quick to search for; what it is; and the pattern of the rest.
_SHAPES = (
    (_KEY_HEADING, "private key", rb"(?: BLOCK)? ?-{4,5}(?:%b|%b)%b" % (_KEY_GAP, _KEY_FURTHER_ON, _KEY_LINE)),
    (b"Private-Lines: ", "PuTTY private key", rb"\d+\s+([A-Za-z0-9+/]{40,4096})"),
    (b"AGE-SECRET-KEY-", "age key", rb"(?:PQ-)?1([0-9A-Z]{58})"),
    (b"AKIA", "AWS access key", rb"([A-Z0-9]{16})(?![A-Za-z0-9+/])"),
    (b"ASIA", "AWS access key", rb"(?=[A-Z]{0,15}\d)([A-Z2-7]{16})(?![A-Za-z0-9+/])"),
    (b"ABSKQmVkcm9ja0FQSUtleS", "Amazon Bedrock key", rb"([A-Za-z0-9+/]{80,300})"),
    *((b"gh%c_" % kind, "GitHub token", rb"(?:\d+_)?(%b|[A-Za-z0-9]{36,255})" % _JWT) for kind in b"pousr"),
    (b"github_pat_", "GitHub token", rb"(\w{70,255})"),
    *((b"gl%b-" % kind, "GitLab token", rb"(%b|[\w-]{20,300})" % _JWT) for kind in _GITLAB_KINDS),
    (b"GR1348941", "GitLab token", rb"([\w-]{20})"),
    (b"xox", "Slack token", rb"[abeprs]-(?:\d{8,14}-(?=[\w-]{20})|\d-(?=[\w-]{40}))([A-Za-z0-9-]{20,255})"),
    (b"xapp-", "Slack token", rb"\d-A[A-Z0-9]{8,12}-\d{8,14}-([A-Za-z0-9]{40,255})"),
    (b"hooks.slack.com/services/", "Slack webhook", rb"T\w{8,12}/B\w{8,12}/(\w{24})"),
    (b"hooks.slack.com/triggers/", "Slack webhook", rb"[TE]\w{8,12}/\d{8,16}/([0-9a-f]{32})"),
    (b"sk_live_", "Stripe key", rb"([A-Za-z0-9]{20,255})"),
    (b"rk_live_", "Stripe key", rb"([A-Za-z0-9]{20,255})"),
    (b"sk-ant-", "Anthropic key", rb"[a-z]{3,5}\d\d-([\w-]{80,255})"),
    (b"sk-", "OpenAI key", rb"((?:proj|svcacct|admin)-[\w-]{48,255}|\w{20}T3BlbkFJ\w{20})"),
    (b"AIza", "Google API key", rb"([\w-]{35})(?![\w+/-])"),
    (b"GOCSPX-", "Google client secret", rb"([\w-]{28})"),
    (b"npm_", "npm token", rb"([A-Za-z0-9]{36})\b"),
    (b"pypi-AgE", "PyPI token", rb"([\w-]{50,1000})"),
    (b"hf_", "Hugging Face token", rb"(?=\w{0,33}[A-Z])([A-Za-z]{34})\b"),
    (b"SG.", "SendGrid key", rb"[\w-]{22}\.([\w-]{43})"),
    *((b"do%c_v1_" % kind, "DigitalOcean token", rb"([0-9a-f]{64})") for kind in b"por"),
    *((b"shp%b_" % kind, "Shopify token", rb"([0-9a-f]{32})") for kind in (b"at", b"ca", b"pa", b"ss")),
    (b"dckr_", "Docker token", rb"[po]at_([\w-]{27,255})"),
)
# A written-out line break, a URL's escape or a terminal's colour ends in a letter or digit, and yet ends a word.
_ESCAPE = rb"(?:\\[nrt]|%[0-9A-F]{2}|\\u00[0-9a-fA-F]{2}|\[[0-9;]*m)\Z"
_MARK_REACH = 2000

# A heading stands apart from its key. Every other start lies in a word of 20 characters or more, or just before one.
_HEADINGS = (_KEY_HEADING, b"Private-Lines: ")
_LONG_WORD = b"w" * 20
_LEAD_BYTES = 30
_WORD_OR_SPACE = b"".join(b"w" if bytes([code]).isalnum() or code in b"_+/-" else b" " for code in range(256))
_WORD_OR_NUL = b"\0" + _WORD_OR_SPACE[1:]

# What follows recognises text that has a token's shape and is no secret: placeholders, and what is public by design.
_REACH = 600
_RUN = rb"[A-Z]?[a-z]+|[A-Z]+|\d+"
_TELLTALE = rb"your|token|secret|dummy|sample|replace|change|insert|placeholder|redacted|fake"
_SHORTEST_FILLER = 6

_SIGNED_LINK_NAME = rb"(?:[?&]|&amp;|\\u0026)AWSAccessKeyId=\Z"
_SIGNATURE_SCOPE = rb"(?i)\w{20}(?:/|\\/|%2F|%252F)\d{8}(?:/|\\/|%2F|%252F)"

# How each of Firebase's client configs names its key, and what else that config holds.
_FIREBASE_CONFIGS = (
    (rb'"current_key"\s*:\s*"', rb""),
    (rb"<key>API_KEY</key>\s*<string>", rb"GCM_SENDER_ID|GOOGLE_APP_ID"),
    (rb"""\bapiKey['"]?\s*[:=]\s*['"`]""", rb"authDomain|messagingSenderId|\.firebaseio\.com"),
    (rb"""FIREBASE_(?:WEB_)?API_?KEY['"]?\s*[:=]\s*['"]?""", rb""),
)


class Secret(Value):
    """A key or token, and where in the content it starts."""

    kind: str
    offset: int
    body: bytes
    """The part that is secret. It must never be shown."""
    is_allowed: bool


def secrets_in(content: bytes) -> Iterator[Secret]:
    """Yields each secret in the content, those that a mark allows included."""
    suspect = _extract_long_words(content)
    for start, kind, rest in _SHAPES:
        offset = content.find(start) if start in _HEADINGS or start in suspect else -1
        while offset >= 0:
            if body := _match_body(content, offset, start, rest):
                yield Secret(kind=kind, offset=offset, body=body, is_allowed=_is_marked(content, offset))
            offset = content.find(start, offset + 1)


def readings(content: bytes) -> Iterator[bytes]:
    """Gives the content itself, and as UTF-8 whatever wider encoding a token in it could be written in.

    PowerShell writes UTF-16, with no byte order mark when it appends. Programs keep strings that way too.
    """
    yield content
    shape = content.translate(_WORD_OR_NUL) if b"\0" in content else b""
    for family, letter in (("utf-16", b"w\0"), ("utf-32", b"w\0\0\0")):
        if letter * (len(_LONG_WORD) - 1) in shape:
            yield from (content.decode(f"{family}-{order}", errors="replace").encode() for order in ("le", "be"))


def _extract_long_words(content: bytes) -> bytes:
    """Extracts each word that is long enough for a token, with what leads up to it.

    In most text they are a small part, which is quicker to search than the whole.
    """
    shape = content.translate(_WORD_OR_SPACE) + b" "
    words: list[bytes] = []
    end = 0
    while (start := shape.find(_LONG_WORD, end)) >= 0:
        if len(words) > len(content) // 200:
            return content
        end = shape.find(b" ", start)
        words.append(content[max(start - _LEAD_BYTES, 0) : end])
    return b" ".join(words)


def _match_body(content: bytes, offset: int, start: bytes, rest: bytes) -> bytes | None:
    """Returns the secret part of what starts at the offset, or None if that is no secret."""
    before = content[max(offset - 30, 0) : offset]
    # In the middle of a word or of encoded data, a prefix is chance.
    if before[-1:].isalnum() and not re.search(_ESCAPE, before):
        return None
    if start == _KEY_HEADING and b"BEGIN " not in before.rpartition(b"\n")[2]:
        return None
    found = re.compile(rest).match(content, offset + len(start))
    if found is None or _is_harmless(content, offset, start, found[1]):
        return None
    if start != _KEY_HEADING:
        return found[1]
    # An example often shows the first line of a key and leaves out the rest.
    if re.compile(rb"(?:\s|\\[nr]){0,20}(?:\.\.\.|\xe2\x80\xa6)").match(content, found.end()) and len(found[1]) < 100:
        return None
    # Keys of one type start alike, so more than the first line tells them apart.
    return content[found.start(1) : found.start(1) + 400].partition(b"---")[0]


def _is_harmless(content: bytes, offset: int, start: bytes, body: bytes) -> bool:
    return (
        is_placeholder(body)
        or (start in (b"AKIA", b"ASIA") and is_in_aws_signature(content, offset))
        or (start == b"AIza" and is_in_firebase_config(content, offset))
    )


def _is_marked(content: bytes, offset: int) -> bool:
    """Says whether a mark allows the secret. A mark counts on the secret's own line and on the one above."""
    above = content[max(offset - _MARK_REACH, 0) : offset].split(b"\n")[-2:]
    nearby = b"".join([*above, content[offset : offset + _MARK_REACH].partition(b"\n")[0]])
    return any(mark in nearby for mark in _ALLOW_MARKS)


def is_placeholder(body: bytes) -> bool:
    """Says whether the part of a token that should be random was made up by a person.

    Chance spells no words, and seldom repeats or counts for long.
    """
    return b"example" in body.lower() or _is_words(body) or _is_filler(body)


def _is_words(body: bytes) -> bool:
    parts = [part for part in re.split(rb"[_-]", body) if part]
    if sum(part.isalpha() for part in parts) > 1 and all(re.fullmatch(_RUN, part) for part in parts):
        return True
    runs = re.findall(_RUN, body)
    return len(runs) <= len(body) / 3 and any(re.search(_TELLTALE, run.lower()) for run in runs)


def _is_filler(body: bytes) -> bool:
    """Says whether half of the body or more lies in stretches such as xxxxxx, 123456 or aBcDeF."""
    steps = (second - first in (0, 1) for first, second in itertools.pairwise(body.lower()))
    stretches = [len(list(group)) + 1 for is_even, group in itertools.groupby(steps) if is_even]
    filled = sum(length for length in stretches if length >= _SHORTEST_FILLER)
    return filled >= len(body) / 2 or not body.strip(b"xX0_-")


def is_in_aws_signature(content: bytes, offset: int) -> bool:
    """Says whether the key id is part of a signed link or request, which does not hold that key's secret."""
    has_scope = re.compile(_SIGNATURE_SCOPE).match(content, offset)
    return bool(has_scope or re.search(_SIGNED_LINK_NAME, _text_before(content, offset)))


def is_in_firebase_config(content: bytes, offset: int) -> bool:
    """Says whether this is the key of a Firebase client config, which every copy of an app holds.

    Another Google key in the same file is still a secret.
    """
    before = _text_before(content, offset)
    same_braces = re.split(rb"[{}]", before)[-1] + re.split(rb"[{}]", content[offset : offset + _REACH])[0]
    return any(
        re.search(name + rb"\Z", before) and re.search(others, same_braces) for name, others in _FIREBASE_CONFIGS
    )


def _text_before(content: bytes, offset: int) -> bytes:
    return content[max(offset - _REACH, 0) : offset]
