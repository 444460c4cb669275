"""Runs checks in the user's own checkout, uncommitted changes included."""

from __future__ import annotations

import contextlib
import os

from gitext.checks import holds, inputs, jobs, processes
from gitext.checks.copies import Copies
from gitext.checks.passes import IN_PLACE, Passes
from gitext.checks.results import STALE, CheckResult, GateResult
from gitext.checks.slots import Slots
from gitext.git import snapshots, trees
from gitext.git.snapshots import LaterWrites, Survey
from gitext.git.trees import Listing
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.text import some


def fix(project: Project, root: str, config: Config, names: list[str]) -> None:
    """Runs the `fix` commands one at a time, as they write the same files."""
    fixes = jobs.build_fix_jobs(project, root, config, names)
    if not fixes:
        project.listener.warn("None of these checks has a `fix` command, so nothing was fixed.")
    for outcome in processes.run(project, fixes).values():
        # Fixers fail when something is left to fix by hand, and the check then says what.
        if outcome.fault:
            project.listener.warn(f"{outcome.fault} Full log: {outcome.log}")


def run(project: Project, root: str, config: Config, names: list[str], *, reuse: bool) -> GateResult:
    """Runs those of the named checks that have no reusable pass on the files as they are now."""
    return holds.repeat_if_preempted(project, lambda: _run_once(project, root, config, names, reuse))


def _run_once(project: Project, root: str, config: Config, names: list[str], reuse: bool) -> GateResult:
    passes = Passes(project, config, Copies(project, config).digest(root), IN_PLACE, project.repo.resolve("HEAD"))
    with contextlib.ExitStack() as surveys:

        def survey_checkout() -> tuple[Survey, list[CheckResult]]:
            found = surveys.enter_context(snapshots.survey(project.repo))
            return found, [passes.find(name, _hash_inputs(project, found, config, name), reuse=reuse) for name in names]

        before, known = survey_checkout()
        if all(result.passed for result in known):
            return GateResult(commit=None, results=tuple(known))

        with Slots(project, config) as slots:
            if not slots.hold(1):
                processes.wait_for_slot(project, slots)
                before, known = survey_checkout()
            rewrites = LaterWrites(before)
            remove_outdated_bytecode(root, before.folders())
            pending = [result for result in known if not result.passed]
            results, used_git = jobs.run_checks(project, root, pending, config, slots)
        if before.is_surely_current() and not rewrites.within_a_second():
            passes.record(results, used_git)
        else:
            results, undisturbed = _account_for_edits(project, config, results, before, rewrites.all())
            passes.record(undisturbed, used_git)
    fresh = {result.name: result for result in results}
    return GateResult(commit=None, results=tuple(fresh.get(result.name, result) for result in known))


def _account_for_edits(
    project: Project, config: Config, results: list[CheckResult], before: Survey, rewritten: set[str]
) -> tuple[list[CheckResult], list[CheckResult]]:
    """Marks the results whose inputs changed as stale. Returns all results, and those that may be recorded."""
    read = {result.name: _select_inputs(project, before, config, result.name) for result in results}
    with snapshots.survey(project.repo) as after:
        if after.tree != before.tree:
            results = [
                _mark_if_stale(result, read[result.name], _select_inputs(project, after, config, result.name))
                for result in results
            ]
    current = [result for result in results if result.state != STALE]
    return results, [result for result in current if _may_record(project, result, read[result.name].keys() & rewritten)]


def _select_inputs(project: Project, found: Survey, config: Config, name: str) -> Listing:
    return inputs.select(project, found.files, config.checks[name], config)


def _hash_inputs(project: Project, found: Survey, config: Config, name: str) -> str:
    if not config.checks[name].paths:
        return found.tree
    return trees.tree_id(project.repo, _select_inputs(project, found, config, name))


def _mark_if_stale(result: CheckResult, before: Listing, after: Listing) -> CheckResult:
    changed = trees.differing_paths(before, after)
    advice = "If the check itself writes there, add that to .gitignore."
    return jobs.mark_stale(result, changed, advice) if changed else result


def _may_record(project: Project, result: CheckResult, touched: set[str]) -> bool:
    """Tells whether none of the check's inputs was written during the run, and warns if that costs a pass.

    An edit that was undone looks just like a generator that wrote the same text again.
    """
    if touched and result.passed:
        project.listener.warn(f"The pass of {result.name} is not remembered: {some(sorted(touched))} was rewritten.")
    return not touched


def remove_outdated_bytecode(root: str, folders: set[str]) -> None:
    """Deletes bytecode that is no newer than its source.

    Python compares sizes and whole seconds, so it runs the old bytecode after a quick edit of the same length.
    """
    for folder in (f"{root}/{folder}" for folder in folders):
        for name in os.listdir(f"{folder}__pycache__") if os.path.isdir(f"{folder}__pycache__") else ():
            source, compiled = f"{folder}{name.partition('.')[0]}.py", f"{folder}__pycache__/{name}"
            with contextlib.suppress(FileNotFoundError):
                if os.lstat(source).st_mtime_ns >= os.stat(compiled).st_mtime_ns:
                    os.unlink(compiled)
