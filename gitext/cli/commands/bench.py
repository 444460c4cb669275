"""`bench` compares the speed of commands and of commits, and shows earlier results."""

from __future__ import annotations

import re

import click

from gitext.checks.bench import benchmark
from gitext.checks.bench.scores import NOISY_PERCENT
from gitext.cli.options import refuse_empty
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session, Table
from gitext.errors import Refusal
from gitext.project import registry, untrusted
from gitext.project.console import spell
from gitext.project.records.bench import BenchChange, BenchFigure, BenchMetric, BenchRecord, BenchResult
from gitext.text import counted, shell_word, some

_PERCENTAGE = re.compile(r"([0-9]{1,5}(?:\.[0-9]{1,6})?)%?")
_SHOWN_RECORDS = 20
# Two checkouts of one commit can differ by this many percent.
_SLIGHT = 2


@click.command("bench", cls=ReplyCommand)
@click.argument("name", callback=refuse_empty)
@click.option(
    "--against",
    metavar="REF",
    callback=refuse_empty,
    help="Also measure this commit, in a clean checkout, and compare.",
)
@click.option(
    "--max-slowdown",
    metavar="PERCENT",
    callback=refuse_empty,
    help="Fail if a metric is provably worse than at REF by more.",
)
@click.option("--log", is_flag=True, help="Show the recorded results, and run nothing.")
@click.pass_obj
def bench(session: Session, name: str, against: str | None, max_slowdown: str | None, log: bool) -> Reply:
    """Measure the candidates of a benchmark on the files here, and record the result."""
    if log and (against or max_slowdown):
        raise session.usage_error("--log runs nothing, so it does not go with --against or --max-slowdown.")
    if log:
        return _show_history(name, benchmark.read_history(session.project, name))
    limit = _parse_limit(session, max_slowdown) if max_slowdown else None
    if max_slowdown and not against:
        raise session.usage_error("--max-slowdown needs a commit to compare with, as in --against main.")
    untrusted.refuse(registry.label_of(session.repo.git_dir), "nothing was measured")
    record = benchmark.run(registry.view_from_here(session.project), name, against=against, limit=limit)
    if against and (slower := [change for change in record.changes if change.verdict == "slower"]):
        raise _refuse_slowdown(record, against, slower)
    return Reply(result=record, table=_tabulate(record, against), text="\n".join(_list_remarks(record)))


def _parse_limit(session: Session, text: str) -> float:
    if match := _PERCENTAGE.fullmatch(text):
        return float(match[1])
    raise session.usage_error(f"--max-slowdown takes a percentage from 0 up, such as 10 or 2.5%, not {text!r}.")


def _refuse_slowdown(record: BenchRecord, against: str, slower: list[BenchChange]) -> Refusal:
    return Refusal(
        "BENCH_SLOWER",
        f"{record.name} is more than {record.max_slowdown:g}% worse than at {against}, "
        f"in {counted(record.runs, 'run')} of each.",
        details=[f"{change.candidate} {change.metric}: worse {_format_change(change)}" for change in slower],
        fields={"slower": slower, "record": record},
        remediation=f"git repo bench {shell_word(record.name)} --against {shell_word(against)}",
    )


def _tabulate(record: BenchRecord, against: str | None) -> Table:
    rows = [
        (
            _name_result(result, against),
            f"{result.score:.0f}",
            *(_format_figure(result.figures[metric.name]) for metric in record.metrics),
        )
        for result in record.results
    ]
    return Table(headings=("CANDIDATE", "SCORE", *map(_name_metric, record.metrics)), rows=rows)


def _list_remarks(record: BenchRecord) -> list[str]:
    lines = [f"Medians of {counted(record.runs, 'run')} on {record.machine}, at {_name_content(record)}."]
    lines += map(_describe_change, record.changes)
    if any(figure.noisy for result in record.results for figure in result.figures.values()):
        lines.append(f"! marks a spread above {NOISY_PERCENT}%. Use a quieter machine, or more `runs`.")
    if unclear := [f"{change.candidate} {change.metric}" for change in record.changes if change.verdict == "unclear"]:
        lines.append(
            f"A slowdown above {record.max_slowdown:g}% is neither proven nor ruled out for {some(unclear)}. "
            "More `max_runs` would tell."
        )
    elif record.max_slowdown is not None and record.changes:
        lines.append(f"All is within the limit of {record.max_slowdown:g}%.")
    return lines


def _describe_change(change: BenchChange) -> str:
    subject = f"{change.candidate} {change.metric}"
    if change.low is None or change.high is None:
        return f"{subject}: too few runs to tell {_format_change(change)}"
    finding = "worse" if change.low > _SLIGHT else "better" if change.high < -_SLIGHT else "no clear change"
    return f"{subject}: {finding} {_format_change(change)}"


def _format_change(change: BenchChange) -> str:
    interval = "" if change.low is None else f", likely {change.low:+.1f}% to {change.high:+.1f}%"
    return f"({change.slowdown:+.1f}%{interval})"


def _show_history(name: str, history: list[BenchRecord]) -> Reply:
    shown = history[:_SHOWN_RECORDS]
    # A metric may have come, gone or changed its unit since.
    columns = list(dict.fromkeys((metric.name, metric.unit) for record in shown for metric in record.metrics))
    rows = [
        (
            record.time[:16].replace("T", " "),
            _name_content(record),
            record.machine,
            result.candidate,
            *(_format_median(record, result, metric, unit) for metric, unit in columns),
        )
        for record in shown
        for result in sorted(record.results, key=lambda result: result.candidate)
        if result.side == "here"
    ]
    headings = ("TIME (UTC)", "COMMIT", "MACHINE", "CANDIDATE", *(f"{metric} {unit}" for metric, unit in columns))
    text = f"--json has all {len(history)} results." if len(history) > len(shown) else ""
    if not history:
        text = spell(f"{name} has no results yet. Run: git repo bench {shell_word(name)}")
    return Reply(result={"records": history}, table=Table(headings=headings, rows=rows), text=text)


def _format_median(record: BenchRecord, result: BenchResult, name: str, unit: str) -> str:
    has_metric = any((metric.name, metric.unit) == (name, unit) for metric in record.metrics)
    figure = result.figures.get(name) if has_metric else None
    return _format_number(figure.median) + ("!" if figure.noisy else "") if figure else "-"


def _name_content(record: BenchRecord) -> str:
    return (record.commit or "no commit")[:9] + ("+edits" if record.uncommitted else "")


def _name_result(result: BenchResult, against: str | None) -> str:
    return result.candidate if result.side == "here" else f"{result.candidate} at {against}"


def _name_metric(metric: BenchMetric) -> str:
    weight = f"(x{metric.weight:g})" if metric.weight != 1 else ""
    return " ".join(filter(None, (metric.name, metric.unit, weight)))


def _format_figure(figure: BenchFigure) -> str:
    return f"{_format_number(figure.median)} ±{figure.spread:.0f}%{'!' if figure.noisy else ''}"


def _format_number(value: float) -> str:
    return f"{value:.0f}" if 100 <= value < 1e12 else f"{value:.3g}"
