"""Gives a worktree what it needs besides the tracked files: the `copy` files, and what `setup` installs."""

from __future__ import annotations

import os

from gitext.errors import Refusal
from gitext.text import shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.checks.running import Outcome
    from gitext.config.model import Config
    from gitext.project import Project

SETUP_SECONDS = 3600


def prepare_worktree(project: Project, root: str, config: Config) -> None:
    if config.worktree.copy:
        from gitext.checks.copies import Copies

        Copies(project, config).bring_to(root)
    if not config.worktree.setup:
        return
    from gitext.checks.results import PASS_ENV_NOTE, described

    outcome = run_setup(project, root, config.worktree.setup, config.pass_env)
    if outcome.fault:
        raise Refusal(
            "SETUP_FAILED",
            f"The setup command failed in {root}.",
            details=[*described(outcome.fault, outcome.tail, outcome.log), PASS_ENV_NOTE],
            fields={"path": root, "log": outcome.log, "tail": outcome.tail},
            remediation=f"cd {shell_word(root)} && {config.worktree.setup}",
        )


def run_setup(project: Project, root: str, setup: str, pass_env: tuple[str, ...]) -> Outcome:
    from gitext.checks import installs, running
    from gitext.checks.environment import Surroundings

    surroundings = Surroundings(project, root)
    environment = surroundings.environment(pass_env)
    active = environment.get("VIRTUAL_ENV")
    if active and installs.leading_elsewhere(installs.in_environment(active), surroundings):
        # That environment serves another checkout, and an editable install would repoint it to this one.
        del environment["VIRTUAL_ENV"]
        entries = environment["PATH"].split(os.pathsep)
        environment["PATH"] = os.pathsep.join(entry for entry in entries if entry != os.path.join(active, "bin"))
    job = running.Job(name="setup", command=setup, root=root, environment=environment, timeout=SETUP_SECONDS)
    return running.run(project, [job])[job.name]
