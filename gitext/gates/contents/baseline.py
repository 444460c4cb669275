"""Refuses a range that raises or deletes the lint baseline, unless a person accepted that on record."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gitext.checks.ratchet import baseline, comparison
from gitext.errors import Refusal
from gitext.git import history
from gitext.git.history import Commit
from gitext.project.config.model import BASELINE_PATH
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import OverrideRecord
from gitext.project.records.signatures import Signers
from gitext.value import Value

_SHOWN = 20
_ACCEPTING_GATES = ("config", "finish", "push")


class Raise(Value):
    """One way in which `commit` loosens the baseline of `base`."""

    commit: str
    base: str
    change: str


def judge_baseline(project: Project, commits: Sequence[Commit]) -> None:
    """Raises a Refusal if commits that nobody accepted loosen the baseline."""
    if not _find_raises(project, commits):
        return
    accepted = _find_accepted_commits(project, commits)
    if found := _find_raises(project, [commit for commit in commits if commit.id not in accepted]):
        restore = f"git restore --source={found[0].base[:12]} :/{BASELINE_PATH}"
        raise Refusal(
            "BASELINE_RAISED",
            f"The commits loosen {BASELINE_PATH}, whose counts only go down.",
            details=[
                *(loosening.change for loosening in found[:_SHOWN]),
                "After a linter upgrade, a person can accept that with: git repo worktree finish --accept-config",
            ],
            fields={"findings": found[:_SHOWN], "count": len(found)},
            remediation=f"Fix the new findings, then commit the result of: {restore} && git repo check --baseline",
        )


def _find_raises(project: Project, commits: Sequence[Commit]) -> list[Raise]:
    """Holds each end of the range against what it builds on, so a later commit can take a raise back."""
    found = []
    for tip, own, starts in _split_by_tip(commits):
        raised = [
            Raise(commit=tip, base=base, change=change) for base, change in _compare_with_starts(project, starts, tip)
        ]
        if raised and not _each_step_holds(project, own):
            found += raised
    return found


def _compare_with_starts(project: Project, starts: set[str], tip: str) -> Iterator[tuple[str, str]]:
    """Yields each start against which the tip loosens the baseline, with a sentence on how."""
    repo = project.repo
    for base in sorted(starts):
        others = starts - {base}
        changes = _find_loosenings(project, base, tip)
        # After a merge from the default branch, the older fork point no longer says what is allowed.
        if not changes or any(history.is_ancestor(repo, base, other) for other in others):
            continue
        # What a merge brings in from published history was judged when that was published.
        forks = {other: fork for other in others if (fork := history.merge_base(repo, base, other))}
        inherited = {key for other, fork in forks.items() for key in _find_loosenings(project, fork, other)}
        yield from ((base, change) for key, change in changes.items() if key not in inherited)


def _split_by_tip(commits: Sequence[Commit]) -> Iterator[tuple[str, list[Commit], set[str]]]:
    """Yields each tip, the commits of the range that it reaches, and the parents at which they leave the range."""
    by_id = {commit.id: commit for commit in commits}
    for tip in sorted(by_id.keys() - {parent for commit in commits for parent in commit.parents}):
        own, seen = [by_id[tip]], {tip}
        for commit in own:
            own.extend(by_id[parent] for parent in commit.parents if parent in by_id and parent not in seen)
            seen.update(commit.parents)
        yield tip, own, seen - by_id.keys()


def _each_step_holds(project: Project, commits: Sequence[Commit]) -> bool:
    """Says whether no single commit loosens the baseline. Only so can a renamed, then rewritten file be followed."""
    steps = [(parent, commit.id) for commit in commits for parent in commit.parents]
    return not any(_find_loosenings(project, old, new, may_adopt=False) for old, new in steps)


def _find_loosenings(project: Project, base: str, tip: str, *, may_adopt: bool = True) -> dict[object, str]:
    """Describes each loosening from `base` to `tip` in a sentence, under a key that does not depend on `base`."""
    if project.repo.resolve(f"{base}:{BASELINE_PATH}") == project.repo.resolve(f"{tip}:{BASELINE_PATH}"):
        return {}

    try:
        old = baseline.at(project, base)
    except baseline.Damaged:
        old = None
    try:
        new = baseline.at(project, tip)
    except baseline.Damaged as damage:
        return {"damaged": damage.message}
    if old is None and may_adopt:
        return {}
    if new is None:
        # The next branch could start a new one at any height.
        return (
            {"deleted": "The baseline is deleted, but checks still use it."} if _ratcheted_checks(project, tip) else {}
        )
    old = old or {}
    adopted = _ratcheted_checks(project, tip) - _ratcheted_checks(project, base) - old.keys() if may_adopt else set()
    return {
        (name, excess.path, excess.rule, excess.count): f"{name}: {excess}"
        for name in sorted(new.keys() - adopted)
        for excess in comparison.find_raises(project.repo, old.get(name, {}), new[name], base, tip)
    }


def _ratcheted_checks(project: Project, commit: str) -> set[str]:
    """Names the checks that use the baseline at the commit."""
    config = project.valid_config_at(commit)
    return {name for name, check in config.checks.items() if check.format} if config else set()


def _find_accepted_commits(project: Project, commits: Sequence[Commit]) -> set[str]:
    """Finds the commits that a person let through. Where there is a list of signers, one must have signed."""

    repo = project.repo
    # The range may have forked before the list was made, or be on the default branch already and have changed it.
    places = [*commits[0].parents[:1], project.default_or_upstream_tip()]
    lists = [signers for place in places if (signers := Signers.at(project, place))]
    accepted = set()
    for record in store.read_many(project, OverrideRecord, [commit.id for commit in commits]):
        if record.gate in _ACCEPTING_GATES and all(signers.signer_of(record) for signers in lists):
            base = record.base and repo.resolve(f"{record.base}^{{commit}}")
            accepted.update(history.commit_ids(repo, [record.subject], [base]) if base else [record.subject])
    return accepted
