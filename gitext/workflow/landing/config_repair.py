"""Decides which of the old config's checks a branch need not pass, because it repairs what they need to run.

Say that `pytest` is not found in the clean folder, and a branch adds the `setup` that installs it. No branch can pass
the old config. This one is spared that if it leaves `[checks.test]` as it is, so the same command still has to pass.
"""

from __future__ import annotations

from gitext.checks import inputs
from gitext.checks.gate import Gate
from gitext.checks.processes import RunControl
from gitext.checks.results import FAILED, GateResult
from gitext.checks.slots import Slots
from gitext.project.config.model import Config
from gitext.project.project import Project


def list_repaired(
    project: Project, failed: GateResult, base: str, old: Config, new: Config, control: RunControl | None
) -> list[str]:
    """Names the failed checks that `new` keeps, and that cannot work on the default branch's `base` under `old`."""
    kept = [
        result.name
        for result in failed.results
        if result.state == FAILED
        and old.checks[result.name].on != "ci"
        and old.checks[result.name] == new.checks.get(result.name)
        and inputs.definition(result.name, old) != inputs.definition(result.name, new)
    ]
    if not kept:
        return []
    on_base = Gate(project, base, old, kept, control=control).run(Slots(project, old, landing=True))
    return [result.name for result in on_base if result.cannot_work_clean]
