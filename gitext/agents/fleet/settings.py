"""What one run of `work` was asked to do."""

from __future__ import annotations

from gitext.agents.fleet.workers import Launcher
from gitext.value import Value


class WorkSettings(Value):
    command: tuple[str, ...]
    agent: str
    """The name for `GITEXT_AGENT`."""
    launcher: Launcher
    attempts: int
    plans: tuple[str, ...] = ()
    """The ids of the only plans to take. Empty means any, unless plans of another repository were named."""
    is_selective: bool = False
    timeout: float | None = None
    follows: bool = False
    pushes: bool = False
    local: bool = False
    """Whether claims do without the remote."""

    def wants(self, plan_id: str) -> bool:
        return not self.is_selective or plan_id in self.plans
