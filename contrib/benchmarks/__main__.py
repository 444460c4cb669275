"""Runs the named benchmarks, or all, and prints a Markdown table."""

from __future__ import annotations

import os
import platform
import subprocess
from collections.abc import Iterable, Sequence

import click

from contrib.benchmarks import (
    agents,
    clones,
    conflicts,
    env,
    fleet,
    hooks,
    landing,
    lessons,
    messages,
    outline,
    plans,
    push,
    ratchet,
    records,
    secret_scan,
    stream,
    tools,
    verify,
)
from contrib.benchmarks.frame import HEADINGS, measure, rows
from contrib.sandbox import Unexpected, sandbox

AREAS = (
    *(stream, landing, hooks, push, messages, lessons, records, verify, plans, agents, outline, ratchet, env),
    *(secret_scan, conflicts, fleet, clones),
)
BENCHMARKS = {benchmark.name: benchmark for area in AREAS for benchmark in area.BENCHMARKS}


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
@click.option("--rounds", type=click.IntRange(min=1), help="Timed rounds, in place of each benchmark's own number.")
def main(names: tuple[str, ...], rounds: int | None) -> None:
    """Measure gitext beside its peers. A missed target is reported as short; a wrong outcome is an error."""
    _print([HEADINGS, ("---",) * len(HEADINGS)])
    failed = []
    for name in names or BENCHMARKS:
        benchmark = BENCHMARKS[name]
        try:
            with sandbox(tools.gitext()) as scratch:
                contenders = benchmark.contenders(scratch)
                results = measure(contenders, rounds or benchmark.rounds, warm_up=benchmark.has_warm_up_round)
                _print(rows(benchmark, results))
        except Unexpected as surprise:
            click.echo(str(surprise), err=True)
            failed.append(name)

    click.echo(f"\nMedians of wall time. {_machine()}")
    if failed:
        raise click.ClickException(f"Not measured: {', '.join(failed)}.")


def _print(table: Iterable[Sequence[str]]) -> None:
    for row in table:
        click.echo(f"| {' | '.join(row)} |")


def _machine() -> str:
    git = subprocess.check_output(["git", "version"], text=True).strip()
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}, {git}."
    )


if __name__ == "__main__":
    main()
