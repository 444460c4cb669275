"""Finds and records the passes of the checks that the forge's CI runs. No run on this machine stands in for one."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.checks import inputs
from gitext.checks.passes import COMMITTED, Passes
from gitext.checks.results import CheckResult, GateResult
from gitext.project.config.model import Config
from gitext.project.project import Project


def select_on_ci(project: Project, commit: str, config: Config, names: Sequence[str]) -> list[str]:
    """Picks the checks that CI runs for this commit.

    A job goes by the commit's own config. So a check that the commit redefines or takes off CI runs here, as `config`
    has it, or a branch could weaken its own gate.
    """
    wanted = [name for name in names if config.checks[name].on == "ci"]
    own = project.valid_config_at(commit) if wanted else None
    if own is None:
        return wanted
    kept = (name for name in wanted if name in own.checks and own.checks[name].on == "ci")
    return [name for name in kept if inputs.definition(name, own) == inputs.definition(name, config)]


def list_awaited(project: Project, found: GateResult, config: Config) -> list[str]:
    """Lists the checks that only CI can still pass. There are none while one that runs here has not passed."""
    lacking = [result.name for result in found.results if not result.passed]
    return lacking if found.commit and select_on_ci(project, found.commit, config, lacking) == lacking else []


def find(project: Project, commit: str, config: Config, names: list[str]) -> list[CheckResult]:
    """Returns each check's pass from the forge or an allowed signer, or else a result whose state is unknown."""
    if not names:
        return []
    passes = Passes(project, config, "", COMMITTED, commit)
    trees = inputs.trees(project, project.repo.tree_of(commit), names, config)
    return [passes.find_from_ci(name, tree) for name, tree in trees.items()]


def record(project: Project, commit: str, config: Config, results: Sequence[CheckResult]) -> None:
    """Records what the forge's API has said of these checks."""
    Passes(project, config, "", COMMITTED, commit).record(results, (), from_ci=True)
