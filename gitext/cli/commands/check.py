"""`check` runs the project's checks, or writes the lint baseline."""

from __future__ import annotations

import click

from gitext.checks import feedback, lint_baseline
from gitext.checks.results import CheckResult
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.project import registry, untrusted
from gitext.project.config.loading import CONFIG_PATH
from gitext.project.config.model import checks_on_ci
from gitext.project.console import spell
from gitext.text import counted


@click.command("check", cls=ReplyCommand)
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--fix", is_flag=True, help="Run each check's fix command first.")
@click.option("--clean", is_flag=True, help="Check the last commit as a gate does, so that gates can reuse the passes.")
@click.option("--no-cache", is_flag=True, help="Run even the checks that have passed on this content.")
@click.option("--baseline", is_flag=True, help="Start the lint baseline, or lower it to what the linters find now.")
@click.option("--allow-more", is_flag=True, help="With --baseline, raise counts too. Only for a person.")
@click.pass_obj
def check(
    session: Session, names: tuple[str, ...], fix: bool, clean: bool, no_cache: bool, baseline: bool, allow_more: bool
) -> Reply:
    """Run the named checks, or all of them, on the files here."""
    if baseline and clean:
        raise session.usage_error("--baseline counts the files here, so it does not go with --clean.")
    if allow_more and not baseline:
        raise session.usage_error("--allow-more needs --baseline.")
    untrusted.refuse(registry.label_of(session.repo.git_dir), "no check was run")
    if baseline:
        return _write_baseline(session, list(names), fix=fix, allow_more=allow_more)
    project = registry.view_from_here(session.project)
    outcome = feedback.check(project, list(names), fix=fix, clean=clean, reuse=not no_cache)
    left_to_ci = [] if names else checks_on_ci(project.checkout_config())
    lines = [
        *map(_describe_pass, outcome.results),
        *(spell(f"{name} is left to CI. To run it here: git repo check {name}") for name in left_to_ci),
    ]
    text = "\n".join(lines) or f"There are no checks. Add a [checks.NAME] table to {CONFIG_PATH}"
    return Reply(result={"commit": outcome.commit, "checks": outcome.results, "left_to_ci": left_to_ci}, text=text)


def _write_baseline(session: Session, names: list[str], *, fix: bool, allow_more: bool) -> Reply:
    written = lint_baseline.write(registry.view_from_here(session.project), names, fix=fix, allow_more=allow_more)
    lines = [
        f"{count.name} allows {counted(count.after, 'finding')}"
        + ("." if count.before in (None, count.after) else f", not {count.before}.")
        for count in written.checks
    ]
    lines.append(f"Commit {written.path}" if written.changed else f"{written.path} is unchanged.")
    if allow_more and written.changed:
        lines.append(spell("A raise lands, on record, with: git repo worktree finish --accept-config"))
    return Reply(result=written, text="\n".join(lines))


def _describe_pass(result: CheckResult) -> str:
    when = "earlier on the same content" if result.reused else f"in {result.seconds:.1f} s"
    return f"{result.name} passed {when}."
