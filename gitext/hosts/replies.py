"""Words a response, in the reply shapes that Claude Code, Codex and Gemini CLI have in common."""

from __future__ import annotations

from gitext.agents.events import Response
from gitext.project.console import spell
from gitext.text import printable

Reply = dict[str, object] | str | None
"""JSON, a line of text, or no output at all."""


def format_text(text: str) -> str:
    return printable(spell(text))


def format_refusal(response: Response) -> str:
    assert response.refusal
    return format_text("\n".join(filter(None, [response.refusal.message, response.refusal.remediation])))


def make_common_reply(event: str, response: Response) -> Reply:
    """Passes on a continuation or a context.

    It never says "allow", which would skip the user's own permission prompt.
    """
    if response.continuation:
        return {"decision": "block", "reason": format_text(response.continuation)}
    if response.context:
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": format_text(response.context)}}
    return None


def make_permission_reply(event: str, response: Response) -> Reply:
    """Denies a refused call as Claude Code and Codex expect, and otherwise makes the common reply."""
    if response.refusal is None:
        return make_common_reply(event, response)
    denial = {
        "hookEventName": event,
        "permissionDecision": "deny",
        "permissionDecisionReason": format_refusal(response),
    }
    return {"hookSpecificOutput": denial}
