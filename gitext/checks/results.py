"""What came of running checks."""

from __future__ import annotations

from gitext.errors import ErrorCode, GitextError, NoAnswer, Refusal
from gitext.text import some
from gitext.value import Value, as_data

PASSED = "passed"
FAILED = "failed"
STALE = "stale"
UNKNOWN = "unknown"

PASS_ENV_NOTE = "Checks and setup get a fixed set of environment variables. Name any others in pass_env."

_VERDICTS: dict[str, tuple[ErrorCode, str]] = {
    FAILED: ("CHECK_FAILED", "failed"),
    STALE: ("CHECK_STALE", "ran on files that changed meanwhile"),
    UNKNOWN: ("CHECK_UNKNOWN", "did not run on this content"),
}


class CheckResult(Value):
    """`inputs` is the id of the tree that the check reads. `reason` says why it has not passed."""

    name: str
    state: str = UNKNOWN
    reused: bool = False
    inputs: str
    definition: str
    seconds: float = 0.0
    log: str | None = None
    tail: str = ""
    reason: str = ""
    exit_status: int | None = None

    @property
    def passed(self) -> bool:
        return self.state == PASSED

    @property
    def lacks_program(self) -> bool:
        """A shell exits 127 when it cannot find a command, which says nothing about the content."""
        return self.state == FAILED and self.exit_status == 127


class GateResult(Value):
    """`commit` is None where the content that was checked is not committed."""

    commit: str | None
    results: tuple[CheckResult, ...]

    @property
    def passed(self) -> bool:
        return all(result.passed for result in self.results)

    def named(self, state: str) -> list[str]:
        return [result.name for result in self.results if result.state == state]

    def error(self, what: str, remediation: str) -> GitextError:
        """Why it did not pass. `what` is the consequence, such as "wt/a was not landed"."""
        state = next((state for state in (FAILED, STALE) if self.named(state)), UNKNOWN)
        code, verdict = _VERDICTS[state]
        names = self.named(state)
        first = next(result for result in self.results if result.state == state)
        cause = f"The {'check' if len(names) == 1 else 'checks'} {some(names)} {verdict}"
        if all(result.lacks_program for result in self.results if result.state == state):
            remediation = "Install the program that was not found, or edit .repo/config.toml."
        return (Refusal if state == FAILED else NoAnswer)(
            code,
            f"{cause}, so {what}." if what else f"{cause}.",
            details=self._details(),
            fields={"commit": self.commit, "log": first.log, "tail": first.tail, "checks": as_data(self.results)},
            remediation=remediation,
            retryable=state != FAILED,
        )

    def _details(self) -> list[str]:
        # A failed setup is one cause, with one log, for every check.
        by_log = {result.log: result for result in self.results if result.state in (FAILED, STALE)}
        lines = [line for result in by_log.values() for line in described(result.reason, result.tail, result.log)]
        return [*lines, PASS_ENV_NOTE] if self.named(FAILED) else lines


def described(reason: str, tail: str, log: str | None) -> list[str]:
    return [reason, *(f"  {line}" for line in tail.splitlines()), *([f"Full log: {log}"] if log else [])]
