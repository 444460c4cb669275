"""Gives a worktree what it needs besides the tracked files: the `copy` files, and what `setup` installs."""

from __future__ import annotations

import os
from collections.abc import Iterator

from gitext import files
from gitext.checks import editable_installs, inputs, processes
from gitext.checks.environment import Surroundings
from gitext.checks.processes import Outcome, RunControl
from gitext.checks.results import PASS_ENV_NOTE, describe_failure
from gitext.errors import Refusal
from gitext.git import trees, worktrees
from gitext.project.config.model import Config
from gitext.project.globs import Globs
from gitext.project.project import Project
from gitext.text import shell_word

_LARGEST_HASHED = 1 << 20
SETUP_SECONDS = 3600


class Copies:
    """The ignored files of the main checkout that `copy` names."""

    def __init__(self, project: Project, config: Config) -> None:
        self.paths: list[str] = []
        self._source = ""
        if config.worktree.copy and (main := worktrees.home(project.repo)).root:
            self._source = main.root
            globs = Globs(config.worktree.copy, project.cache)
            self.paths = sorted(
                path for entry in trees.ignored_paths(main) for path in self._find_matches(entry, globs)
            )

    def digest(self, root: str | None = None) -> str:
        """Returns a digest of the files' content. They may be secrets, so it never goes into a record."""
        return inputs.digest(
            [(path, _identify_content(os.path.join(root or self._source, path))) for path in self.paths]
        )

    def bring_to(self, root: str) -> None:
        """Copies the files to a worktree. One that is there already is left alone, as the branch may track it."""
        import shutil

        for path in self.paths:
            target = os.path.join(root, path)
            if not os.path.lexists(target) and files.is_within(os.path.realpath(target), os.path.realpath(root)):
                os.makedirs(os.path.dirname(target), exist_ok=True)
                shutil.copy2(os.path.join(self._source, path), target)

    def _find_matches(self, path: str, globs: Globs) -> Iterator[str]:
        place = os.path.join(self._source, path)
        if os.path.isfile(place):
            if globs.matches(path):
                yield path
            return
        # `**/.env` means the project's own, not those of everything in node_modules.
        wanted = globs.leads_into(path) or (globs.matches(path) and not os.path.islink(place))
        if wanted and os.path.isdir(place) and not os.path.lexists(os.path.join(place, ".git")):
            for name in os.listdir(place):
                yield from self._find_matches(f"{path}/{name}", globs)


def _identify_content(path: str) -> object:
    """Returns a file's digest, or for a large file its size and time."""
    if not os.path.isfile(path):
        return None
    status = os.stat(path)
    if status.st_size > _LARGEST_HASHED:
        return status.st_size, status.st_mtime_ns
    import hashlib

    return hashlib.sha256(files.read_bytes(path) or b"").hexdigest()


def prepare_worktree(project: Project, root: str, config: Config) -> None:
    """Brings the `copy` files to a user's worktree and runs setup there. Raises Refusal if setup fails."""
    if config.worktree.copy:
        Copies(project, config).bring_to(root)
    if not config.worktree.setup:
        return

    outcome = run_setup(project, root, config.worktree.setup, config.pass_env)
    if outcome.fault:
        raise Refusal(
            "SETUP_FAILED",
            f"The setup command failed in {root}.",
            details=[*describe_failure(outcome.fault, outcome.tail, outcome.log), PASS_ENV_NOTE],
            fields={"path": root, "log": outcome.log, "tail": outcome.tail},
            remediation=f"cd {shell_word(root)} && {config.worktree.setup}",
        )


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
