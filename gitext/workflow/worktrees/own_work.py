"""Works out which of a branch's commits are its own and have not landed yet."""

from __future__ import annotations

from gitext import files, parallel
from gitext.git import cherry_pick, diffs, equivalent_commits, history, refs
from gitext.git.history import Commit
from gitext.project import registry, state_files
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord
from gitext.project.records.model import NOTES_PREFIX
from gitext.project.registry import Label
from gitext.value import Value

UNLANDED = "unlanded"


class Undone(Value):
    """A landing that `undo` took back."""

    branch: str
    commit: str
    original_tip: str
    time: float


class OwnWork(Value):
    commits: tuple[Commit, ...]
    """Its own commits, parents first, merges included."""
    unmerged: frozenset[str]
    """Every commit of the branch that the default branch lacks, its own or not."""
    inherited: tuple[str, ...] = ()
    """Commits that it got from the default branch or from a landing, which have since been taken off again."""
    landed_as: str | None = None
    """The commit that a landing made of the branch's very tip."""
    has_lookalikes: bool = False
    """Whether a plain `git rebase` would drop one of its own commits, for an equal patch that is no twin in force."""


def own_work(
    project: Project,
    branch: str,
    tip: str,
    default_tip: str,
    label: Label | None,
    merges: tuple[LandingRecord, ...] = (),
) -> OwnWork:
    """`merges` are landings that the forge has told of, which a dry run does not put on record."""
    repo = project.repo
    finding_withdrawn = parallel.start(lambda: _withdrawn(project, default_tip))
    commits = history.commits(repo, [tip], [default_tip])
    unmerged = frozenset(commit.id for commit in commits)
    withdrawn = finding_withdrawn()
    if not commits:
        return OwnWork(commits=(), unmerged=unmerged)
    landings: dict[str, str] = {}
    landed: set[str] = set()
    has_lookalikes = False
    if not any(default_tip in commit.parents for commit in commits) or any(commit.is_merge for commit in commits):
        fork = history.divergence(repo, default_tip, tip)
        since = store.read_many(project, LandingRecord, fork.commits - unmerged)
        since += [record for record in merges if record.subject in fork.commits - unmerged]
        since = _credible(
            project, [record for record in since if repo.find(record.original_tip)], unmerged, default_tip
        )
        landings = {record.original_tip: record.subject for record in since if not record.left_out}
        landed = _reached(project, list(landings), default_tip)
        for record in since:
            if record.left_out:
                landed |= _reached(project, [record.original_tip], default_tip).difference(record.left_out)
        # All empty commits have the same patch.
        equal = set(fork.equal_in_second) - landed
        leads = [commit.id for commit in commits if commit.id in equal and not cherry_pick.is_empty(repo, commit)]
        landed |= equivalent_commits.already_applied(repo, fork, leads, default_tip)
        has_lookalikes = not landed.issuperset(leads)
    inherited = (unmerged - landed) & withdrawn.commits
    if inherited:
        inherited &= _unclaimed(project, withdrawn, branch, default_tip, label)
    return OwnWork(
        commits=tuple(commit for commit in commits if commit.id not in landed and commit.id not in inherited),
        unmerged=unmerged,
        inherited=tuple(commit.id for commit in commits if commit.id in inherited),
        landed_as=landings.get(tip),
        has_lookalikes=has_lookalikes,
    )


def _credible(
    project: Project, records: list[LandingRecord], unmerged: frozenset[str], default_tip: str
) -> list[LandingRecord]:
    """The records that speak of the branch's commits, less those that git contradicts. Anyone can push a record."""
    if not records:
        return []
    related = set(unmerged)
    for commit in history.commits(project.repo, [record.original_tip for record in records], [default_tip]):
        if related.intersection(commit.parents):
            related.add(commit.id)
    return [record for record in records if record.original_tip in related and not _lacks_work(project, record)]


def _lacks_work(project: Project, record: LandingRecord) -> bool:
    """Whether the landed commit plainly lacks a change of the branch. A conflict proves nothing either way."""
    repo = project.repo
    merged = cherry_pick.merge_commits(repo, record.subject, record.original_tip)
    lacking = set(history.changed_paths(repo, record.subject, merged.tree)).difference(merged.conflicts)
    if lacking and record.left_out:
        lacking -= {change.path for change in diffs.in_commits(repo, filter(repo.find, record.left_out))}
    return bool(lacking)


def has_landed(
    project: Project, branch: str, tip: str, label: Label | None, merges: tuple[LandingRecord, ...] = ()
) -> bool:
    """Whether all of the branch's work is on the default branch, here or upstream, by whatever means it got there."""
    places = list(dict.fromkeys(filter(None, (project.default_tip(), project.upstream_tip()))))
    return tip in places or any(parallel.each(lambda place: _is_on(project, branch, tip, place, label, merges), places))


def _is_on(
    project: Project, branch: str, tip: str, default_tip: str, label: Label | None, merges: tuple[LandingRecord, ...]
) -> bool:

    # Only a "no" is remembered, as acting on an outdated one deletes nothing.
    landings = project.repo.resolve(NOTES_PREFIX + LandingRecord.NOTES)
    question = f"{tip} {default_tip} {landings} {[(it.subject, it.original_tip) for it in merges]}".encode()
    if project.cache.get(UNLANDED, question):
        return False
    work = own_work(project, branch, tip, default_tip, label, merges)
    if work.inherited:
        return False
    if not work.commits or _adds_nothing(project, work, tip, default_tip):
        return True
    project.cache.put(UNLANDED, question, True)
    return False


def _adds_nothing(project: Project, work: OwnWork, tip: str, default_tip: str) -> bool:
    # A driver such as `merge=ours` adds nothing by throwing the branch's edits away.
    merged = cherry_pick.merge_commits(project.repo, default_tip, tip, drivers=False)
    if not merged.conflicts and merged.tree == project.repo.tree_of(default_tip):
        return True
    # A lone commit's twin has been looked for already.
    is_lone = len(work.unmerged) == 1 and not work.commits[0].is_merge
    return not is_lone and was_squashed(project, tip, default_tip)


def was_squashed(project: Project, tip: str, default_tip: str) -> bool:
    """Whether one commit on the default branch has the whole branch's patch. A revert ends that; later edits do not."""
    base = history.merge_base(project.repo, default_tip, tip)
    if base is None or base == default_tip:
        return False
    whole = cherry_pick.throwaway_commit(project.repo, project.repo.tree_of(tip), base)
    fork = history.divergence(project.repo, default_tip, whole)
    return bool(equivalent_commits.already_applied(project.repo, fork, [whole], default_tip))


def remember_undone(project: Project, undone: Undone) -> None:
    state_files.save(undone_path(project, undone.commit), undone)


def undone_path(project: Project, commit: str) -> str:
    return project.state("undone", commit)


class _Withdrawn(Value):
    """What was on the default branch, or in an undone landing, and is on it no more."""

    commits: set[str]
    undone: list[Undone]
    undone_tips: list[str]


def _withdrawn(project: Project, default_tip: str) -> _Withdrawn:
    notes = (state_files.load(undone_path(project, name), Undone) for name in files.names_in(project.state("undone")))
    undone = [note for note in notes if note]
    noted = project.repo.find_each(commit for note in undone for commit in (note.commit, note.original_tip))
    tips = [commit.id for commit in noted if commit]
    former = [*history.former_values(project.repo, project.default_ref), *tips]
    # Each branch of a batch asks the same question, and the answer is nearly always none.
    question = " ".join([default_tip, *former]).encode()
    is_none = project.cache.get("withdrawn", b"none for") == question
    commits = set() if is_none else _reached(project, former, default_tip)
    if not (commits or is_none):
        project.cache.put("withdrawn", b"none for", question)
    return _Withdrawn(commits=commits, undone=undone, undone_tips=tips)


def _unclaimed(project: Project, found: _Withdrawn, branch: str, default_tip: str, label: Label | None) -> set[str]:
    """The withdrawn commits that this branch has no claim to."""
    withdrawn, undone, tips = set(found.commits), found.undone, found.undone_tips
    claimed = [note.original_tip for note in undone if note.branch == branch and note.original_tip in withdrawn]
    withdrawn -= _reached(project, claimed, default_tip)
    # A branch that was stacked on this one may have landed its commits, and been undone.
    if tips and (written := withdrawn & written_for(project, branch, label)):
        withdrawn -= written & _reached(project, tips, default_tip)
    if label and label.default_tip and project.repo.find(label.base) and project.repo.find(label.default_tip):
        on_purpose = _reached(project, [label.base], label.default_tip)
        # What it was stacked on is still another branch's, if that landed and was undone only afterwards.
        later = [note.original_tip for note in undone if note.time > label.created and note.original_tip in withdrawn]
        withdrawn -= on_purpose - _reached(project, later, default_tip)
    return withdrawn


def written_for(project: Project, branch: str, label: Label | None) -> set[str]:
    """The commits that were written on the branch or in its worktree, as far as the reflogs go."""
    worktree = registry.find(project, label.name) if label else None
    # Only HEAD's reflog has each commit of a rebase.
    logs = [refs.HEADS + branch, *([worktree.checkout.head] if worktree else [])]
    return {commit for log in logs for commit in history.made_on(project.repo, log)}


def _reached(project: Project, tips: list[str], hidden: str) -> set[str]:
    beyond = [tip for tip in dict.fromkeys(tips) if tip != hidden]
    return set(history.commit_ids(project.repo, beyond, [hidden])) if beyond else set()
