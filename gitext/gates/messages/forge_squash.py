"""Judges the message that a forge gives a pull request when it squashes it. The caller proves that it is one."""

from __future__ import annotations

import re
from collections.abc import Sequence

from gitext.gates.messages.body import attribution_fault, credits_an_agent
from gitext.gates.messages.presets import MessageFault, MessageRules
from gitext.gates.messages.rules import judge_message
from gitext.git.history import Commit
from gitext.text import excerpt

# Gitea writes "!" where "#" belongs to an outside tracker.
_NUMBER_AFTER_TITLE = re.compile(r" \([#!](\d{1,10})\)$")
_GITLAB_REFERENCE = re.compile(r"^See merge request [\w./-]+!(\d{1,10})\s*$", re.MULTILINE)
_GITEA_LINK = re.compile(r"Reviewed-on: https?://\S+/pulls/\d+")
_PERSON = re.compile(r"(?:Co-authored|Co-committed|Reviewed)-by: [^<>]+ <[^<>\s]*>", re.IGNORECASE)
_GITHUB_SEPARATOR = "---------"


def find_request_number(message: str) -> int | None:
    """Finds the number of the pull request that a forge's message names."""
    found = _NUMBER_AFTER_TITLE.search(message.strip().partition("\n")[0].rstrip()) or _GITLAB_REFERENCE.search(message)
    return int(found[1]) if found else None


def judge_title(title: str, originals: Sequence[Commit], rules: MessageRules) -> list[MessageFault]:
    """Judges a pull request's title as a commit's first line. A subject of its own commits is judged with those."""
    # A merge's message is never judged, so it vouches for no title.
    is_judged = any(commit.subject == title for commit in originals if not commit.is_merge)
    return [] if is_judged else judge_message(title, rules)


def judge_forge_squash(
    message: str, originals: Sequence[Commit], rules: MessageRules, *, may_be_giteas: bool
) -> list[MessageFault]:
    """Lists the faults of a squash of `originals`, whose own messages the caller judges.

    The first line is the request's title. The body may hold only what forges put there by default: lines of the
    originals' messages, credits, and a link. Gitea alone adds the request's description, above its link.
    """
    header, *body = (line.strip() for line in message.strip().split("\n"))
    faults = judge_title(_NUMBER_AFTER_TITLE.sub("", header), originals, rules)
    if not rules.allow_attribution:
        faults += [attribution_fault(line) for line in body if credits_an_agent(line)]

    copied = {line.strip() for commit in originals for line in commit.message.split("\n")}
    links = (place for place, line in enumerate(body) if may_be_giteas and _GITEA_LINK.fullmatch(line))
    description_end = max(links, default=-1)
    for line in body[description_end + 1 :]:
        if not (line in copied or line.removeprefix("* ") in copied or _is_forges_own(line)):
            problem = f'"{excerpt(line)}" is in none of the commits that were squashed.'
            return [*faults, MessageFault(rule="squash-body", problem=problem, fix="Keep the forge's default message.")]
    return faults


def _is_forges_own(line: str) -> bool:
    return line in ("", _GITHUB_SEPARATOR) or bool(_PERSON.fullmatch(line) or _GITLAB_REFERENCE.fullmatch(line))
