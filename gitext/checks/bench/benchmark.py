"""Runs a benchmark from its config to its record, and finds the records of earlier runs."""

from __future__ import annotations

import contextlib
import functools
import os
import tempfile
from collections.abc import Callable, Sequence
from random import Random

from gitext.checks import in_place, inputs
from gitext.checks.bench import checkouts, rounds, scores, slowdown
from gitext.checks.bench.metrics import list_metrics
from gitext.checks.bench.rounds import Entrant, Round
from gitext.checks.bench.sampler import Sampler
from gitext.errors import GitextError, NoAnswer, UsageError
from gitext.git import snapshots, trees
from gitext.git.snapshots import Survey
from gitext.project.config.loading import CONFIG_PATH
from gitext.project.config.model import BenchConfig, Config
from gitext.project.project import Project
from gitext.project.records import notes, store
from gitext.project.records.bench import BenchChange, BenchMetric, BenchRecord
from gitext.project.records.model import NOTES_PREFIX
from gitext.text import list_near_words, shell_word, some


def find_bench(config: Config, name: str) -> BenchConfig:
    if name in config.bench:
        return config.bench[name]
    nearest = list_near_words(name.lower(), config.bench)
    example = f'Add a table such as [bench.NAME] with candidates = {{ make = "make" }} to {CONFIG_PATH}'
    raise UsageError(
        "BENCH_NOT_FOUND",
        f"{CONFIG_PATH} has no benchmark named {name}. It has {some(list(config.bench), 20) or 'none'}.",
        fields={"unknown": name, "benchmarks": list(config.bench)},
        remediation=f"git repo bench {shell_word(nearest[0])}" if nearest else example,
    )


def read_history(project: Project, name: str) -> list[BenchRecord]:
    """Returns the records of a benchmark on any tree, the newest first. One that has left the config still has them."""
    tip = project.repo.resolve(NOTES_PREFIX + BenchRecord.NOTES)
    subjects = notes.by_subject(project.repo, trees.blobs_in(project.repo, tip)) if tip else {}
    history = [record for record in store.read_many(project, BenchRecord, subjects) if record.name == name]
    if not history:
        find_bench(project.checkout_config(), name)
    return history[::-1]


def run(project: Project, name: str, *, against: str | None, limit: float | None) -> BenchRecord:
    """Measures the files here, and those of the commit `against`, and records the result on the tree."""
    root = project.checkout_root()
    config = project.checkout_config()
    bench = find_bench(config, name)
    metrics = list_metrics(name, bench)
    head = project.repo.resolve("HEAD")
    base = checkouts.resolve_base(project, against) if against else None
    with contextlib.ExitStack() as stack:
        sides = {"here": checkouts.open_checkout(project, root, config, bench)}
        if base:
            sides["against"] = stack.enter_context(
                checkouts.check_out_base(project, base, f" at {against}", config, bench)
            )
        sampler = Sampler(project, name, bench, sides, stack.enter_context(tempfile.TemporaryDirectory(prefix="gx")))
        entrants = [Entrant(candidate=candidate, side="here") for candidate in bench.candidates]
        for entrant in entrants:
            sampler.set_up(entrant)
        checkouts.refuse_foreign_code(project, sides.values(), bench)
        if base:
            new = _find_new_candidates(project, name, bench, base, is_gate=limit is not None)
            entrants += _enter_base(project, bench, new, sampler)
            checkouts.refuse_foreign_code(project, sides.values(), bench)
            checkouts.refuse_uneven(sides["here"], sides["against"], bench)
        before = stack.enter_context(snapshots.survey(project.repo))
        in_place.remove_outdated_bytecode(root, before.folders())

        next_round = functools.partial(rounds.run_round, entrants, sampler.measure, Random())
        measured, changes = _measure(next_round, bench, metrics, limit)
        _refuse_if_edited(project, before)

    record = BenchRecord.new(
        project,
        before.tree,
        name=name,
        definition=inputs.digest(bench.candidates)[:16],
        commit=head,
        uncommitted=head is None or project.repo.tree_of(head) != before.tree,
        machine=_describe_machine(),
        runs=len(measured),
        metrics=metrics,
        results=scores.rank(measured, metrics),
        against=base,
        max_slowdown=limit,
        changes=changes,
    )
    _save(project, record)
    return record


def _save(project: Project, record: BenchRecord) -> None:
    """Only warns if git cannot store the record, as figures that took an hour are still worth showing."""
    try:
        store.append(project, [record])
    except (GitextError, OSError) as error:
        project.listener.warn(f"The result was not recorded: {error}")


def _measure(
    next_round: Callable[[], Round], bench: BenchConfig, metrics: Sequence[BenchMetric], limit: float | None
) -> tuple[list[Round], tuple[BenchChange, ...]]:
    for _ in range(bench.warmup):
        next_round()
    if limit is not None:
        return slowdown.measure_until_clear(next_round, metrics, limit, runs=bench.runs, max_runs=bench.max_runs)
    measured = [next_round() for _ in range(bench.runs)]
    return measured, slowdown.compare(measured, metrics, None)


def _find_new_candidates(project: Project, name: str, bench: BenchConfig, base: str, *, is_gate: bool) -> set[str]:
    """Returns the candidates that need not work at the base, as it does not define them like this.

    A limit excuses them at the default branch alone. Otherwise the branch that adds a benchmark could never land.
    """
    if is_gate and base not in (project.default_tip(), project.upstream_tip()):
        return set()
    config = project.valid_config_at(base)
    known = config.bench[name].candidates if config and name in config.bench else {}
    return {candidate for candidate, commands in bench.candidates.items() if known.get(candidate) != commands}


def _enter_base(project: Project, bench: BenchConfig, new: set[str], sampler: Sampler) -> list[Entrant]:
    """Sets up the candidates at the base, and leaves out the new ones that cannot run there."""
    entrants = []
    for candidate in bench.candidates:
        entrant = Entrant(candidate=candidate, side="against")
        try:
            sampler.set_up(entrant)
            if candidate in new:
                sampler.measure(entrant)
        except NoAnswer as error:
            if candidate not in new:
                raise
            project.listener.warn(
                f"{error.message} That commit does not define it, so it is not compared. Log: {error.fields['log']}"
            )
        else:
            entrants.append(entrant)
    return entrants


def _refuse_if_edited(project: Project, before: Survey) -> None:
    """Refuses figures that belong to no one tree. A new file, such as a candidate's output, does not count."""
    if before.is_surely_current():
        return
    with snapshots.survey(project.repo) as after:
        edited = [path for path in trees.differing_paths(before.files, after.files) if path in before.files]
    if edited:
        raise NoAnswer(
            "RESULT_STALE",
            f"{some(edited)} changed while the benchmark ran, so nothing was recorded.",
            details=["If a candidate itself writes there, add that to .gitignore."],
            fields={"files": edited},
            remediation="Run the same command again.",
            retryable=True,
        )


def _describe_machine() -> str:
    """Describes the kind of machine. Its name stays out, as records are shared."""
    system = os.uname()
    return f"{system.sysname} {system.machine} x{os.cpu_count()}"
