"""Judges a commit message as git stores it. Merges are the caller's to exempt: only parents prove one."""

from __future__ import annotations

from gitext.gates.messages.body import REVERT_LINE, attribution_fault, body_faults, credits_an_agent, names_commit
from gitext.gates.messages.header import header_faults
from gitext.gates.messages.presets import MessageFault, MessageRules

MAX_CHARACTERS = 1_000_000
FIXUP_PREFIXES = ("fixup! ", "squash! ", "amend! ")

TOO_LARGE = MessageFault(
    rule="message-max-length",
    problem=f"The message is over the limit of {MAX_CHARACTERS:,} characters.",
    fix="Shorten it.",
)
EMPTY = MessageFault(rule="message-empty", problem="The message is empty.", fix="Say what the commit does.")
UNFOLDED = MessageFault(
    rule="fixup", problem="This commit is meant to be folded into an earlier one.", fix="Fold it in, or reword it."
)
_NOT_TEXT = MessageFault(
    rule="message-encoding", problem="The message holds NUL bytes, as UTF-16 does.", fix="Save it as UTF-8."
)
_BARE_RETURNS = MessageFault(
    rule="message-encoding",
    problem="The lines end in carriage returns alone, so git would store them as one line.",
    fix="Save it with LF or CRLF line ends.",
)


def judge_message(message: str, rules: MessageRules, changed_lines: int | None = None) -> list[MessageFault]:
    """Lists every fault. Without `changed_lines`, it lists only those that are faults in a commit of any size."""
    if len(message) > MAX_CHARACTERS:
        return [TOO_LARGE]
    if "\0" in message:
        return [_NOT_TEXT]
    if not message.strip():
        return [EMPTY]
    header, *body = _split_lines(message)
    if header.startswith(FIXUP_PREFIXES):
        return [] if rules.allow_fixups else [UNFOLDED]
    if header.startswith(rules.exempt_prefixes) or _is_squash_merge(header, body):
        return []
    if _is_revert(header, body):
        # Git writes the same text whatever the size.
        return list(body_faults(body, rules, None))

    faults = list(header_faults(header, rules))
    if not rules.allow_attribution and credits_an_agent(header):
        faults.append(attribution_fault(header))
    if faults and "\r" in header.strip():
        return [_BARE_RETURNS]
    faults.extend(body_faults(body, rules, changed_lines))
    return faults


def _split_lines(message: str) -> list[str]:
    """Splits a message into lines, less what git strips: space at their ends, and blank lines before the first."""
    lines = [line.rstrip(" \t\r") for line in message.split("\n")]
    return lines if lines[0] else "\n".join(lines).lstrip("\n").split("\n")


def _is_revert(header: str, body: list[str]) -> bool:
    return header.startswith(('Revert "', 'Reapply "')) and any(names_commit(line, REVERT_LINE) for line in body)


def _is_squash_merge(header: str, body: list[str]) -> bool:
    return header == "Squashed commit of the following:" and any(names_commit(line, "commit ") for line in body)
