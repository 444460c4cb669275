"""Readies the two checkouts of a comparison, and makes sure that each runs its own code."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator

from gitext import files
from gitext.checks import editable_installs, inputs, landing_worktree
from gitext.checks.copies import Copies
from gitext.checks.environment import Surroundings, find_program
from gitext.checks.results import describe_failure
from gitext.errors import EnvironmentFailure, NoAnswer, Refusal, UsageError
from gitext.project import untrusted
from gitext.project.config.loading import CONFIG_PATH
from gitext.project.config.model import BenchConfig, Config
from gitext.project.project import Project
from gitext.text import shell_word
from gitext.value import Value


class BenchCheckout(Value):
    """A place where candidates run."""

    root: str
    environment: dict[str, str]
    label: str
    """What follows a candidate's name in a message, as in "parse at main"."""


def resolve_base(project: Project, revision: str) -> str:
    """Returns the commit to compare with, and refuses one whose code may not run."""
    commit = project.repo.resolve_commit(revision)
    if not commit:
        raise UsageError(
            "REVISION_UNKNOWN",
            f'"{revision}" is not a commit in this clone.',
            fields={"revision": revision},
            remediation=f"Fetch it, or name another, as in: --against {shell_word(project.default_branch)}",
        )
    if number := untrusted.find_request(project, revision):
        raise Refusal(
            "UNTRUSTED_WORKTREE",
            f"{revision} holds pull request {number} from a fork, which is not trusted, so nothing was run.",
            fields={"number": number},
            remediation=f"Once you have read it: git repo worktree add NAME --pr {number} --trust",
        )
    return commit


def open_checkout(project: Project, root: str, config: Config, bench: BenchConfig, label: str = "") -> BenchCheckout:
    """Gives a checkout the environment of a check, in which no search path leads to another checkout."""
    surroundings = Surroundings(project, root)
    environment = surroundings.environment((*config.pass_env, *bench.pass_env))
    return BenchCheckout(root=surroundings.root, environment=environment, label=label)


def refuse_foreign_code(project: Project, checkouts: Iterable[BenchCheckout], bench: BenchConfig) -> None:
    """Refuses if Python would import the project from another checkout. A candidate's setup can bring that about."""
    for checkout in checkouts:
        installs = editable_installs.find_reachable(checkout.root, checkout.environment, _list_commands(bench))
        try:
            editable_installs.refuse_other_checkouts(installs, Surroundings(project, checkout.root))
        except EnvironmentFailure as error:
            cause = f"Python would import the project from {error.fields['source']}, another checkout"
            raise error.replace(message=f"Nothing was measured{checkout.label}: {cause}.") from error


@contextlib.contextmanager
def check_out_base(
    project: Project, commit: str, label: str, config: Config, bench: BenchConfig
) -> Iterator[BenchCheckout]:
    """Sets the commit up in a landing worktree, by its own `[worktree]` table if that has a setup.

    This takes a worktree that is free and waits for no slot, so it also works inside a check.
    """
    own = project.valid_config_at(commit)
    recipe = config.replace(worktree=own.worktree) if own and own.worktree.setup else config
    with landing_worktree.claim(project, commit) as worktree:
        if failure := worktree.prepare(project.repo.tree_of(commit), commit, recipe, Copies(project, recipe)):
            raise NoAnswer(
                "SETUP_FAILED",
                f"The setup command failed{label}, so nothing was measured.",
                details=describe_failure(failure.fault, failure.tail, failure.log),
                fields={"log": failure.log, "tail": failure.tail},
                remediation="Name a commit that can be set up.",
            )
        yield open_checkout(project, worktree.root, config, bench, label)


def refuse_uneven(here: BenchCheckout, base: BenchCheckout, bench: BenchConfig) -> None:
    """Refuses if a program is installed in this worktree alone, as the base would then run some other one."""
    names = {word for command in _list_commands(bench) for word in inputs.words(command) if "/" not in word}
    for name in sorted(names):
        if _has_own(here, name) and _find(base, name) and not _has_own(base, name):
            raise EnvironmentFailure(
                "BENCH_UNEVEN",
                f"Nothing was measured: {name} is {_find(here, name)} here, but {_find(base, name)}{base.label}.",
                fields={"program": name},
                remediation=f"Under [worktree] in {CONFIG_PATH}, set a `setup` that installs it in each worktree.",
            )


def _list_commands(bench: BenchConfig) -> list[str]:
    return [candidate.run for candidate in bench.candidates.values()]


def _find(checkout: BenchCheckout, name: str) -> str | None:
    return find_program(name, checkout.root, checkout.environment["PATH"].split(os.pathsep))


def _has_own(checkout: BenchCheckout, name: str) -> bool:
    program = _find(checkout, name)
    return program is not None and files.is_within(program, checkout.root)
