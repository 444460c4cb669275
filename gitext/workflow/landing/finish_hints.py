"""Words the hints that tell how to finish a refused branch another way."""

from __future__ import annotations

import re

from gitext.errors import GitextError
from gitext.text import shell_word
from gitext.workflow.landing.request import LandingRequest, spell_finish
from gitext.workflow.landing.request_text import Wording

_LONGEST_REPEATED = 300
# These work on whichever branch is checked out where they are typed.
_BRANCH_COMMAND = re.compile(r"(^|: )(?=git (?:commit|pull|rebase|restore) )")
# A hint with these words is about the default branch, which the worktree does not hold.
_ELSEWHERE = "checkout that holds the branch"


def aim_at_worktree(error: GitextError, request: LandingRequest, here: str | None) -> GitextError:
    """Makes a hint that rewrites the branch start in its worktree, if `finish` was run somewhere else."""
    if request.path is None or request.path == here:
        return error
    return precede_branch_command(error, f"cd {shell_word(request.path)}")


def precede_branch_command(error: GitextError, first: str) -> GitextError:
    """Puts the command `first` before a hint's git command that works on whichever branch is checked out."""
    if _ELSEWHERE in error.remediation:
        return error
    aimed = _BRANCH_COMMAND.sub(lambda found: f"{found[1]}{first} && ", error.remediation, count=1)
    return error.replace(remediation=aimed)


def repeat_options(error: GitextError, request: LandingRequest, *, keep: bool, draft: bool, auto: bool) -> GitextError:
    """Adds the refused run's options to a hint to finish again, which without `--keep` would remove the worktree."""
    given = _list_options(request, keep=keep, draft=draft, auto=auto)
    if request.squash is not None and request.message is None and not _settles_squashing(error):
        given.append("--squash" if request.squash else "--no-squash")
    return _add_options(error, request, [option for option in given if not _has_option(error, option)])


def spell_again(request: LandingRequest, *, keep: bool, auto: bool) -> str:
    """Returns the command that finishes the branch again in the same way."""
    return " ".join([spell_finish(request), *_list_options(request, keep=keep, draft=False, auto=auto)])


def _list_options(request: LandingRequest, *, keep: bool, draft: bool, auto: bool) -> list[str]:
    given = {"--keep": keep, "--draft": draft, "--auto": auto, "--accept-config": request.accept_config}
    return [option for option, is_given in given.items() if is_given]


def repeat_wording(error: GitextError, request: LandingRequest, wording: Wording) -> GitextError:
    """Adds the refused run's `--title`, `--body` and `-m`. A text that does not fit on the line gets a placeholder."""
    texts = [("--title", "TITLE", wording.title), ("--body", "BODY", wording.body)]
    if not _settles_squashing(error):
        texts.append(("-m", "MESSAGE", request.message))
    options = []
    for option, placeholder, text in texts:
        if text is not None and not _has_option(error, option):
            fits = text.isprintable() and len(text) <= _LONGEST_REPEATED
            options.append(f"{option} {shell_word(text) if fits else placeholder}")
    return _add_options(error, request, options)


def _has_option(error: GitextError, option: str) -> bool:
    """Says whether the hint has the option as a word, and not only inside a worktree's name or path."""
    return option in error.remediation.split()


def _settles_squashing(error: GitextError) -> bool:
    return _has_option(error, "--squash") or _has_option(error, "--no-squash")


def _add_options(error: GitextError, request: LandingRequest, options: list[str]) -> GitextError:
    """Puts the options behind a `finish` of this very branch in the hint."""
    spellings = "|".join(map(re.escape, (spell_finish(request), "git repo worktree finish")))
    found = re.search(rf"(?:{spellings})(?= -| \(|$)", error.remediation)
    if found is None:
        return error
    before, after = error.remediation[: found.end()], error.remediation[found.end() :]
    return error.replace(remediation=" ".join([before, *options]) + after)
