"""Finds private keys and providers' tokens. Only shapes that nothing else has count, so each is worth a refusal."""

from __future__ import annotations

from gitext.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

ALLOW_MARK = "gitext:allow-secret"
_ALLOW_MARKS = (ALLOW_MARK.encode(), b"gitleaks:allow", b"pragma: allowlist secret")

# What each starts with, which is quick to search for; what it is; and the pattern of the rest.
_SHAPES = (
    (b"PRIVATE KEY", "private key", rb"(?: BLOCK)? ?-{4,5}(?s:.{0,200}?)([A-Za-z0-9+/]{60,4096})"),
    (b"Private-Lines: ", "PuTTY private key", rb"\d+\s+([A-Za-z0-9+/]{40,4096})"),
    (b"AGE-SECRET-KEY-1", "age key", rb"([0-9A-Z]{58})"),
    (b"AKIA", "AWS access key", rb"([A-Z0-9]{16})(?![A-Za-z0-9+/])"),
    (b"ASIA", "AWS access key", rb"(?=[A-Z]{0,15}\d)([A-Z2-7]{16})(?![A-Za-z0-9+/])"),
    *((b"gh%c_" % kind, "GitHub token", rb"([A-Za-z0-9]{36,255})") for kind in b"pousr"),
    (b"github_pat_", "GitHub token", rb"(\w{70,255})"),
    (b"glpat-", "GitLab token", rb"([\w-]{20,255})"),
    (b"xox", "Slack token", rb"[abprs]-\d{8,14}-([A-Za-z0-9-]{20,255})"),
    (b"hooks.slack.com/services/", "Slack webhook", rb"T\w{8,12}/B\w{8,12}/(\w{24})"),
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
    (b"dop_v1_", "DigitalOcean token", rb"([0-9a-f]{64})"),
    (b"shpat_", "Shopify token", rb"([0-9a-f]{32})"),
    (b"dckr_pat_", "Docker token", rb"([\w-]{27,255})"),
)
_MARK_REACH = 2000

# A heading stands apart from its key. Every other start lies in a word of 20 characters or more, or just before one.
_HEADINGS = (b"PRIVATE KEY", b"Private-Lines: ")
_LONG_WORD = b"w" * 20
_LEAD_BYTES = 30
_WORD_OR_SPACE = b"".join(b"w" if bytes([code]).isalnum() or code in b"_+/-" else b" " for code in range(256))


class Secret(Value):
    kind: str
    offset: int
    body: bytes
    """The part that is secret. It must never be shown."""
    is_allowed: bool


def secrets_in(content: bytes) -> Iterator[Secret]:
    suspect = _long_words(content)
    for start, kind, rest in _SHAPES:
        offset = content.find(start) if start in _HEADINGS or start in suspect else -1
        while offset >= 0:
            if body := _body(content, offset, start, rest):
                yield Secret(kind=kind, offset=offset, body=body, is_allowed=_is_marked(content, offset))
            offset = content.find(start, offset + 1)


def _long_words(content: bytes) -> bytes:
    """Each word that is long enough for a token, with what leads up to it. In most text they are a small part."""
    shape = content.translate(_WORD_OR_SPACE) + b" "
    words: list[bytes] = []
    end = 0
    while (start := shape.find(_LONG_WORD, end)) >= 0:
        if len(words) > len(content) // 200:
            return content
        end = shape.find(b" ", start)
        words.append(content[max(start - _LEAD_BYTES, 0) : end])
    return b" ".join(words)


def _body(content: bytes, offset: int, start: bytes, rest: bytes) -> bytes | None:
    before = content[max(offset - 30, 0) : offset]
    # In the middle of a word or of encoded data, a prefix is chance. A written-out line break is no such place.
    if before[-1:].isalnum() and before[-2:] not in (b"\\n", b"\\t"):
        return None
    if start == b"PRIVATE KEY" and b"BEGIN " not in before.rpartition(b"\n")[2]:
        return None
    import re

    found = re.compile(rest).match(content, offset + len(start))
    if found is None or b"EXAMPLE" in found[1] or not found[1].strip(b"xX0_-"):
        return None
    if start != b"PRIVATE KEY":
        return found[1]
    # Keys of one type start alike, so more than the first line tells them apart.
    return content[found.start(1) : found.start(1) + 400].partition(b"---")[0]


def _is_marked(content: bytes, offset: int) -> bool:
    """A mark counts on the secret's own line and on the one above."""
    above = content[max(offset - _MARK_REACH, 0) : offset].split(b"\n")[-2:]
    nearby = b"".join([*above, content[offset : offset + _MARK_REACH].partition(b"\n")[0]])
    return any(mark in nearby for mark in _ALLOW_MARKS)
