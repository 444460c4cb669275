"""Words the hints that tell how to finish a refused branch another way."""

from __future__ import annotations

from gitext.errors import GitextError
from gitext.text import shell_word
from gitext.workflow.landing.request import LandingRequest
from gitext.workflow.landing.request_text import Wording
from gitext.workflow.landing.squash import spell_finish

_LONGEST_REPEATED = 300


def repeat_options(error: GitextError, request: LandingRequest, *, keep: bool, draft: bool, auto: bool) -> GitextError:
    """Adds the refused run's options to such a hint. Following one that lacks `--keep` would remove the worktree."""
    given = _list_options(request, keep=keep, draft=draft, auto=auto)
    return _add_options(error, request, [option for option in given if option not in error.remediation])


def spell_again(request: LandingRequest, *, keep: bool, auto: bool) -> str:
    """Returns the command that finishes the branch again in the same way."""
    return " ".join([spell_finish(request), *_list_options(request, keep=keep, draft=False, auto=auto)])


def _list_options(request: LandingRequest, *, keep: bool, draft: bool, auto: bool) -> list[str]:
    given = {"--keep": keep, "--draft": draft, "--auto": auto, "--accept-config": request.accept_config}
    return [option for option, is_given in given.items() if is_given]


def repeat_wording(error: GitextError, request: LandingRequest, wording: Wording) -> GitextError:
    """Adds the refused run's `--title` and `--body`. A text that does not fit on the line gets a placeholder."""
    options = []
    for name, text in (("title", wording.title), ("body", wording.body)):
        if text is not None and f"--{name}" not in error.remediation:
            fits = text.isprintable() and len(text) <= _LONGEST_REPEATED
            options.append(f"--{name} {shell_word(text) if fits else name.upper()}")
    return _add_options(error, request, options)


def _add_options(error: GitextError, request: LandingRequest, options: list[str]) -> GitextError:
    command = spell_finish(request)
    if not error.remediation.startswith(f"{command} --"):
        return error
    return error.replace(remediation=" ".join([command, *options]) + error.remediation.removeprefix(command))
