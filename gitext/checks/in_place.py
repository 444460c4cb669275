"""Runs checks in the user's own checkout, uncommitted changes included."""

from __future__ import annotations

import contextlib
import os

from gitext import parallel
from gitext.checks import inputs, jobs, processes, variables
from gitext.checks.environment import Surroundings
from gitext.checks.passes import IN_PLACE, Passes
from gitext.checks.results import STALE, CheckResult, GateResult
from gitext.checks.slots import Slots
from gitext.checks.worktree_setup import Copies
from gitext.git import snapshots, trees
from gitext.git.snapshots import LaterWrites, Survey
from gitext.git.trees import Listing
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.text import some


def fix(project: Project, root: str, config: Config, names: list[str]) -> None:
    """Runs the `fix` commands one at a time, as they write the same files."""

    surroundings = Surroundings(project, root)
    checks = {name: config.checks[name] for name in names}
    fixes = [
        processes.Job(
            name=f"{name}.fix",
            command=check.fix,
            root=root,
            environment=surroundings.environment(variables.pass_env(config, name)),
            timeout=check.timeout,
        )
        for name, check in checks.items()
        if check.fix
    ]
    if not fixes:
        project.listener.warn("None of these checks has a `fix` command, so nothing was fixed.")
    for outcome in processes.run(project, fixes).values():
        # Fixers fail when something is left to fix by hand, and the check then says what.
        if outcome.fault:
            project.listener.warn(f"{outcome.fault} Full log: {outcome.log}")


def run(project: Project, root: str, config: Config, names: list[str], *, reuse: bool) -> GateResult:
    parallel.import_meanwhile("gitext.checks.jobs", "gitext.project.records.store", "json")
    passes = Passes(project, config, Copies(project, config).digest(root), IN_PLACE, project.repo.resolve("HEAD"))
    with contextlib.ExitStack() as surveys:

        def look() -> tuple[Survey, list[CheckResult]]:
            found = surveys.enter_context(snapshots.survey(project.repo))
            return found, [passes.find(name, _inputs_id(project, found, config, name), reuse=reuse) for name in names]

        before, known = look()
        if all(result.passed for result in known):
            return GateResult(commit=None, results=tuple(known))

        with Slots(project, config) as slots:
            if not slots.hold(1):
                processes.wait_for_slot(project, slots)
                before, known = look()
            rewrites = LaterWrites(before)
            _remove_outdated_bytecode(root, before.folders())
            pending = [result for result in known if not result.passed]
            results, used_git = jobs.run_checks(project, root, pending, config, slots)
        if before.is_surely_current() and not rewrites.within_a_second():
            passes.record(results, used_git)
        else:
            results, undisturbed = _despite_changes(project, config, results, before, rewrites.all())
            passes.record(undisturbed, used_git)
    fresh = {result.name: result for result in results}
    return GateResult(commit=None, results=tuple(fresh.get(result.name, result) for result in known))


def _despite_changes(
    project: Project, config: Config, results: list[CheckResult], before: Survey, rewritten: set[str]
) -> tuple[list[CheckResult], list[CheckResult]]:
    """Gives all results, stale where their inputs differ now, and then those whose own inputs were left alone."""
    read = {result.name: _inputs(project, before, config, result.name) for result in results}
    with snapshots.survey(project.repo) as after:
        if after.tree != before.tree:
            results = [_judged(it, read[it.name], _inputs(project, after, config, it.name)) for it in results]
    current = [result for result in results if result.state != STALE]
    return results, [
        result for result in current if _undisturbed(project, result, read[result.name].keys() & rewritten)
    ]


def _inputs(project: Project, found: Survey, config: Config, name: str) -> Listing:
    return inputs.select(project, found.files, config.checks[name], config)


def _inputs_id(project: Project, found: Survey, config: Config, name: str) -> str:
    if not config.checks[name].paths:
        return found.tree
    return trees.tree_id(project.repo, _inputs(project, found, config, name))


def _judged(result: CheckResult, before: Listing, after: Listing) -> CheckResult:
    changed = trees.differing_paths(before, after)
    return (
        jobs.mark_stale(result, changed, "If the check itself writes there, add that to .gitignore.")
        if changed
        else result
    )


def _undisturbed(project: Project, result: CheckResult, touched: set[str]) -> bool:
    """An edit that was undone looks just like a generator that wrote the same text again."""
    if touched and result.passed:
        project.listener.warn(f"The pass of {result.name} is not remembered: {some(sorted(touched))} was rewritten.")
    return not touched


def _remove_outdated_bytecode(root: str, folders: set[str]) -> None:
    """Python compares sizes and whole seconds, so it runs the old bytecode after a quick edit of the same length."""
    for folder in (f"{root}/{folder}" for folder in folders):
        for name in os.listdir(f"{folder}__pycache__") if os.path.isdir(f"{folder}__pycache__") else ():
            source, compiled = f"{folder}{name.partition('.')[0]}.py", f"{folder}__pycache__/{name}"
            with contextlib.suppress(FileNotFoundError):
                if os.lstat(source).st_mtime_ns >= os.stat(compiled).st_mtime_ns:
                    os.unlink(compiled)
