"""The results of checks, and the error that reports those that did not pass."""

from __future__ import annotations

from typing import Final, Literal

from gitext.errors import ErrorCode, GitextError, NoAnswer, Refusal
from gitext.text import excerpt, printable, some
from gitext.value import Value, as_data

CheckState = Literal["passed", "failed", "stale", "unknown"]
PASSED: Final = "passed"
FAILED: Final = "failed"
STALE: Final = "stale"
UNKNOWN: Final = "unknown"

_COMMAND_NOT_FOUND = 127
_SHOWN_TESTS = 3
_SHOWN_CHARACTERS = 200

PASS_ENV_NOTE = "Checks and setup get a fixed set of environment variables. Name any others in pass_env."
PROVIDE_MISSING = "have `setup` make what is missing, or `copy` bring it, under [worktree] in .repo/config.toml"

_VERDICTS: dict[CheckState, tuple[ErrorCode, str]] = {
    FAILED: ("CHECK_FAILED", "failed"),
    STALE: ("CHECK_STALE", "ran on files that changed meanwhile"),
    UNKNOWN: ("CHECK_UNKNOWN", "did not run on this content"),
}


class CheckResult(Value):
    """The result of one check.

    `inputs` is the id of the tree that the check reads, and `reason` says why it has not passed.
    """

    name: str
    state: CheckState = UNKNOWN
    reused: bool = False
    inputs: str
    definition: str
    seconds: float = 0.0
    log: str | None = None
    tail: str = ""
    reason: str = ""
    exit_status: int | None = None
    """None if the command did not run, or gitext ended it for breaking a limit."""
    timed_out: bool = False
    failed_tests: tuple[str, ...] = ()
    """The first failing tests in the check's JUnit XML report, by the names that `retest` takes."""
    setup_failed: bool = False
    """Whether `setup` failed, so that the check did not run."""
    not_found: tuple[str, ...] = ()
    """What its output reports as not found, and a user's checkout has among its ignored files."""
    passed_in_place: bool = False
    """Whether it failed in the clean folder on content that has passed in a checkout, and only there."""
    left_out: tuple[str, ...] = ()
    """After such a pass, the checkout's ignored paths that the clean folder lacks."""

    @property
    def passed(self) -> bool:
        return self.state == PASSED

    @property
    def lacks_program(self) -> bool:
        """Tells whether the shell could not find a command, which says nothing about the content."""
        return self.state == FAILED and self.exit_status == _COMMAND_NOT_FOUND

    @property
    def points_to_clean_folder(self) -> bool:
        """Tells whether something was seen that lays the failure on the clean folder, and not on the content."""
        return bool(self.not_found) or self.passed_in_place

    @property
    def cannot_work_clean(self) -> bool:
        """Tells whether it failed for want of something that the config has to provide."""
        return self.setup_failed or self.lacks_program or self.points_to_clean_folder


class GateResult(Value):
    """The results of a gate's checks. `commit` is None where the checked content is not committed."""

    commit: str | None
    results: tuple[CheckResult, ...]

    @property
    def passed(self) -> bool:
        return all(result.passed for result in self.results)

    def named(self, state: CheckState) -> list[str]:
        """Returns the names of the checks that are in this state."""
        return [result.name for result in self.results if result.state == state]

    def error(self, what: str, remediation: str) -> GitextError:
        """Returns the error that says why the gate did not pass. `what` is the effect, as "wt/a was not landed"."""
        state: CheckState = FAILED if self.named(FAILED) else STALE if self.named(STALE) else UNKNOWN
        code, verdict = _VERDICTS[state]
        names = self.named(state)
        first = next(result for result in self.results if result.state == state)
        cause = f"The {'check' if len(names) == 1 else 'checks'} {some(names)} {verdict}"
        if first.setup_failed:
            cause = "The setup command failed before any check ran"
        if any(result.not_found for result in self.results):
            remediation = f"To mend that, {PROVIDE_MISSING}. Commit, and try it with: git repo check --clean"
        elif all(result.lacks_program for result in self.results if result.state == state):
            remediation = "Install the program that was not found, or edit .repo/config.toml."
        message = f"{cause}, so {what}." if what else f"{cause}."
        tests = list(dict.fromkeys(test for result in self.results for test in result.failed_tests))
        return (Refusal if state == FAILED else NoAnswer)(
            code,
            f"{message} {_describe_tests(tests)}" if tests else message,
            details=self._details(),
            fields={
                "commit": self.commit,
                "log": first.log,
                "tail": first.tail,
                "failed_tests": tests,
                "checks": as_data(self.results),
            },
            remediation=remediation,
            retryable=state != FAILED,
        )

    def _details(self) -> list[str]:
        # A failed setup is one cause, with one log, for every check.
        by_log = {result.log: result for result in self.results if result.state in (FAILED, STALE)}
        lines = [
            line for result in by_log.values() for line in describe_failure(result.reason, result.tail, result.log)
        ]
        lines += [line for result in self.results for line in _describe_clean_folder(result)]
        return [*lines, PASS_ENV_NOTE] if self.named(FAILED) else lines


def _describe_clean_folder(result: CheckResult) -> list[str]:
    """Says what was seen of a check that fails only in the clean folder."""
    if not result.points_to_clean_folder:
        return []
    lines = [f"{result.name} ran in a clean folder, with only tracked files and what `setup` and `copy` put there."]
    if result.passed_in_place:
        lines.append("It has passed on the same content in a checkout.")
    if result.not_found:
        lines.append(f"It did not find {printable(some(result.not_found))}, which your checkout has and git ignores.")
    elif result.left_out:
        lines.append(f"Of your checkout's ignored files, the clean folder lacks {printable(some(result.left_out))}.")
    return lines


def _describe_tests(tests: list[str]) -> str:
    """Names the first failing tests on one line. A test's name may hold any character."""
    shown = [printable(excerpt(" ".join(test.split()), _SHOWN_CHARACTERS)) for test in tests]
    return f"Failing {'test' if len(tests) == 1 else 'tests'}: {some(shown, _SHOWN_TESTS)}"


def describe_failure(reason: str, tail: str, log: str | None) -> list[str]:
    """Returns the lines that show a failed run: why it failed, the end of its output, and where its log is."""
    return [reason, *(f"  {line}" for line in tail.splitlines()), *([f"Full log: {log}"] if log else [])]
