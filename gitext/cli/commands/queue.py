"""`git repo queue` shows the landing queue, takes branches out of it and runs its lander."""

from __future__ import annotations

import sys
import time

import click

from gitext.cli.options import dry_run_option, refuse_empty
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session, Table
from gitext.errors import GitextError
from gitext.project import review_holds
from gitext.project.console import spell
from gitext.text import counted, duration, one_line, shell_word
from gitext.workflow.lander import process
from gitext.workflow.landing import outcomes, queue_overview
from gitext.workflow.landing.cancellation import cancel_landing
from gitext.workflow.landing.outcomes import Outcome
from gitext.workflow.landing.queue_overview import HeldBranch, QueuedBranch, QueueOverview
from gitext.workflow.landing.queue_stats import QueueStats, gather_stats

_TESTS_SHOWN = 10


class QueueGroup(click.Group):
    """Runs `list` when no subcommand is named."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_bare = set(args) <= {"--json"} and not ctx.resilient_parsing
        return super().parse_args(ctx, ["list", *args] if is_bare else args)


queue_group = QueueGroup("queue", help="See and manage the branches that wait to land. Alone, it lists them.")


@queue_group.command("list", cls=ReplyCommand)
@click.pass_obj
def list_queue(session: Session) -> Reply:
    """List who waits to land, what is being checked, and how long that may take."""
    found = queue_overview.gather_queue(session.project)
    headings = ("#", "NAME", "OWNER", "STATE", "WAITED", "ESTIMATE")
    table = Table(headings=headings, rows=[_describe_branch(branch) for branch in found.branches])
    held = [_describe_held(branch) for branch in found.held]
    lines = ["", *_describe_lander(found), *held] if found.branches else held or ["Nobody is waiting to land."]
    return Reply(result=found, table=table, text="\n".join(lines).rstrip())


def _complete_queued_name(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    try:
        project = Session(wants_json=False).project_without_refresh
        queued = [request.name for _ticket, request in queue_overview.list_requests(project)]
        held = [hold.name for hold in review_holds.list_standing(project)]
    except GitextError:
        return []
    return [name for name in (*queued, *held) if name.startswith(typed)]


@queue_group.command("cancel", cls=ReplyCommand)
@click.argument("name", shell_complete=_complete_queued_name, callback=refuse_empty)
@dry_run_option
@click.pass_obj
def cancel(session: Session, name: str, dry_run: bool) -> Reply:
    """Take a branch out of the queue, or end its wait for review. Its worktree and its commits stay."""
    request = cancel_landing(session.project, name, dry_run=dry_run)
    worktree = request.label.name if request.label else None
    text = f"{'Would take' if dry_run else 'Took'} {request.branch} out of the queue."
    if worktree and not dry_run:
        text += spell(f" To queue it again: git repo worktree finish {shell_word(worktree)}")
    return Reply(result={"name": worktree, "branch": request.branch, "tip": request.tip}, text=text)


@queue_group.command("run", cls=ReplyCommand)
@click.option("--watch", is_flag=True, help="Keep serving the queue until Ctrl-C, even while it is empty.")
@click.pass_obj
def run(session: Session, watch: bool) -> Reply:
    """Land the queued branches in this process, for a sandbox that ends whatever a command leaves running."""
    if watch and session.wants_json:
        raise session.usage_error("--json prints one envelope, so it cannot watch.")
    project = session.project.from_home()
    reported_until = time.time()

    def list_news() -> list[Outcome]:
        nonlocal reported_until
        news = [outcome for outcome in outcomes.list_history(project) if outcome.ended > reported_until]
        reported_until = max([reported_until, *(outcome.ended for outcome in news)])
        return news

    def show_news() -> None:
        session.show(_report_outcomes(list_news(), otherwise=""))
        sys.stdout.flush()
        session.console.progress("Waiting for branches")

    process.run_in_foreground(project, show_news if watch else None)
    unserved = queue_overview.describe_unserved(queue_overview.gather_queue(project))
    for line in unserved:
        session.console.warn(line)
    return _report_outcomes(list_news(), otherwise="" if unserved else "Nobody is waiting to land.")


def _report_outcomes(ended: list[Outcome], *, otherwise: str) -> Reply:
    return Reply(result={"outcomes": ended}, text="\n".join(outcome.reason for outcome in ended) or otherwise)


@queue_group.command("stats", cls=ReplyCommand)
@click.pass_obj
def stats(session: Session) -> Reply:
    """Show how long branches have waited, why they were refused, and which tests are flaky."""
    found = gather_stats(session.project)
    sections = [_describe_waits(found), _describe_refusals(found), _describe_flakes(found)]
    return Reply(result=found, text="\n\n".join("\n".join(lines) for lines in sections if lines))


def _describe_branch(queued: QueuedBranch) -> tuple[str, ...]:
    left = queued.estimated_seconds
    return (
        str(queued.position),
        (queued.name or queued.branch) + (f" (onto {queued.onto})" if queued.onto else ""),
        queued.owner,
        queued.state,
        duration(queued.waited_seconds),
        "-" if left is None else duration(left) if left >= 1 else "due",
    )


def _describe_held(held: HeldBranch) -> str:
    return f'{held.name or held.branch} has waited {duration(held.waited_seconds)} for review: "{held.title}"'


def _describe_lander(found: QueueOverview) -> list[str]:
    lines = [f"{one_line(run.description)}, for {duration(run.seconds)}." for run in found.runs]
    if found.usual_seconds is not None:
        lines.append(f"The checks usually take {duration(found.usual_seconds)}.")
    return [*lines, *map(spell, queue_overview.describe_unserved(found))]


def _describe_waits(found: QueueStats) -> list[str]:
    if found.since is None:
        return ["No landing is on record in this clone."]
    since = time.strftime("%Y-%m-%d %H:%M", time.localtime(found.since))
    lines = [f"Since {since}: {found.landed} landed, {found.refused} refused, {found.cancelled} cancelled."]
    if waits := found.waits:
        lines.append(
            f"The wait to land: mean {duration(waits.mean)}, median {duration(waits.median)}, "
            f"90% within {duration(waits.p90)}, longest {duration(waits.longest)}."
        )
    return lines


def _describe_refusals(found: QueueStats) -> list[str]:
    refusals = _list_counts("Refusals:", list(found.refusals.items()))
    return refusals + _list_counts("Tests that branches broke:", list(found.failed_tests.items()))


def _describe_flakes(found: QueueStats) -> list[str]:
    counts = [(f"{flaky.check}: {flaky.test or 'the whole check'}", flaky.times) for flaky in found.flaky]
    return _list_counts("Flaky in the last 30 days:", counts)


def _list_counts(heading: str, counts: list[tuple[str, int]]) -> list[str]:
    lines = [f"{times:5}  {one_line(name)}" for name, times in counts[:_TESTS_SHOWN]]
    if len(counts) > _TESTS_SHOWN:
        lines.append(f"       and {counted(len(counts) - _TESTS_SHOWN, 'other')}; --json lists them all")
    return [heading, *lines] if lines else []
