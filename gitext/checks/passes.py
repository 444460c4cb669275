"""The passes that may stand in for a run: those in this clone's index, which never syncs, and signed ones."""

from __future__ import annotations

from gitext import files
from gitext.checks import inputs
from gitext.checks.results import FAILED, PASSED, CheckResult

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gitext.config.model import Config
    from gitext.project import Project
    from gitext.records.kinds import CheckRecord
    from gitext.records.signing import Signers


class Passes:
    def __init__(self, project: Project, config: Config, copies: str, *, clean: bool) -> None:
        """`copies` is the digest of the `copy` files. `clean` says whether the asker runs in a landing worktree."""
        self._project = project
        self._config = config
        self._copies = copies
        self._clean = clean

    def find(self, name: str, tree: str, *, reuse: bool = True) -> CheckResult:
        """A reusable pass, or else a result whose state is unknown."""
        own = self.produced_here(name, tree, reuse=reuse)
        # No record says what the `copy` files held, and a signer's may differ from those here.
        if own.passed or not reuse or self._config.worktree.copy:
            return own
        run = self._signed_pass(name, tree)
        return reused(own, run.seconds) if run else own

    def produced_here(self, name: str, tree: str, *, reuse: bool = True) -> CheckResult:
        unknown = CheckResult(name=name, inputs=tree, definition=inputs.definition(name, self._config))
        in_place_counts = not self._clean or self._config.checks[name].trust_in_place
        for clean in (True, False) if in_place_counts else (True,):
            if reuse and (seconds := files.read_line(self._path(unknown, clean))):
                return reused(unknown, float(seconds))
        return unknown

    def _signed_pass(self, name: str, tree: str) -> CheckRecord | None:
        if not self._is_noted(name):
            return None
        from gitext.records.signing import Signers

        signers = Signers.at(self._project, self._project.default_or_upstream_tip())
        if not signers:
            return None
        runs = recorded_runs(self._project, self._config, name, tree)
        # Any failure, even an unsigned one, is a reason to look for oneself.
        return None if any(run.result == "fail" for run in runs) else latest_signed(signers, runs)

    def record(self, results: Sequence[CheckResult]) -> None:
        """Writes the notes of these runs, and then lets their passes be reused."""
        for result in results:
            if result.state == FAILED:
                # The latest run wins, so that --no-cache can take back a lucky pass.
                files.remove(self._path(result, clean=True))
                files.remove(self._path(result, clean=False))
        if noted := [result for result in results if self._is_noted(result.name)]:
            self._write_notes(noted)
        for result in results:
            if result.passed:
                files.write_atomically(self._path(result, self._clean), f"{result.seconds}\n".encode())

    def _is_noted(self, name: str) -> bool:
        """No gate asks about a check that runs only at a commit, and each note would give a push more to send."""
        return set(self._config.checks[name].stages) != {"commit"}

    def _write_notes(self, results: Sequence[CheckResult]) -> None:
        from gitext.records import store
        from gitext.records.kinds import CheckRecord
        from gitext.records.signing import signed_if_possible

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
        store.append(self._project, [signed_if_possible(self._project, record) for record in records])

    def _path(self, result: CheckResult, clean: bool) -> str:
        key = inputs.digest(result.inputs, result.definition, self._copies, clean)
        return self._project.state("cache", "passes", key[:2], key[2:])


def reused(result: CheckResult, seconds: float) -> CheckResult:
    return result.replace(state=PASSED, reused=True, seconds=seconds)


def recorded_runs(project: Project, config: Config, name: str, tree: str) -> list[CheckRecord]:
    """Everyone's runs of this very check on these inputs, oldest first, less the passes that no gate may use."""
    from gitext.records import store
    from gitext.records.kinds import CheckRecord

    definition = inputs.definition(name, config)
    # Tombstones are not signed, so none may hide a failure.
    runs = store.read_many(project, CheckRecord, [tree], withdrawn_too=True)
    in_place_counts = config.checks[name].trust_in_place
    return [
        run for run in runs if run.definition == definition and (run.clean or in_place_counts or run.result == "fail")
    ]


def latest_signed(signers: Signers, runs: Sequence[CheckRecord]) -> CheckRecord | None:
    return next((run for run in reversed(runs) if signers.signer_of(run)), None)
