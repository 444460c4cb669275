"""The ways in which a command can fail, each with its exit status."""

from __future__ import annotations

BUG = 70
INTERRUPTED = 130


class GitextError(Exception):
    """What went wrong, and the one command that fixes it.

    `details` are lines for a person, shown under the message. `fields` are the same facts for a program.
    Write `git repo …` in `remediation`; the edges respell it for the user's git.
    """

    exit_status = 1

    def __init__(
        self,
        code: str,
        message: str,
        *,
        remediation: str = "",
        details: list[str] | None = None,
        fields: dict[str, object] | None = None,
        retryable: bool = False,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.remediation = remediation
        self.details = details or []
        self.fields = fields or {}
        self.retryable = retryable


class Refusal(GitextError):
    """A rule said no, or a check failed."""


class UsageError(GitextError):
    """The command was called wrongly."""

    exit_status = 2


class NoAnswer(GitextError):
    """Timed out, stale, nothing to wait on, or evidence missing."""

    exit_status = 3


class EnvironmentFailure(GitextError):
    """The config, git, the file system or the forge failed."""

    exit_status = 4


class Bug(GitextError):
    """A fault in gitext itself."""

    exit_status = BUG


class Interrupted(GitextError):
    """The user pressed Ctrl-C."""

    exit_status = INTERRUPTED
