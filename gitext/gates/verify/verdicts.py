"""Records reviews of the change that a commit makes, and requires them of a range."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from gitext.errors import Refusal, UsageError
from gitext.gates.messages import ranges
from gitext.gates.messages.rules import FIXUP_PREFIXES
from gitext.gates.verify.former_diffs import find_former_changes
from gitext.gates.verify.span import Finding, Span
from gitext.git import equivalent_commits, history
from gitext.git.history import Commit
from gitext.project.actors import identity, same_actor
from gitext.project.project import Project
from gitext.project.records import ranking, store
from gitext.project.records.kinds import VerdictLink, VerdictRecord
from gitext.project.records.model import NOTES_PREFIX
from gitext.project.records.signatures import SIGNERS_PATH, Signers, sign
from gitext.text import excerpt

MAX_NOTE_LENGTH = 2000


def record_verdicts(project: Project, commits: Sequence[Commit], verdict: str, note: str) -> list[VerdictRecord]:
    """Records the actor's verdict on each commit that changes something."""
    if len(note) > MAX_NOTE_LENGTH:
        raise UsageError("USAGE", f"A note may have {MAX_NOTE_LENGTH} characters.", remediation="Use a shorter one.")
    changes = equivalent_commits.change_ids(project.repo, commits)
    if not changes:
        raise Refusal(
            "NOTHING_TO_REVIEW",
            "No commit there makes a change of its own, so there is nothing to review.",
            remediation=f"Name the commits that you reviewed: git repo verdict {verdict} A..B",
        )
    drafts = [
        VerdictRecord.new(
            project,
            commit,
            change=change,
            verdict=verdict,
            from_author=_is_author(project, project.actor, commit),
            note=note or None,
        )
        for commit, change in changes.items()
    ]
    own = [record for record in list_verdicts_on(project, changes.values()) if same_actor(record.actor, project.actor)]
    verdicts = [sign(project, ranking.rank_after(draft, own)) for draft in drafts]
    links = [VerdictLink.new(project, change, commit=commit) for commit, change in changes.items()]
    standing = {record.change: record for record in ranking.pick_standing(own)}
    if all(draft.change in standing and store.repeats(project, draft, standing[draft.change]) for draft in verdicts):
        verdicts = [standing[draft.change] for draft in verdicts]
    else:
        store.append(project, [*verdicts, *links])
    _warn_if_void(project, verdicts)
    return verdicts


def _warn_if_void(project: Project, verdicts: Sequence[VerdictRecord]) -> None:
    """Tells a reviewer whose verdicts will not count, who would otherwise leave a branch waiting unawares."""
    rules = project.gate_config_or_defaults().verify
    signers = Signers.at(project, project.default_or_upstream_tip())
    if (signers or (rules.verdicts != "off" and rules.signed_verdicts)) and not signers.signer_of(verdicts[0]):
        project.listener.warn(
            f"This verdict is not signed by a key that {SIGNERS_PATH} lists for {project.actor}, "
            "so it will not count where signed verdicts are required."
        )
    if rules.verdicts == "non-author" and any(
        record.from_author and record.verdict == "approve" for record in verdicts
    ):
        project.listener.warn(
            f"An approval does not count for a commit that {project.actor} wrote: it needs one from someone else."
        )


def list_verdicts_on(project: Project, changes: Collection[str]) -> list[VerdictRecord]:
    reviewed = {link.commit for link in store.read_many(project, VerdictLink, changes, withdrawn_too=True)}
    return store.read_many(project, VerdictRecord, reviewed, withdrawn_too=True)


def reviewed_commits(project: Project, revisions: str) -> list[Commit]:
    """Lists the commits of a range, or the one that is named."""
    try:
        if ".." in revisions:
            return ranges.commits_in(project, revisions)
        return history.commits(project.repo, [ranges.resolve_commit(project, revisions)], (), "--no-walk")
    except UsageError as error:
        advice = "Name a worktree, a commit that is here, or a range A..B, as in: git repo verdict approve HEAD"
        raise error.replace(remediation=advice) from error


def require_approvals(span: Span) -> list[Finding]:
    """Returns a finding for each commit that is rejected or lacks the approval that the config requires."""
    changes = equivalent_commits.change_ids(span.project.repo, span.judged)
    lineages = _trace_changes(span, span.judged, changes)
    standing = _standing_verdicts(span, lineages, signed_only=span.config.verify.signed_verdicts)
    rejected = find_rejections(span)
    rejected_commits = {finding.commit for finding in rejected}
    missing = (
        _require_approval(span, commit, list(standing[changes[commit.id]].values()))
        for commit in span.judged
        if commit.id in changes and commit.id not in rejected_commits
    )
    return [*rejected, *filter(None, missing)]


def find_approved(span: Span) -> set[str]:
    """Finds the commits that make a change and have the approval that the config requires."""
    lacking = {finding.commit for finding in require_approvals(span)}
    return equivalent_commits.change_ids(span.project.repo, span.judged).keys() - lacking


def hides_self_approval(span: Span, squashed: Commit, originals: Sequence[Commit]) -> bool:
    """Says whether a squashed commit's only approver wrote one of the commits in it, where authors may not approve.

    The squashed commit names just the first commit's author, so `require_approvals` cannot know of the others.
    """
    if span.config.verify.verdicts != "non-author":
        return False
    lineages = {change: list[str]() for change in equivalent_commits.change_ids(span.project.repo, [squashed]).values()}
    standing = _standing_verdicts(span, lineages, signed_only=span.config.verify.signed_verdicts)
    approvers = [actor for tally in standing.values() for actor, record in tally.items() if record.verdict == "approve"]
    written = (commit for commit in originals if not commit.is_merge)
    return len(approvers) == 1 and any(_is_author(span.project, approvers[0], commit.id) for commit in written)


def find_rejections(span: Span) -> list[Finding]:
    """Returns a finding for each rejected change."""
    first: dict[str, Finding] = {}
    for commit, rejection in list_rejections(span):
        first.setdefault(commit.id, _report_rejection(commit, rejection))
    return list(first.values())


def list_rejections(span: Span) -> list[tuple[Commit, VerdictRecord]]:
    """Lists the rejections that stand, each with its commit.

    An unsigned rejection counts unless signed verdicts are required. Only a signed verdict lifts a signed one.
    """
    commits = [*span.judged, *_commits_before_replay(span)]
    ids = equivalent_commits.change_ids(span.project.repo, commits)
    # A commit and its replayed copy often make the same change, and the first of them is named.
    changes = {ids[commit.id]: commit for commit in reversed(commits) if commit.id in ids}
    needs_signature = span.config.verify.verdicts != "off" and span.config.verify.signed_verdicts
    # An original that is here answers for its own rejection.
    lineages = {
        change: [former for former in formers if former not in changes]
        for change, formers in _trace_changes(span, commits, ids).items()
    }
    tallies = [_standing_verdicts(span, lineages, signed_only=signed_only) for signed_only in (True, needs_signature)]
    return [
        (commit, record)
        for change, commit in reversed(changes.items())
        for tally in tallies
        for record in tally[change].values()
        if record.verdict == "reject"
    ]


def _commits_before_replay(span: Span) -> list[Commit]:
    """Lists the commits that were landed as the span's. A replay can change a diff, by new context or a fixup."""
    repo, judged = span.project.repo, {commit.id for commit in span.judged}
    originals: list[Commit] = []
    squashed: set[str] = set()
    for landing in (record for record in span.landings if record.subject in judged):
        if landing.original_tip != landing.subject and repo.resolve(f"{landing.original_tip}^{{commit}}"):
            landed = history.commits(repo, [landing.original_tip], [landing.subject, *filter(None, [span.base])])
            originals += [commit for commit in landed if commit.id not in landing.left_out]
            if landing.squashed:
                squashed.update(commit.id for commit in landed)
    # A stacked branch also holds the originals of an earlier landing, which this span does not answer for.
    subjects = {line for commit in span.judged for line in commit.message.splitlines()} if originals else set()
    return [
        commit
        for commit in originals
        if commit.id in squashed or commit.subject in subjects or commit.subject.startswith(FIXUP_PREFIXES)
    ]


def _trace_changes(span: Span, commits: Sequence[Commit], ids: dict[str, str]) -> dict[str, list[str]]:
    """Maps each commit's change to the ids that it had before its conflicts were resolved, the latest first."""
    lineages: dict[str, list[str]] = {change: [] for change in ids.values()}
    for claims in (landing.former_diffs for landing in span.landings if landing.former_diffs):
        claimed = {claim.change for claim in claims}
        for commit in (commit for commit in commits if ids.get(commit.id) in claimed):
            lineages[ids[commit.id]] += find_former_changes(span.project.repo, commit, claims)
    return lineages


def _standing_verdicts(
    span: Span, lineages: dict[str, list[str]], *, signed_only: bool
) -> dict[str, dict[str, VerdictRecord]]:
    """Finds each reviewer's verdict that counts, for each change. Tombstones are unsigned, so they withdraw none.

    A verdict on a change's former self counts, unless its reviewer has judged a later one.
    """
    changes = {change for latest, formers in lineages.items() for change in (latest, *formers)}
    standing: dict[str, dict[str, VerdictRecord]] = {change: {} for change in changes}
    given = (record for record in list_verdicts_on(span.project, changes) if record.change in changes)
    for record in ranking.pick_standing(
        record for record in given if not signed_only or span.signers.signer_of(record)
    ):
        standing[record.change][identity(record.actor)] = record
    return {
        latest: {actor: record for change in (*reversed(formers), latest) for actor, record in standing[change].items()}
        for latest, formers in lineages.items()
    }


def _report_rejection(commit: Commit, rejection: VerdictRecord) -> Finding:
    return Finding(
        code="VERDICT_REJECTED",
        commit=commit.id,
        message=f"{rejection.actor} rejected {_title(commit)}: {excerpt(rejection.note or 'no reason given', 300)}",
        remediation=f"Change the commit, or ask that reviewer to run: git repo verdict approve {commit.id[:12]}",
    )


def _title(commit: Commit) -> str:
    return f'"{excerpt(commit.subject, 100)}"'


def _require_approval(span: Span, commit: Commit, verdicts: list[VerdictRecord]) -> Finding | None:
    """Returns a finding unless one of the verdicts counts as the commit's approval."""
    wanted = "signed verdict" if span.config.verify.signed_verdicts else "verdict"
    if span.config.verify.verdicts == "non-author":
        wanted += " from someone other than its author"
        verdicts = [
            record
            for record in verdicts
            if not (record.from_author or _is_author(span.project, record.actor, commit.id))
        ]
    if verdicts:
        return None
    return Finding(
        code="VERDICT_MISSING",
        commit=commit.id,
        message=f"{_title(commit)} has no {wanted}.",
        remediation=f"Ask a reviewer to run: git repo verdict approve {commit.id[:12]} && git repo sync",
        missing=True,
    )


def _is_author(project: Project, actor: str, commit: str) -> bool:
    return same_actor(equivalent_commits.author_of(project.repo, commit), actor)


def has_verdicts(project: Project) -> bool:
    return project.repo.resolve(NOTES_PREFIX + VerdictRecord.NOTES) is not None
