"""Tells whether an agent ended its turn by asking something."""

from __future__ import annotations

import re

_TAIL = 4000
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_LIST_ITEM = re.compile(r"\s*(?:[-*+•]|\**\(?\w{1,2}[.)]\**)\s")
_QUESTION = re.compile(r"[？؟]|\?[*_\"'”’)\]]*(?:\s|$)")


def ends_with_question(message: str) -> bool:
    """Looks at the last paragraph of prose, and at any list of choices that follows it."""
    prose = _CODE.sub("code", message)[-_TAIL:].strip()
    for paragraph in reversed(re.split(r"\n\s*\n", prose)):
        if _QUESTION.search(paragraph):
            return True
        if not _LIST_ITEM.match(paragraph):
            break
    return False
