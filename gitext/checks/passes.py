"""Finds and records the passes that may stand in for a run: signed ones, and those in this clone's own index."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from typing import Final, Literal

from gitext import files
from gitext.checks import conditions, copies, durations, inputs, variables
from gitext.checks.results import FAILED, PASSED, CheckResult
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.project.records import postponed, ranking, store
from gitext.project.records.kinds import CheckRecord
from gitext.project.records.signatures import Signers, sign_if_possible

# What a run judges: a commit, the staged content with the last commit as HEAD, or the files in a user's checkout.
Subject = Literal["committed", "staged", "in place"]
COMMITTED: Final = "committed"
STAGED: Final = "staged"
IN_PLACE: Final = "in place"

# Nothing on this machine bears on a pass from the forge, so one file holds it.
_FROM_CI = "from-ci"


class Passes:
    """This clone's index of passes, which never syncs.

    It has a folder for each check and its inputs, with a file for each way in which those have passed.
    """

    def __init__(self, project: Project, config: Config, copied: str, subject: Subject, head: str | None) -> None:
        """`copied` is the digest of the `copy` files. `head` is the commit that the checks would see as HEAD."""
        self._project = project
        self._config = config
        self._copies = copied
        self._subject = subject
        self._head = head
        self._conditions: dict[str, str] = {}

    def find(self, name: str, tree: str, *, reuse: bool = True) -> CheckResult:
        """Returns a reusable pass, this clone's or a signed one, or else a result whose state is unknown."""
        own = self.produced_here(name, tree, reuse=reuse)
        # No record says what the `copy` files or the `pass_env` variables held, and a signer's may differ.
        if (
            own.passed
            or not reuse
            or copies.are_wanted(self._project, self._config)
            or variables.pass_env(self._config, name)
        ):
            return own
        # A signed record may be that of a run here, whose pass the index has just found not to apply.
        if os.path.isdir(self._folder(own)):
            return own
        run = self._find_signed_pass(name, tree)
        return mark_reused(own, run.seconds) if run else own

    def find_from_ci(self, name: str, tree: str) -> CheckResult:
        """Returns a pass that the forge reported to this clone, or a signed one, or else an unknown result."""
        unknown = CheckResult(name=name, inputs=tree, definition=inputs.definition(name, self._config))
        if reported := _read_pass(unknown, os.path.join(self._folder(unknown), _FROM_CI)):
            return reported
        run = self._find_signed_pass(name, tree)
        return mark_reused(unknown, run.seconds) if run else unknown

    def produced_here(self, name: str, tree: str, *, reuse: bool = True) -> CheckResult:
        """Returns a reusable pass from this clone's index, or else a result whose state is unknown."""
        unknown = CheckResult(name=name, inputs=tree, definition=inputs.definition(name, self._config))
        if not reuse or not os.path.isdir(self._folder(unknown)):
            return unknown
        is_on_ci = self._config.checks[name].on == "ci"
        if is_on_ci and (reported := _read_pass(unknown, os.path.join(self._folder(unknown), _FROM_CI))):
            return reported
        trusted: list[Subject] = [IN_PLACE] if self._config.checks[name].trust_in_place else []
        subjects: list[Subject] = [COMMITTED, self._subject, *trusted]
        if self._subject == IN_PLACE:
            subjects = [COMMITTED, STAGED, IN_PLACE]
        for subject in subjects:
            for used_git in (False, True):
                if found := _read_pass(unknown, self._path(unknown, subject, used_git)):
                    return found
        return unknown

    def note_conditions(self, name: str) -> str:
        """Returns the digest of the check's conditions, as they were when this was first called.

        Call it before a run, so that a program that is upgraded meanwhile gets no credit for the pass.
        """
        if name not in self._conditions:
            self._conditions[name] = conditions.digest(self._project, self._config, name)
        return self._conditions[name]

    def _find_signed_pass(self, name: str, tree: str) -> CheckRecord | None:
        if not self._is_noted(name):
            return None

        signers = Signers.at(self._project, self._project.default_or_upstream_tip())
        if not signers:
            return None
        definition = inputs.definition(name, self._config)
        runs = [run for run in _read_runs(self._project, self._config, name, tree) if run.definition == definition]
        # Any failure, even an unsigned one, is a reason to look for oneself.
        return None if any(run.result == "fail" for run in runs) else _latest_signed(signers, runs)

    def record(self, results: Sequence[CheckResult], used_git: Collection[str], *, from_ci: bool = False) -> None:
        """Writes the notes of these runs, and then lets their passes be reused.

        The pass of a check that is named in `used_git` holds only for the same HEAD, as it may have read history.
        """
        for result in results:
            if result.state == FAILED:
                # The latest run wins, so that --no-cache can take back a lucky pass.
                for name in files.names_in(self._folder(result)):
                    files.remove(os.path.join(self._folder(result), name))
        if noted := [result for result in results if self._subject != STAGED and self._is_noted(result.name)]:
            self._write_notes(noted)
        for result in results:
            if result.passed:
                if from_ci:
                    path = os.path.join(self._folder(result), _FROM_CI)
                else:
                    path = self._path(result, self._subject, result.name in used_git)
                files.write_atomically(path, f"{result.seconds}\n".encode())
                durations.record(self._project, result, in_place=self._subject == IN_PLACE)

    def _is_noted(self, name: str) -> bool:
        """Tells whether the check's runs get records.

        No gate asks about a check that runs only at a commit, and each note would give a push more to send.
        """
        return set(self._config.checks[name].stages) != {"commit"}

    def _write_notes(self, results: Sequence[CheckResult]) -> None:
        records = [
            CheckRecord.new(
                self._project,
                result.inputs,
                name=result.name,
                result="pass" if result.passed else "fail",
                definition=result.definition,
                seconds=result.seconds,
                clean=self._subject == COMMITTED,
            )
            for result in results
        ]
        ranked = (store.rank_last(self._project, record) for record in records)
        signed = [sign_if_possible(self._project, record) for record in ranked]
        with postponed.postpone_on_failure(self._project, signed):
            store.append(self._project, signed)

    def _folder(self, result: CheckResult) -> str:
        key = inputs.digest(result.inputs, result.definition)
        return self._project.state("cache", "passes", key[:2], key[2:])

    def _path(self, result: CheckResult, subject: Subject, used_git: bool) -> str:
        key = inputs.digest(self.note_conditions(result.name), self._copies, subject, used_git and self._head)
        return os.path.join(self._folder(result), key)


def _read_pass(unknown: CheckResult, path: str) -> CheckResult | None:
    # A power cut can leave a file empty, or filled with zeros.
    seconds = files.read_line(path).strip("\0")
    return mark_reused(unknown, float(seconds)) if seconds else None


def mark_reused(result: CheckResult, seconds: float) -> CheckResult:
    """Returns the result as a pass that an earlier run gave."""
    return result.replace(state=PASSED, reused=True, seconds=seconds)


def find_signed_run(project: Project, config: Config, signers: Signers, name: str, tree: str) -> CheckRecord | None:
    """Returns the signed run of the check on these inputs that counts for `verify` and the server, if there is one.

    A record with the first release's digest counts until a signed one with today's digest exists.
    """
    runs = _read_runs(project, config, name, tree)
    for definition in (inputs.definition(name, config), inputs.former_definition(name, config)):
        if latest := _latest_signed(signers, [run for run in runs if run.definition == definition]):
            return latest
    return None


def _read_runs(project: Project, config: Config, name: str, tree: str) -> list[CheckRecord]:
    """Returns everyone's runs on these inputs, oldest first, less the passes that no gate may use for this check."""
    # Tombstones are not signed, so none may hide a failure.
    runs = store.read_many(project, CheckRecord, [tree], withdrawn_too=True)
    in_place_counts = config.checks[name].trust_in_place
    return [run for run in runs if run.clean or in_place_counts or run.result == "fail"]


def _latest_signed(signers: Signers, runs: Sequence[CheckRecord]) -> CheckRecord | None:
    return next(reversed(ranking.pick_standing(run for run in runs if signers.signer_of(run))), None)
