"""`worktree exec` runs a command in one worktree, or in each."""

from __future__ import annotations

import signal
import subprocess
import sys
import time

import click

from gitext.checks.environment import Surroundings
from gitext.cli.session import Reply, Session
from gitext.cli.worktree_names import DashedCommand, name_argument
from gitext.project import foreground, named_checkouts, registry
from gitext.project.named_checkouts import NamedCheckout
from gitext.text import counted, some
from gitext.value import Value

# What a shell gives for a program that it cannot start.
_NOT_FOUND = 127
_NOT_EXECUTABLE = 126


class Run(Value):
    """How the command ended in one worktree."""

    name: str
    path: str
    status: int
    seconds: float


@click.command("exec", cls=DashedCommand)
@name_argument
@click.option("--all", "wants_all", is_flag=True, help="Run it in every managed worktree, one after the other.")
@click.argument("words", nargs=-1, metavar="-- COMMAND")
@click.pass_obj
def exec_command(session: Session, name: str | None, wants_all: bool, words: tuple[str, ...]) -> Reply:
    """Run a command in a worktree, with its tools and ports, and pass its status on."""
    if wants_all and name is not None:
        raise session.usage_error("Give a name or --all, not both.")
    if not words or not words[0]:
        raise session.usage_error("Give the command after --")
    if wants_all:
        return _run_in_each(session, words)
    found = named_checkouts.find(session.project, name)
    try:
        run = _run(session, found, words, [])
    except OSError as error:
        raise foreground.not_run(words[0], error) from None
    return Reply(result={"status": run.status, "runs": [run], "skipped": []}, status=run.status)


def _run_in_each(session: Session, words: tuple[str, ...]) -> Reply:
    """Goes on after a failure, and ends with the first status that is not 0. A signal ends the round."""
    runs: list[Run] = []
    skipped: list[str] = []
    signals: list[int] = []
    for found in named_checkouts.list_managed(session.project):
        if signals:
            skipped.append(found.name)
        elif not found.checkout.exists:
            session.console.warn(f"{found.name} was skipped, as its folder is missing.")
            skipped.append(found.name)
        elif (label := registry.label_of(found.checkout.git_dir)) and label.untrusted:
            session.console.warn(f"{found.name} was skipped, as it holds a fork's code that is not trusted.")
            skipped.append(found.name)
        else:
            session.console.say(f"==> {found.name}")
            runs.append(_run_or_report(session, found, words, signals))

    failed = [run for run in runs if run.status]
    if failed:
        statuses = some([f"{run.name} ({run.status})" for run in failed])
        session.console.say(f"It failed in {len(failed)} of {counted(len(runs), 'worktree')}: {statuses}.")
    elif not runs and not skipped:
        session.console.say("There is no worktree to run it in.")
    status = 128 + signals[0] if signals else next((run.status for run in failed), 0)
    return Reply(result={"status": status, "runs": runs, "skipped": skipped}, status=status)


def _run_or_report(session: Session, found: NamedCheckout, words: tuple[str, ...], signals: list[int]) -> Run:
    """Counts a program that cannot be started as a failure, since the next worktree may have it."""
    try:
        run = _run(session, found, words, signals)
    except OSError as error:
        session.console.say(foreground.not_run(words[0], error).message, label="error")
        status = _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_EXECUTABLE
        return Run(name=found.name, path=found.path, status=status, seconds=0)
    if run.status == 128 + signal.SIGPIPE:
        # Nobody reads the output any more, as in `| head`.
        signals.append(signal.SIGPIPE)
    return run


def _run(session: Session, found: NamedCheckout, words: tuple[str, ...], signals: list[int]) -> Run:
    """Runs the command, and adds to `signals` those that gitext gets meanwhile."""
    # An earlier run may have removed the worktree that this was started in.
    home = session.project.from_home()
    environment = Surroundings(home, found.path).whole_environment()
    started = time.monotonic()
    child = subprocess.Popen(words, cwd=found.path, env=environment, stdout=sys.stderr if session.wants_json else None)
    status = foreground.wait(child, on_signal=signals.append)
    return Run(name=found.name, path=found.path, status=status, seconds=round(time.monotonic() - started, 3))
