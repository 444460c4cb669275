"""The index of the passes that this clone produced. It never syncs, so a fetched note cannot stand in for a run."""

from __future__ import annotations

from gitext import files
from gitext.checks import inputs
from gitext.checks.results import FAILED, PASSED, CheckResult

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gitext.config.model import Config
    from gitext.project import Project


class Passes:
    def __init__(self, project: Project, config: Config, copies: str, *, clean: bool) -> None:
        """`copies` is the digest of the `copy` files. `clean` says whether the asker runs in a landing worktree."""
        self._project = project
        self._config = config
        self._copies = copies
        self._clean = clean

    def find(self, name: str, tree: str, *, reuse: bool = True) -> CheckResult:
        """A reusable pass, or else a result whose state is unknown."""
        unknown = CheckResult(name=name, inputs=tree, definition=inputs.definition(name, self._config))
        in_place_counts = not self._clean or self._config.checks[name].trust_in_place
        for clean in (True, False) if in_place_counts else (True,):
            if reuse and (seconds := files.read_line(self._path(unknown, clean))):
                return unknown.replace(state=PASSED, reused=True, seconds=float(seconds))
        return unknown

    def record(self, results: Sequence[CheckResult]) -> None:
        """Writes the notes of these runs, and then lets their passes be reused."""
        from gitext.records import store
        from gitext.records.kinds import CheckRecord

        for result in results:
            if result.state == FAILED:
                # The latest run wins, so that --no-cache can take back a lucky pass.
                files.remove(self._path(result, clean=True))
                files.remove(self._path(result, clean=False))
        records = [
            CheckRecord.new(
                self._project,
                result.inputs,
                name=result.name,
                result="pass" if result.passed else "fail",
                definition=result.definition,
                seconds=result.seconds,
                clean=self._clean,
            )
            for result in results
        ]
        store.append(self._project, records)
        for result in results:
            if result.passed:
                files.write_atomically(self._path(result, self._clean), f"{result.seconds}\n".encode())

    def _path(self, result: CheckResult, clean: bool) -> str:
        key = inputs.digest(result.inputs, result.definition, self._copies, clean)
        return self._project.state("cache", "passes", key[:2], key[2:])
