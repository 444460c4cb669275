"""Tells whether an agent ended its turn by asking something."""

from __future__ import annotations

_TAIL = 4000
_CODE = r"(?s)```.*?```|`[^`\n]*`"
_LIST_ITEM = r"\s*(?:[-*+•]|\**\(?\w{1,2}[.)]\**)\s"
_QUESTION = r"[？؟]|\?[*_\"'”’)\]]*(?:\s|$)"


def ends_with_question(message: str) -> bool:
    """Looks at the last paragraph of prose, and at any list of choices that follows it."""
    if not any(mark in message for mark in "?？؟"):
        return False
    import re

    prose = re.sub(_CODE, "code", message)[-_TAIL:].strip()
    for paragraph in reversed(re.split(r"\n\s*\n", prose)):
        if re.search(_QUESTION, paragraph):
            return True
        if not re.match(_LIST_ITEM, paragraph):
            break
    return False
