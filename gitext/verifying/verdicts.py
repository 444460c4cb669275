"""Records reviews of the change that a commit makes, and requires them of a range."""

from __future__ import annotations

from gitext.errors import Refusal, UsageError
from gitext.git import history, patches
from gitext.git.history import Commit
from gitext.messages import ranges
from gitext.policy.actors import identity, same_actor
from gitext.project import Project
from gitext.records import store
from gitext.records.kinds import VerdictLink, VerdictRecord
from gitext.records.signing import SIGNERS_PATH, Signers, signed
from gitext.text import excerpt
from gitext.verifying.span import Finding, Span

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

MAX_NOTE_LENGTH = 2000


def give(project: Project, commits: Sequence[Commit], verdict: str, note: str) -> list[VerdictRecord]:
    """Records the actor's verdict on each commit that changes something."""
    if len(note) > MAX_NOTE_LENGTH:
        raise UsageError("USAGE", f"A note may have {MAX_NOTE_LENGTH} characters.", remediation="Use a shorter one.")
    changes = patches.change_ids(project.repo, commits)
    if not changes:
        raise Refusal(
            "NOTHING_TO_REVIEW",
            "No commit there makes a change of its own, so there is nothing to review.",
            remediation=f"Name the commits that you reviewed: git repo verdict {verdict} A..B",
        )
    verdicts = [
        signed(
            project,
            VerdictRecord.new(
                project,
                commit,
                change=change,
                verdict=verdict,
                from_author=_wrote(project, project.actor, commit),
                note=note or None,
            ),
        )
        for commit, change in changes.items()
    ]
    links = [VerdictLink.new(project, change, commit=commit) for commit, change in changes.items()]
    standing = _last_verdicts(project, changes.values())
    if all(it.change in standing and store.repeats(project, it, standing[it.change]) for it in verdicts):
        verdicts = [standing[it.change] for it in verdicts]
    else:
        store.append(project, [*verdicts, *links])
    signers = Signers.at(project, project.default_or_upstream_tip())
    if signers and not signers.signer_of(verdicts[0]):
        project.listener.warn(
            f"This verdict is not signed by a key that {SIGNERS_PATH} lists for {project.actor}, "
            "so it will not count where signed verdicts are required."
        )
    return verdicts


def _last_verdicts(project: Project, changes: Collection[str]) -> dict[str, VerdictRecord]:
    """The actor's latest on each change, on whichever commit it was given."""
    return {it.change: it for it in _verdicts_on(project, changes) if same_actor(it.actor, project.actor)}


def _verdicts_on(project: Project, changes: Collection[str]) -> list[VerdictRecord]:
    reviewed = {link.commit for link in store.read_many(project, VerdictLink, changes, withdrawn_too=True)}
    return store.read_many(project, VerdictRecord, reviewed, withdrawn_too=True)


def reviewed_commits(project: Project, revisions: str) -> list[Commit]:
    """The commits of a range, or the one that is named."""
    try:
        if ".." in revisions:
            return ranges.commits_in(project, revisions)
        return history.commits(project.repo, [ranges.commit_named(project, revisions)], (), "--no-walk")
    except UsageError as error:
        error.remediation = "Name a commit that is here, or a range A..B, as in: git repo verdict approve HEAD"
        raise


def approving_verdicts(span: Span) -> list[Finding]:
    changes = patches.change_ids(span.project.repo, span.judged)
    standing = _standing(span, set(changes.values()))
    findings = (
        _judge(span, commit, list(standing[changes[commit.id]].values()))
        for commit in span.judged
        if commit.id in changes
    )
    return [finding for finding in findings if finding]


def _standing(span: Span, changes: Collection[str]) -> dict[str, dict[str, VerdictRecord]]:
    """For each change, each reviewer's latest verdict. Tombstones are not signed, so they withdraw none."""
    standing: dict[str, dict[str, VerdictRecord]] = {change: {} for change in changes}
    for record in _verdicts_on(span.project, changes):
        if record.change in changes and (not span.config.verify.signed_verdicts or span.signers.signer_of(record)):
            standing[record.change][identity(record.actor)] = record
    return standing


def _judge(span: Span, commit: Commit, verdicts: list[VerdictRecord]) -> Finding | None:
    title = f'"{excerpt(commit.subject, 100)}"'
    if rejection := next((record for record in verdicts if record.verdict == "reject"), None):
        return Finding(
            code="VERDICT_REJECTED",
            commit=commit.id,
            message=f"{rejection.actor} rejected {title}: {excerpt(rejection.note or 'no reason given', 300)}",
            remediation=f"Change the commit, or ask that reviewer to run: git repo verdict approve {commit.id[:12]}",
        )
    wanted = "signed verdict" if span.config.verify.signed_verdicts else "verdict"
    if span.config.verify.verdicts == "non-author":
        wanted += " from someone other than its author"
        verdicts = [
            record for record in verdicts if not (record.from_author or _wrote(span.project, record.actor, commit.id))
        ]
    if verdicts:
        return None
    return Finding(
        code="VERDICT_MISSING",
        commit=commit.id,
        message=f"{title} has no {wanted}.",
        remediation=f"Ask a reviewer to run: git repo verdict approve {commit.id[:12]} && git repo sync",
        missing=True,
    )


def _wrote(project: Project, actor: str, commit: str) -> bool:
    return same_actor(patches.author_of(project.repo, commit), actor)
