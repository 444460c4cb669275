"""Gathers the commits under judgement, with what every requirement needs to know and how it reports on them."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from functools import cached_property

from gitext.errors import ErrorCode, GitextError, NoAnswer, Refusal
from gitext.git import history
from gitext.git.history import Commit
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord, OverrideRecord
from gitext.project.records.signatures import Signers
from gitext.text import counted
from gitext.value import Value, as_data

# The one gate whose override says which commits it let through.
_FINISH = "finish"
_MAX_LINES = 100


class Finding(Value):
    """A rule that a commit breaks, or with `missing`, evidence that it lacks."""

    code: ErrorCode
    commit: str
    message: str
    remediation: str
    missing: bool = False


class Override(Value):
    """An override on a commit of the range.

    `commits` are those that landed under it. Only with a `signer` does it waive their rules.
    """

    commit: str
    gate: str
    actor: str
    reason: str
    signer: str | None
    commits: tuple[str, ...]


def commits_of(project: Project, base: str | None, tip: str) -> list[Commit]:
    return history.commits(project.repo, [tip], [base] if base else [])


class Span:
    """What `tip` reaches and `base` does not. Trust comes from `base` alone, so a range cannot vouch for itself."""

    def __init__(
        self, project: Project, base: str | None, tip: str, config: Config, commits: list[Commit] | None = None
    ) -> None:
        """Reads the range's overrides and signers. A caller that has listed its commits passes them."""
        self.project = project
        self.base = base
        self.tip = tip
        self.config = config
        self.signers = Signers.at(project, base)
        self.commits = commits or commits_of(project, base, tip)
        records = store.read_many(project, OverrideRecord, [commit.id for commit in self.commits])
        self.overrides = [self._read_override(record) for record in records]
        self.waived = {commit for override in self.overrides if override.signer for commit in override.commits}
        self.judged = [commit for commit in self.commits if commit.id not in self.waived]

    def narrow_to(self, judged: list[Commit]) -> Span:
        """Returns the same range with only these of its commits under judgement."""
        narrowed = copy.copy(self)
        narrowed.judged = judged
        return narrowed

    @cached_property
    def landings(self) -> list[LandingRecord]:
        return store.read_many(self.project, LandingRecord, [commit.id for commit in self.commits])

    def _read_override(self, record: OverrideRecord) -> Override:
        landed: list[str] = []
        if record.gate == _FINISH:
            landed = [record.subject]
            if record.base and self.project.repo.resolve(f"{record.base}^{{commit}}"):
                hidden = [record.base, self.base] if self.base else [record.base]
                landed = history.commit_ids(self.project.repo, [record.subject], hidden)
        return Override(
            commit=record.subject,
            gate=record.gate,
            actor=record.actor,
            reason=record.reason,
            signer=self.signers.signer_of(record),
            commits=tuple(landed),
        )


def error_for(findings: Sequence[Finding]) -> GitextError:
    """Makes one error of all the findings. A violation outranks missing evidence, as waiting would not cure it."""
    violations = [finding for finding in findings if not finding.missing]
    missing = [finding for finding in findings if finding.missing]
    parts = [f"has {counted(len(violations), 'violation')}"] if violations else []
    parts += [f"lacks {counted(len(missing), 'piece')} of evidence"] if missing else []
    ordered = [*violations, *missing]
    details = [f"{finding.commit[:12]} {finding.message}" for finding in ordered[:_MAX_LINES]]
    details += [f"and {len(ordered) - _MAX_LINES} more"] if len(ordered) > _MAX_LINES else []
    return (Refusal if violations else NoAnswer)(
        ordered[0].code,
        f"The range {' and '.join(parts)}.",
        details="\n".join(details).split("\n"),
        fields={"findings": as_data(ordered)},
        remediation=ordered[0].remediation,
        retryable=not violations,
    )
