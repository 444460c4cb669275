"""Words the hints that tell how to finish a refused branch another way."""

from __future__ import annotations

from gitext.errors import GitextError
from gitext.workflow.landing.request import LandingRequest
from gitext.workflow.landing.squash import spell_finish


def repeat_options(error: GitextError, request: LandingRequest, *, keep: bool, draft: bool, auto: bool) -> GitextError:
    """Adds the refused run's options to such a hint. Following one that lacks `--keep` would remove the worktree."""
    command = spell_finish(request)
    if not error.remediation.startswith(f"{command} --"):
        return error
    given = {"--keep": keep, "--draft": draft, "--auto": auto, "--accept-config": request.accept_config}
    lacking = [option for option, is_given in given.items() if is_given and option not in error.remediation]
    return error.replace(remediation=" ".join([command, *lacking]) + error.remediation.removeprefix(command))
