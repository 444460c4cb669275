"""Runs checks in the user's own checkout, uncommitted changes included."""

from __future__ import annotations

import contextlib
import os

from gitext.checks import inputs, jobs, running
from gitext.checks.copies import Copies
from gitext.checks.environment import Surroundings
from gitext.checks.passes import Passes
from gitext.checks.results import STALE, CheckResult, GateResult
from gitext.checks.slots import Slots
from gitext.config.model import Config
from gitext.git import listing, snapshots
from gitext.git.listing import Listing
from gitext.project import Project
from gitext.text import some


def fix(project: Project, root: str, config: Config, names: list[str]) -> None:
    """Runs the `fix` commands one at a time, as they write the same files."""
    environment = Surroundings(project, root).environment()
    checks = {name: config.checks[name] for name in names}
    fixes = [
        running.Job(name=f"{name}.fix", command=check.fix, root=root, environment=environment, timeout=check.timeout)
        for name, check in checks.items()
        if check.fix
    ]
    if not fixes:
        project.listener.warn("None of these checks has a `fix` command, so nothing was fixed.")
    for outcome in running.run(project, fixes).values():
        # Fixers fail when something is left to fix by hand, and the check then says what.
        if outcome.fault:
            project.listener.warn(f"{outcome.fault} Full log: {outcome.log}")


def run(project: Project, root: str, config: Config, names: list[str], *, reuse: bool) -> GateResult:
    passes = Passes(project, config, Copies(project, config).digest(root), clean=False)

    def survey() -> tuple[dict[str, Listing], list[CheckResult]]:
        read = _inputs(project, config, names)
        return read, [passes.find(name, listing.tree_id(project.repo, read[name]), reuse=reuse) for name in names]

    before, known = survey()
    if all(result.passed for result in known):
        return GateResult(commit=None, results=tuple(known))
    with Slots(project, config) as slots:
        if not slots.hold(1):
            running.wait_for_slot(project, slots)
            before, known = survey()
        pending = [result for result in known if not result.passed]
        times = {path: _written(root, path) for path in set().union(*before.values())}
        _remove_outdated_bytecode(root, times)
        results = jobs.run_checks(project, root, pending, config, slots)
    after = _inputs(project, config, names)
    touched = {path for path, time in times.items() if _written(root, path) != time}
    fresh = {result.name: _judged(result, before[result.name], after[result.name]) for result in results}
    current = [result for result in fresh.values() if result.state != STALE]
    passes.record([result for result in current if _undisturbed(project, result, touched & before[result.name].keys())])
    return GateResult(commit=None, results=tuple(fresh.get(result.name, result) for result in known))


def _inputs(project: Project, config: Config, names: list[str]) -> dict[str, Listing]:
    files = snapshots.on_disk(project.repo)
    return {name: inputs.select(project, files, config.checks[name], config) for name in names}


def _judged(result: CheckResult, before: Listing, after: Listing) -> CheckResult:
    changed = listing.differing(before, after)
    return (
        jobs.stale(result, changed, "If the check itself writes there, add that to .gitignore.") if changed else result
    )


def _undisturbed(project: Project, result: CheckResult, touched: set[str]) -> bool:
    """An edit that was undone looks just like a generator that wrote the same text again."""
    if touched and result.passed:
        project.listener.warn(f"The pass of {result.name} is not remembered: {some(sorted(touched))} was rewritten.")
    return not touched


def _written(root: str, path: str) -> int | None:
    try:
        return os.lstat(os.path.join(root, path)).st_mtime_ns
    except OSError:
        return None


def _remove_outdated_bytecode(root: str, times: dict[str, int | None]) -> None:
    """Python compares sizes and whole seconds, so it runs the old bytecode after a quick edit of the same length."""
    for folder in {os.path.dirname(path) for path in times if path.endswith(".py")}:
        with contextlib.suppress(FileNotFoundError):
            for compiled in list(os.scandir(os.path.join(root, folder, "__pycache__"))):
                source = times.get(os.path.join(folder, compiled.name.partition(".")[0] + ".py"))
                if source and source >= compiled.stat().st_mtime_ns:
                    os.unlink(compiled.path)
