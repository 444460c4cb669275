"""Runs `check` and words its outcome."""

from __future__ import annotations

from gitext.checks import feedback
from gitext.checks.results import CheckResult
from gitext.cli.session import Reply, Session
from gitext.config.loading import CONFIG_PATH


def run(session: Session, *names: str, fix: bool = False, clean: bool = False, no_cache: bool = False) -> Reply:
    outcome = feedback.check(session.project, list(names), fix=fix, clean=clean, reuse=not no_cache)
    text = "\n".join(map(_line, outcome.results)) or f"There are no checks. Add a [checks.NAME] table to {CONFIG_PATH}"
    return Reply(result={"commit": outcome.commit, "checks": outcome.results}, text=text)


def _line(result: CheckResult) -> str:
    when = "earlier on the same content" if result.reused else f"in {result.seconds:.1f} s"
    return f"{result.name} passed {when}."
