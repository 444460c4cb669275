"""The wording of a response, and the reply shapes that Claude Code, Codex and Gemini CLI have in common."""

from __future__ import annotations

from gitext.agents.events import Response
from gitext.project.console import spell
from gitext.text import printable

Reply = dict[str, object] | str | None
"""JSON, a line of text, or no output at all."""


def worded(text: str) -> str:
    return printable(spell(text))


def reason(response: Response) -> str:
    assert response.refusal
    return worded("\n".join(filter(None, [response.refusal.message, response.refusal.remediation])))


def common(event: str, response: Response) -> Reply:
    """Never an explicit "allow", which would skip the user's own permission prompt."""
    if response.continuation:
        return {"decision": "block", "reason": worded(response.continuation)}
    if response.context:
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": worded(response.context)}}
    return None


def with_permission(event: str, response: Response) -> Reply:
    if response.refusal is None:
        return common(event, response)
    denial = {"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason(response)}
    return {"hookSpecificOutput": denial}
