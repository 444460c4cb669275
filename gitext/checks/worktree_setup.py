"""Gives a worktree what it needs besides the tracked files: the `copy` files, and what `setup` installs.

`teardown` takes away what setup made outside the worktree.
"""

from __future__ import annotations

import os

from gitext.checks import editable_installs, processes
from gitext.checks.copies import Copies
from gitext.checks.environment import Surroundings
from gitext.checks.processes import Outcome, RunControl
from gitext.checks.results import PASS_ENV_NOTE, describe_failure
from gitext.errors import Refusal
from gitext.project.config.model import Config
from gitext.project.project import Project

SETUP_SECONDS = 3600
TEARDOWN_SECONDS = 600


def prepare_worktree(
    project: Project, root: str, config: Config, *, with_copies: bool = True, with_setup: bool = True
) -> None:
    """Brings the `copy` files to a user's worktree and runs setup there. Raises Refusal if setup fails."""
    if with_copies:
        Copies(project, config).bring_to(root)
    if not (with_setup and config.worktree.setup):
        return

    outcome = run_setup(project, root, config.worktree.setup, config.pass_env)
    if outcome.fault:
        raise Refusal(
            "SETUP_FAILED",
            f"The setup command failed in {root}.",
            details=[*describe_failure(outcome.fault, outcome.tail, outcome.log), PASS_ENV_NOTE],
            fields={"path": root, "log": outcome.log, "tail": outcome.tail},
            # Typed into a shell, setup would install into whichever environment is active there.
            remediation="Fix that, then run the same command again.",
        )


def tear_down(project: Project, root: str, config: Config) -> str | None:
    """Runs the teardown command in `root`, if there is one. Returns None, or says how it failed."""
    if not config.worktree.teardown:
        return None
    environment = Surroundings(project, root).environment(config.pass_env)
    job = processes.Job(
        name="teardown", command=config.worktree.teardown, root=root, environment=environment, timeout=TEARDOWN_SECONDS
    )
    outcome = processes.run(project, [job])[job.name]
    return f"{outcome.fault.removesuffix('.')} (full log: {outcome.log})" if outcome.fault else None


def run_setup(
    project: Project, root: str, setup: str, pass_env: tuple[str, ...], control: RunControl | None = None
) -> Outcome:
    """Runs the setup command in `root`, and returns how it ended."""
    surroundings = Surroundings(project, root)
    environment = surroundings.environment(pass_env)
    active = environment.get("VIRTUAL_ENV")
    if active and editable_installs.leading_elsewhere(editable_installs.in_environment(active), surroundings):
        # That environment serves another checkout, and an editable install would repoint it to this one.
        del environment["VIRTUAL_ENV"]
        entries = environment["PATH"].split(os.pathsep)
        environment["PATH"] = os.pathsep.join(entry for entry in entries if entry != os.path.join(active, "bin"))
    job = processes.Job(name="setup", command=setup, root=root, environment=environment, timeout=SETUP_SECONDS)
    return processes.run(project, [job], control=control)[job.name]
