"""Words the hints that tell how to finish a refused branch another way."""

from __future__ import annotations

import re

from gitext.errors import GitextError
from gitext.text import shell_word
from gitext.workflow.landing.request import LandingRequest
from gitext.workflow.landing.request_text import Wording
from gitext.workflow.landing.squash import spell_finish

_LONGEST_REPEATED = 300
# These work on whichever branch is checked out where they are typed.
_BRANCH_COMMAND = re.compile(r"(^|: )(?=git (?:commit|pull|rebase|restore) )")
# A hint with these words is about the default branch, which the worktree does not hold.
_ELSEWHERE = "checkout that holds the branch"


def aim_at_worktree(error: GitextError, request: LandingRequest, here: str | None) -> GitextError:
    """Makes a hint that rewrites the branch start in its worktree, if `finish` was run somewhere else."""
    if request.path in (None, here) or _ELSEWHERE in error.remediation:
        return error
    change_folder = f"cd {shell_word(request.path or '')} && "
    aimed = _BRANCH_COMMAND.sub(lambda found: found[1] + change_folder, error.remediation, count=1)
    return error.replace(remediation=aimed)


def repeat_options(error: GitextError, request: LandingRequest, *, keep: bool, draft: bool, auto: bool) -> GitextError:
    """Adds the refused run's options to such a hint. Following one that lacks `--keep` would remove the worktree."""
    given = _list_options(request, keep=keep, draft=draft, auto=auto)
    if request.squash is not None and request.message is None and "squash" not in error.remediation:
        given.append("--squash" if request.squash else "--no-squash")
    return _add_options(error, request, [option for option in given if option not in error.remediation])


def spell_again(request: LandingRequest, *, keep: bool, auto: bool) -> str:
    """Returns the command that finishes the branch again in the same way."""
    return " ".join([spell_finish(request), *_list_options(request, keep=keep, draft=False, auto=auto)])


def _list_options(request: LandingRequest, *, keep: bool, draft: bool, auto: bool) -> list[str]:
    given = {"--keep": keep, "--draft": draft, "--auto": auto, "--accept-config": request.accept_config}
    return [option for option, is_given in given.items() if is_given]


def repeat_wording(error: GitextError, request: LandingRequest, wording: Wording) -> GitextError:
    """Adds the refused run's `--title`, `--body` and `-m`. A text that does not fit on the line gets a placeholder."""
    texts = [("--title", "TITLE", wording.title), ("--body", "BODY", wording.body)]
    if "squash" not in error.remediation:
        texts.append(("-m", "MESSAGE", request.message))
    options = []
    for option, placeholder, text in texts:
        if text is not None and f" {option} " not in error.remediation:
            fits = text.isprintable() and len(text) <= _LONGEST_REPEATED
            options.append(f"{option} {shell_word(text) if fits else placeholder}")
    return _add_options(error, request, options)


def _add_options(error: GitextError, request: LandingRequest, options: list[str]) -> GitextError:
    """Puts the options behind a `finish` of this very branch in the hint."""
    spellings = "|".join(map(re.escape, (spell_finish(request), "git repo worktree finish")))
    found = re.search(rf"(?:{spellings})(?= -| \(|$)", error.remediation)
    if found is None:
        return error
    before, after = error.remediation[: found.end()], error.remediation[found.end() :]
    return error.replace(remediation=" ".join([before, *options]) + after)
