"""Runs the checks that users ask for, before any gate does."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from gitext.checks import in_place
from gitext.checks.gate import Gate
from gitext.checks.results import GateResult
from gitext.checks.slots import Slots
from gitext.errors import NoAnswer, UsageError
from gitext.git import diffs
from gitext.project.config.loading import CONFIG_PATH
from gitext.project.config.model import Config, checks_on_ci
from gitext.project.project import Project
from gitext.text import list_near_words, some


def check(project: Project, wanted: list[str], *, fix: bool, clean: bool, reuse: bool) -> GateResult:
    """Runs the named checks, or all but those that are for CI. It raises unless they pass."""
    config = project.checkout_config()
    names = [name for name in choose_checks(config, wanted) if wanted or name not in checks_on_ci(config)]
    if fix and clean:
        raise UsageError(
            "USAGE",
            "--fix changes the files here, which --clean does not look at until they are committed.",
            remediation="git repo check --fix",
        )
    if not names:
        return GateResult(commit=None, results=())
    outcome = _check_head(project, config, names, reuse) if clean else _check_here(project, config, names, fix, reuse)
    if not outcome.passed:
        again = [result.name for result in outcome.results if not result.passed]
        fixable = not (fix or clean) and any(config.checks[name].fix for name in again)
        options = ["--clean"] if clean else ["--fix"] if fixable else []
        raise outcome.error("", " ".join(["git repo check", *options, *again]))
    return outcome


def choose_checks(config: Config, wanted: list[str]) -> list[str]:
    """Returns the wanted checks, or all if none is named. An unknown name is a usage error."""
    if unknown := [name for name in wanted if name not in config.checks]:
        known = list(config.checks)
        nearest = list_near_words(unknown[0].lower(), known)
        raise UsageError(
            "CHECK_NOT_FOUND",
            f"{CONFIG_PATH} has no check named {some(unknown)}. It has {some(known, 20) or 'none'}.",
            fields={"unknown": unknown, "checks": known},
            remediation=" ".join(["git repo check", *nearest]),
        )
    return list(dict.fromkeys(wanted or config.checks))


def _check_head(project: Project, config: Config, names: list[str], reuse: bool) -> GateResult:
    head = project.repo.resolve("HEAD")
    if head is None:
        raise NoAnswer("NO_COMMIT", "--clean checks the last commit, and there is none.", remediation="git repo check")
    with ThreadPoolExecutor(1) as pool:
        warning = pool.submit(_warn_of_edits, project)
        results = Gate(project, head, config, names, reuse=reuse).run(Slots(project, config))
    warning.result()
    return GateResult(commit=head, results=results)


def _warn_of_edits(project: Project) -> None:
    # The config is read from the checkout, so its edits do count.
    if project.repo.root and set(diffs.uncommitted(project.repo, each_file=True)) - {CONFIG_PATH}:
        project.listener.warn("--clean checks the last commit, without your uncommitted changes.")


def _check_here(project: Project, config: Config, names: list[str], fix: bool, reuse: bool) -> GateResult:
    root = project.repo.root
    if root is None:
        raise UsageError("NO_WORK_TREE", "There are no files here to check.", remediation="git repo check --clean")
    if fix:
        in_place.fix(project, root, config, names)
    return in_place.run(project, root, config, names, reuse=reuse)
