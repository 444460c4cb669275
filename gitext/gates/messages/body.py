"""Judges the lines under a commit message's first."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from gitext.gates.messages.presets import MessageFault, MessageRules
from gitext.text import counted, excerpt, some

REVERT_LINE = "This reverts commit "
# Git adds the second when it reverts a merge, and the third for `cherry-pick -x`.
_GIT_LINES = (REVERT_LINE, "changes made to ", "(cherry picked from commit ")
_BREAKING_FOOTERS = ("BREAKING CHANGE: ", "BREAKING-CHANGE: ")
_AGENT_MARKS = ("🤖", "noreply@anthropic.com")
_COMMIT_ID = re.compile(r"[0-9a-f]{7,64}[.,)]*(?: |\Z)")
_TRAILER = re.compile(r"\s*([A-Za-z][A-Za-z0-9-]*): ")


def body_faults(body: Sequence[str], rules: MessageRules, changed_lines: int | None) -> Iterator[MessageFault]:
    """Yields the faults of the body. `changed_lines` is the commit's size, if that is known."""
    if rules.max_line_length:
        yield from _length_faults(body, rules.max_line_length)
    if rules.allow_trailers and rules.allow_attribution and rules.body == "free" and not rules.max_changed_lines:
        return

    why_lines = 0
    in_footer = False
    for line in body:
        in_footer = line.startswith(_BREAKING_FOOTERS) or (in_footer and bool(line))
        key = _trailer_key(line)
        if not rules.allow_attribution and credits_an_agent(line):
            yield attribution_fault(line)
        elif key and (not in_footer or "-" in key):
            if not rules.allow_trailers:
                yield _trailer_fault(line, key)
        elif line and not in_footer and not _is_gits_own(line):
            why_lines += 1
    yield from _why_faults(why_lines, rules, changed_lines)


def names_commit(line: str, opening: str) -> bool:
    """Says whether the line is `opening` followed by a commit's id."""
    return line.startswith(opening) and _COMMIT_ID.match(line, len(opening)) is not None


def credits_an_agent(line: str) -> bool:
    lowered = line.lower().lstrip()
    return lowered.startswith("generated with") or any(mark in lowered for mark in _AGENT_MARKS)


def attribution_fault(line: str) -> MessageFault:
    return MessageFault(rule="attribution", problem=f'"{excerpt(line)}" credits a tool.', fix="Remove the credit.")


def _is_gits_own(line: str) -> bool:
    return line.startswith(_GIT_LINES) and any(names_commit(line, opening) for opening in _GIT_LINES)


def _length_faults(body: Sequence[str], limit: int) -> Iterator[MessageFault]:
    numbers = [
        str(number)
        for number, line in enumerate(body, start=2)
        if len(line) > limit and "http://" not in line and "https://" not in line and not _is_gits_own(line)
    ]
    if numbers:
        which = f"Line {numbers[0]} has" if len(numbers) == 1 else f"Lines {some(numbers, 20)} have"
        yield MessageFault(
            rule="body-max-line-length",
            problem=f"{which} more than {limit} characters.",
            fix=f"Wrap the body at {limit}.",
        )


def _trailer_key(line: str) -> str:
    """Returns the key of a `Key: value` line, or "" for any other line."""
    trailer = _TRAILER.match(line)
    return trailer[1] if trailer and not line.startswith(_BREAKING_FOOTERS) else ""


def _trailer_fault(line: str, key: str) -> MessageFault:
    breaking = key.lower() in ("breaking", "breaking-change")
    return MessageFault(
        rule="trailer",
        problem=f'"{excerpt(line)}" is a "Key: value" line.',
        fix='Start it with "BREAKING CHANGE: ".' if breaking else "Remove it; a reason goes in a plain sentence.",
    )


def _why_faults(why_lines: int, rules: MessageRules, changed_lines: int | None) -> Iterator[MessageFault]:
    """Yields a fault if the body explains too little or too much for the commit's size."""
    limit = rules.max_changed_lines
    known_large = changed_lines is not None and 0 < limit < changed_lines
    known_small = not limit or (changed_lines is not None and not known_large)
    if known_large and not why_lines:
        yield MessageFault(
            rule="why-missing",
            problem=f"The commit changes {changed_lines} lines, more than {limit}, and does not say why.",
            fix="Add one line that does, after a blank line, or split the commit.",
        )
    elif rules.body == "why-line" and known_small and why_lines:
        which = f"A commit of up to {counted(limit, 'changed line')}" if limit else "A commit"
        yield MessageFault(rule="why-unneeded", problem=f"{which} takes no body.", fix="Keep only the first line.")
    elif rules.body == "why-line" and why_lines > 1:
        yield MessageFault(
            rule="why-too-long",
            problem=f"The body has {why_lines} lines of text.",
            fix=f"Say why in one line if the commit changes more than {limit} lines; otherwise remove them.",
        )
