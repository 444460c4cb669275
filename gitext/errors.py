"""The ways in which a command can fail, each with its exit status."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Final, Literal, Self

BUG = 70
INTERRUPTED = 130

ErrorCode = Literal[
    "AGENT_FILES_OUTDATED",
    "AGENT_FILE_UNUSABLE",
    "AGENT_NOT_ALLOWED",
    "AGENT_UNPERMITTED",
    "ALREADY_PUBLISHED",
    "ANSWER_UNREADABLE",
    "APPROVAL_UNSIGNED",
    "APPROVER_IS_AUTHOR",
    "ARGUMENTS_UNPLACED",
    "AWAITING_REVIEW",
    "BAD_HOOK_INPUT",
    "BASELINE_DAMAGED",
    "BASELINE_RAISED",
    "BENCH_FAILED",
    "BENCH_NOT_FOUND",
    "BENCH_SLOWER",
    "BENCH_UNEVEN",
    "BOX_UNKNOWN",
    "BRANCH_BEHIND",
    "BRANCH_MOVED",
    "BRANCH_PROTECTED",
    "BRANCH_QUEUED",
    "CANNOT_RESTORE",
    "CANNOT_SQUASH",
    "CHECKOUT_BUSY",
    "CHECKOUT_IS_HOME",
    "CHECKOUT_MOVED",
    "CHECK_FAILED",
    "CHECK_FLAKY",
    "CHECK_HAS_NO_FORMAT",
    "CHECK_NOT_FOUND",
    "CHECK_STALE",
    "CHECK_UNKNOWN",
    "CI_BLOCKED",
    "CI_CANCELLED",
    "CI_FAILED",
    "CI_JOB_NAME_TAKEN",
    "CI_JOB_UNKNOWN",
    "CI_NONE",
    "CI_SOURCE_UNKNOWN",
    "CI_SKIPPED",
    "CI_TIMEOUT",
    "CI_WORKFLOW_KEPT",
    "CLAIMS_BUSY",
    "CLAIM_HELD",
    "CLAIM_NONE",
    "CLAIM_NOT_REFEREED",
    "CLAIM_OVERLAPS",
    "COMMAND_AMBIGUOUS",
    "COMMAND_NOT_RUN",
    "COMMAND_UNKNOWN",
    "COMMIT_EMPTIED",
    "CONFIG_INVALID",
    "CONFLICT",
    "DEFAULT_BRANCH_BUSY",
    "DEFAULT_BRANCH_DELETED",
    "DEFAULT_BRANCH_FAILING",
    "DEFAULT_BRANCH_GUARDED",
    "DEFAULT_BRANCH_MISSPELLED",
    "DETACHED_HEAD",
    "DOCS_BROKEN",
    "DOCS_INDEX_CONFLICTED",
    "DOCS_INDEX_UNUSABLE",
    "DOCS_NOT_FOUND",
    "DOCUMENT_INVALID",
    "EDITABLE_INSTALL",
    "EDITOR_FAILED",
    "ENVIRONMENT_OUTDATED",
    "ENV_ALREADY_SET",
    "ENV_CHECK_FAILED",
    "ENV_DAMAGED",
    "ENV_IMPORT_INVALID",
    "ENV_INPUT_INVALID",
    "ENV_INVALID",
    "ENV_KEY_EXPOSED",
    "ENV_KEY_INVALID",
    "ENV_KEY_IN_REPOSITORY",
    "ENV_KEY_MISSING",
    "ENV_KEY_WRONG",
    "ENV_MISSING",
    "ENV_NOT_EXPORTABLE",
    "ENV_NOT_SET",
    "ENV_NO_RECIPIENT",
    "ENV_OUTDATED",
    "ENV_PLAIN_SECRET",
    "ENV_PROD_NOT_ALLOWED",
    "ENV_RECIPIENT_EXISTS",
    "ENV_REMOVED_READER",
    "ENV_RESERVED",
    "ENV_SCOPE_UNKNOWN",
    "ENV_VALUE_EMPTY",
    "ENV_VALUE_UNFIT",
    "EXPORT_WOULD_OVERWRITE",
    "FOREIGN_COMMITS",
    "FORGE_LIST_TOO_LONG",
    "FORGE_LOGGED_OUT",
    "FORGE_PROGRAM_MISSING",
    "FORGE_RATE_LIMITED",
    "FORGE_REJECTED",
    "FORGE_UNREACHABLE",
    "GIT_FAILED",
    "GIT_MISSING",
    "GIT_TOO_OLD",
    "GLOB_TOO_LARGE",
    "HISTORY_INCOMPLETE",
    "HISTORY_MISSING",
    "HOOKS_BYPASSED",
    "HOOKS_ELSEWHERE",
    "HOUSE_RULE_BROKEN",
    "IMPLEMENTER_COMMITS",
    "IMPORT_REFUSED",
    "INTERNAL_ERROR",
    "INTERRUPTED",
    "INVALID_NAME",
    "LANDER_LOST",
    "LANDING_WITHDRAWN",
    "LESSON_EXISTS",
    "LESSON_INVALID",
    "LESSON_TOO_LARGE",
    "LESSON_UNKNOWN",
    "MAIN_CHECKOUT_SHARED",
    "MAIN_CHECKOUT_UNKNOWN",
    "MANIFEST_INVALID",
    "MERGE_DROPPED",
    "MERGE_REFUSED",
    "MESSAGE_REFUSED",
    "NEEDS_UNDONE_LANDING",
    "NOTHING_READY",
    "NOTHING_TO_CARRY",
    "NOTHING_TO_IMPORT",
    "NOTHING_TO_REVIEW",
    "NOTHING_TO_UNDO",
    "NOTHING_TO_WITHDRAW",
    "NOT_ALL_FINISHED",
    "NOT_ALL_UPDATED",
    "NOT_A_REPOSITORY",
    "NOT_A_WORKTREE",
    "NOT_BARE",
    "NOT_IN_TRASH",
    "NOT_QUEUED",
    "NO_BRANCH_OF_ITS_OWN",
    "NO_CACHE_FOLDER",
    "NO_CHECKOUT",
    "NO_COMMIT",
    "NO_COMMITS",
    "NO_DEFAULT_BRANCH",
    "NO_FORGE",
    "NO_FREE_PORTS",
    "NO_HANDOFF",
    "NO_PULL_REQUEST",
    "NO_REMOTE",
    "NO_TERMINAL",
    "NO_UPDATE_IN_PROGRESS",
    "NO_WORK_TREE",
    "OPERATION_IN_PROGRESS",
    "OWNER_NEEDED",
    "PACKAGE_EXISTS",
    "PACKAGE_INVALID",
    "PACKAGE_UNKNOWN",
    "PARENT_UNFINISHED",
    "PATH_OUTSIDE",
    "PATH_UNKNOWN",
    "PLAN_AMBIGUOUS",
    "PLAN_APPROVAL_VOID",
    "PLAN_ARCHIVED",
    "PLAN_BOXES_OPEN",
    "PLAN_CYCLE",
    "PLAN_DEPENDENCY",
    "PLAN_DONE",
    "PLAN_MISMATCH",
    "PLAN_NEEDED",
    "PLAN_NOT_OPEN",
    "PLAN_PATHS",
    "PLAN_PHASE_UNKNOWN",
    "PLAN_REQUIRED",
    "PLAN_UNAPPROVED",
    "PLAN_UNKNOWN",
    "PLAN_UNREADABLE",
    "PLAN_UNREVIEWED",
    "PRIVATE_REFS",
    "PROBLEMS_FOUND",
    "PUBLISHED_HISTORY_REWRITTEN",
    "PULL_REQUEST_CLOSED",
    "PULL_REQUEST_MOVED",
    "PULL_REQUEST_OPEN",
    "PULL_REQUEST_REQUIRED",
    "PULL_REQUEST_TIMEOUT",
    "PUSH_REJECTED",
    "READ_DENIED",
    "RECORDS_BY_HAND",
    "RECORDS_PRIVATE",
    "RECORDS_PROTECTED",
    "RECORDS_REJECTED",
    "RECORD_TOO_LARGE",
    "RED_PROOF_FAILED",
    "RED_PROOF_UNKNOWN",
    "REFERENCE_READ_ONLY",
    "REFERENCE_UNKNOWN",
    "REGENERATE_FAILED",
    "REGENERATE_STRAYED",
    "RELEASE_BREAKS_LOCK",
    "RELEASE_OUTDATED",
    "RELEASE_SETTING_NEEDED",
    "REMOTE_AHEAD",
    "REMOTE_AMBIGUOUS",
    "REMOTE_UNREACHABLE",
    "RESULT_STALE",
    "REVIEWER_WRITES",
    "REVISION_CONFLICT",
    "REVISION_UNKNOWN",
    "SECRET_FOUND",
    "SETUP_FAILED",
    "SHELL_NOT_SET_UP",
    "SIBLING_MISSING",
    "SIGNING_FAILED",
    "SSH_KEYGEN_MISSING",
    "SUBMODULE_UNPUBLISHED",
    "SYNC_BUSY",
    "SYSTEM_ERROR",
    "TAG_DIFFERS",
    "TAG_PUBLISHED",
    "TEXT_SIZE",
    "TMUX_FAILED",
    "TOOL_MISSING",
    "UNKNOWN_BRANCH",
    "UNTRUSTED_WORKTREE",
    "USAGE",
    "VERDICT_MISSING",
    "VERDICT_REJECTED",
    "VERSION_UNCLEAR",
    "WORKER_FAILED",
    "WORKTREE_DIRTY",
    "WORKTREE_EXISTS",
    "WORKTREE_IN_USE",
    "WORKTREE_UNKNOWN",
    "WOULD_OVERWRITE",
]
"""Every code that a program can find in `--json`. A released code keeps its name."""


class GitextError(Exception):
    """What went wrong, and the one command that fixes it.

    `details` are lines for a person, shown under the message. `fields` are the same facts for a program.
    Write `git repo …` in `remediation`; the edges respell it for the user's git.

    An error never changes. A caller that knows more raises a copy: `raise error.replace(remediation=…) from error`.
    """

    exit_status = 1

    def __init__(
        self,
        code: ErrorCode,
        message: str,
        *,
        remediation: str = "",
        details: Sequence[str] | None = None,
        fields: Mapping[str, object] | None = None,
        retryable: bool = False,
    ) -> None:
        super().__init__(message)
        self.code: Final[ErrorCode] = code
        self.message: Final = message
        self.remediation: Final = remediation
        self.details: Final[Sequence[str]] = list(details or ())
        self.fields: Final[Mapping[str, object]] = dict(fields or {})
        self.retryable: Final = retryable

    def replace(
        self,
        *,
        code: ErrorCode | None = None,
        message: str | None = None,
        remediation: str | None = None,
        details: Sequence[str] | None = None,
        fields: Mapping[str, object] | None = None,
    ) -> Self:
        """Returns an error of the same class, with the given parts in place of its own."""
        # Each subclass has a constructor of its own, so the copy is made without calling it.
        copy = type(self).__new__(type(self))
        vars(copy).update(vars(self))
        GitextError.__init__(
            copy,
            code or self.code,
            self.message if message is None else message,
            remediation=self.remediation if remediation is None else remediation,
            details=self.details if details is None else details,
            fields=self.fields if fields is None else fields,
            retryable=self.retryable,
        )
        return copy

    def with_fields(self, **fields: object) -> Self:
        """Returns a copy that has these fields as well."""
        return self.replace(fields={**self.fields, **fields})

    def with_details(self, *lines: str) -> Self:
        """Returns a copy with these lines after its details."""
        return self.replace(details=[*self.details, *lines])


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
