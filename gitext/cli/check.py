"""`git repo check`."""

from __future__ import annotations

import click

from gitext.checks import feedback
from gitext.checks.results import CheckResult
from gitext.cli.command import Reply, Session, command
from gitext.config.loading import CONFIG_PATH


@command("check")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--fix", is_flag=True, help="Run each check's fix command first.")
@click.option("--clean", is_flag=True, help="Check the last commit as a gate does, so that gates can reuse the passes.")
@click.option("--no-cache", is_flag=True, help="Run even the checks that have passed on this content.")
def check(session: Session, names: tuple[str, ...], fix: bool, clean: bool, no_cache: bool) -> Reply:
    """Run the named checks, or all of them, on the files here."""
    outcome = feedback.check(session.project, list(names), fix=fix, clean=clean, reuse=not no_cache)
    text = "\n".join(map(_line, outcome.results)) or f"There are no checks. Add a [checks.NAME] table to {CONFIG_PATH}"
    return Reply(result={"commit": outcome.commit, "checks": outcome.results}, text=text)


def _line(result: CheckResult) -> str:
    when = "earlier on the same content" if result.reused else f"in {result.seconds:.1f} s"
    return f"{result.name} passed {when}."
