"""Works out which of a branch's commits are its own and have not landed yet.

Ancestry alone cannot say, because a landing copies commits and `undo` takes them off again. Take this history:

      A'--B'               main
     /
    o---X---A---B---C      wt/feature

The branch started at X while that was on `main`, and X's landing has since been undone. A landed as A' in an earlier
`finish` that kept the worktree. A teammate cherry-picked B as B'. `find_own_work` goes in four steps:

1. Ancestry: `main` lacks X, A, B and C. These are `unmerged`.
2. Records: the landing record on A' says that the branch landed up to A, with X left out. Anyone can push a record,
   so git is asked too: merging A into A' would change only X's files. A has landed, which leaves X, B and C.
3. Patches: B' has the patch of B, and has not been reverted. B has landed, which leaves X and C.
4. Withdrawals: the reflog of `main`, or the note that `undo` wrote, shows that X was taken off. This branch neither
   wrote X nor chose to start from it afterwards, so X is `inherited`. Landing it would quietly undo the undo.

The branch's own work is C.
"""

from __future__ import annotations

import time
from concurrent.futures import ThreadPoolExecutor

from gitext import files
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


class UndoneLanding(Value):
    """A landing that `undo` took back."""

    branch: str
    commit: str
    original_tip: str
    time: float
    base: str | None = None
    left_out: tuple[str, ...] = ()
    """What `base` reaches, and these commits, were never the branch's own."""
    former_tip: str | None = None
    """Where the default branch was. The landings from `commit` up to there were replayed."""


class OwnWork(Value):
    """The commits that a branch has and the default branch lacks, sorted by whose they are."""

    commits: tuple[Commit, ...]
    """Its own commits, parents first, merges included."""
    unmerged: frozenset[str]
    """Every commit of the branch that the default branch lacks, its own or not."""
    inherited: tuple[str, ...] = ()
    """Commits that it got from the default branch or from a landing, which have since been taken off again."""
    landed_as: str | None = None
    """The commit that a landing made of the branch's very tip."""
    has_lookalikes: bool = False
    """Whether a plain `git rebase` would drop one of its own commits, for an equal patch that does not count."""
    superseded: tuple[str, ...] = ()
    """Commits of the branch that it was stacked on, which has since landed in another form."""

    @property
    def left_out(self) -> tuple[str, ...]:
        """The commits that a landing neither moves nor finds on the default branch."""
        return (*self.inherited, *self.superseded)

    @property
    def others(self) -> list[str]:
        """The commits that the default branch lacks and that are not the branch's own."""
        return sorted(self.unmerged.difference(commit.id for commit in self.commits))


class _Withdrawn(Value):
    """The commits that were on the default branch, or in an undone landing, and are on it no more."""

    commits: set[str]
    undone: list[UndoneLanding]
    undone_tips: list[str]


def find_own_work(
    project: Project,
    branch: str,
    tip: str,
    default_tip: str,
    label: Label | None,
    merges: tuple[LandingRecord, ...] = (),
) -> OwnWork:
    """Sorts the branch's commits into its own, landed and inherited ones, as the module's example shows.

    `merges` are landings that the forge has reported, which a dry run does not put on record.
    """
    repo = project.repo
    with ThreadPoolExecutor(1) as pool:
        finding_withdrawn = pool.submit(_find_withdrawn, project, default_tip)
        commits = history.commits(repo, [tip], [default_tip])
    unmerged = frozenset(commit.id for commit in commits)
    withdrawn = finding_withdrawn.result()
    if not commits:
        return OwnWork(commits=(), unmerged=unmerged)
    landings: dict[str, str] = {}
    landed: set[str] = set()
    passed_over: set[str] = set()
    has_lookalikes = False
    # A straight line on top of the default branch's tip has no copy there, so records and patches need no look.
    if not any(default_tip in commit.parents for commit in commits) or any(commit.is_merge for commit in commits):
        fork = history.divergence(repo, default_tip, tip)
        since = store.read_many(project, LandingRecord, fork.commits - unmerged)
        since += [record for record in merges if record.subject in fork.commits - unmerged]
        since = _keep_credible(
            project, [record for record in since if repo.find(record.original_tip)], unmerged, default_tip
        )
        landings = {record.original_tip: record.subject for record in since if not record.left_out}
        landed = _list_reachable(project, list(landings), default_tip)
        for record in since:
            if record.left_out:
                landed |= _list_reachable(project, [record.original_tip], default_tip).difference(record.left_out)
                passed_over.update(record.left_out if record.original_tip in unmerged else ())
        # All empty commits have the same patch.
        equal = set(fork.equal_in_second) - landed
        lookalikes = [commit.id for commit in commits if commit.id in equal and not cherry_pick.is_empty(repo, commit)]
        landed |= equivalent_commits.already_applied(repo, fork, lookalikes, default_tip)
        has_lookalikes = not landed.issuperset(lookalikes)
    inherited = (unmerged - landed) & withdrawn.commits
    if inherited:
        inherited &= _find_unclaimed(project, withdrawn, branch, default_tip, label)
    # What a landing of this very work left out stays out.
    superseded = passed_over - landed - withdrawn.commits
    not_own = landed | inherited | superseded
    return OwnWork(
        commits=tuple(commit for commit in commits if commit.id not in not_own),
        superseded=tuple(commit.id for commit in commits if commit.id in superseded),
        unmerged=unmerged,
        inherited=tuple(commit.id for commit in commits if commit.id in inherited),
        landed_as=landings.get(tip),
        has_lookalikes=has_lookalikes,
    )


def _keep_credible(
    project: Project, records: list[LandingRecord], unmerged: frozenset[str], default_tip: str
) -> list[LandingRecord]:
    """Keeps the records that speak of the branch's commits and that git does not contradict. Anyone can push one."""
    if not records:
        return []
    related = set(unmerged)
    for commit in history.commits(project.repo, [record.original_tip for record in records], [default_tip]):
        if related.intersection(commit.parents):
            related.add(commit.id)
    return [record for record in records if record.original_tip in related and not _lacks_work(project, record)]


def _lacks_work(project: Project, record: LandingRecord) -> bool:
    """Says whether the landed commit plainly lacks a change of the branch. A conflict proves nothing either way."""
    repo = project.repo
    merged = cherry_pick.merge_commits(repo, record.subject, record.original_tip)
    lacking = set(history.changed_paths(repo, record.subject, merged.tree)).difference(merged.conflicts)
    if lacking and record.left_out:
        lacking -= {change.path for change in diffs.in_commits(repo, filter(repo.find, record.left_out))}
    if (
        lacking
        and record.resolved
        and record.base
        and repo.find(record.base)
        and history.is_ancestor(repo, record.base, record.subject)
    ):
        # A rule may have put the branch's lines elsewhere, and a command may have written others.
        conflicts = cherry_pick.merge_commits(repo, record.base, record.original_tip).conflicts
        lacking -= {file.path for file in record.resolved}.intersection(conflicts)
    return bool(lacking)


def has_landed(
    project: Project, branch: str, tip: str, label: Label | None, merges: tuple[LandingRecord, ...] = ()
) -> bool:
    """Says whether all of the branch's work is on the default branch, here or upstream, however it got there."""
    places = list(dict.fromkeys(filter(None, (project.default_tip(), project.upstream_tip()))))
    if tip in places:
        return True
    with ThreadPoolExecutor() as pool:
        verdicts = list(pool.map(lambda place: _has_landed_on(project, branch, tip, place, label, merges), places))
    return any(verdicts)


def _has_landed_on(
    project: Project, branch: str, tip: str, default_tip: str, label: Label | None, merges: tuple[LandingRecord, ...]
) -> bool:
    """Says whether all of the branch's work is in `default_tip`."""
    # Only a "no" is remembered, as acting on an outdated one deletes nothing.
    landings = project.repo.resolve(NOTES_PREFIX + LandingRecord.NOTES)
    question = f"{tip} {default_tip} {landings} {[(merge.subject, merge.original_tip) for merge in merges]}".encode()
    if project.cache.get(UNLANDED, question):
        return False
    work = find_own_work(project, branch, tip, default_tip, label, merges)
    if work.inherited:
        return False
    if not work.commits or _adds_nothing(project, work, tip, default_tip):
        return True
    project.cache.put(UNLANDED, question, True)
    return False


def _adds_nothing(project: Project, work: OwnWork, tip: str, default_tip: str) -> bool:
    """Says whether merging the branch would change nothing, or it has been squashed into one commit there."""
    # A driver such as `merge=ours` adds nothing by throwing the branch's edits away.
    merged = cherry_pick.merge_commits(project.repo, default_tip, tip, drivers=False)
    if not merged.conflicts and merged.tree == project.repo.tree_of(default_tip):
        return True
    # A copy of a lone commit has been looked for already.
    is_lone = len(work.unmerged) == 1 and not work.commits[0].is_merge
    return not is_lone and was_squashed(project, tip, default_tip)


def was_squashed(project: Project, tip: str, default_tip: str) -> bool:
    """Says whether one commit on the default branch has the whole branch's patch.

    A revert of that commit ends this; later edits do not.
    """
    base = history.merge_base(project.repo, default_tip, tip)
    if base is None or base == default_tip:
        return False
    whole = cherry_pick.throwaway_commit(project.repo, project.repo.tree_of(tip), base)
    fork = history.divergence(project.repo, default_tip, whole)
    return bool(equivalent_commits.already_applied(project.repo, fork, [whole], default_tip))


def describe_undone(landing: LandingRecord) -> UndoneLanding:
    return UndoneLanding(
        branch=landing.branch,
        commit=landing.subject,
        original_tip=landing.original_tip,
        time=time.time(),
        base=landing.base,
        left_out=landing.left_out,
    )


def remember_undone(project: Project, undone: UndoneLanding) -> None:
    state_files.save(undone_path(project, undone.commit), undone)


def undone_path(project: Project, commit: str) -> str:
    return project.target_state("undone", commit)


def _find_withdrawn(project: Project, default_tip: str) -> _Withdrawn:
    """Finds what has left the default branch, from its reflog and from the notes of `undo`."""
    notes = (
        state_files.load(undone_path(project, name), UndoneLanding)
        for name in files.names_in(project.target_state("undone"))
    )
    undone = [note for note in notes if note]
    noted = project.repo.find_each(commit for note in undone for commit in (note.commit, note.original_tip))
    tips = [commit.id for commit in noted if commit]
    replayed = project.repo.find_each(note.former_tip for note in undone if note.former_tip)
    former = [*history.former_values(project.repo, project.default_ref), *tips]
    former += [commit.id for commit in replayed if commit]
    # Each branch of a batch asks the same question, and the answer is nearly always none.
    question = " ".join([default_tip, *former]).encode()
    is_none = project.cache.get("withdrawn", b"none for") == question
    commits = set() if is_none else _list_reachable(project, former, default_tip)
    if not (commits or is_none):
        project.cache.put("withdrawn", b"none for", question)
    return _Withdrawn(commits=commits, undone=undone, undone_tips=tips)


def _find_unclaimed(
    project: Project, found: _Withdrawn, branch: str, default_tip: str, label: Label | None
) -> set[str]:
    """Finds the withdrawn commits that this branch has no claim to.

    It has a claim to its own undone landing, to the commits of an undone landing that it wrote, and to those that it
    was started from on purpose.
    """
    withdrawn, undone, tips = set(found.commits), found.undone, found.undone_tips
    for note in (note for note in undone if note.branch == branch):
        # A kept worktree was moved onto the commits that it landed as.
        was_kept = label and label.kept and label.created < note.time
        ends = [end for end in (note.original_tip, note.commit if was_kept else None) if end and end in found.commits]
        below = (
            _list_reachable(project, [note.base], default_tip) if note.base and note.base in found.commits else set()
        )
        withdrawn -= _list_reachable(project, ends, default_tip).difference(below, note.left_out)
    # A branch that was stacked on this one may have landed its commits, and been undone.
    if tips and (written := withdrawn & find_written_commits(project, branch, label)):
        withdrawn -= written & _list_reachable(project, tips, default_tip)
    if label and label.default_tip and project.repo.find(label.base) and project.repo.find(label.default_tip):
        on_purpose = _list_reachable(project, [label.base], label.default_tip)
        # What it was stacked on is still another branch's, if that landed and was undone only afterwards.
        later = [note.original_tip for note in undone if note.time > label.created and note.original_tip in withdrawn]
        withdrawn -= on_purpose - _list_reachable(project, later, default_tip)
    return withdrawn


def find_returned_worktree(project: Project, commit: str, default_tip: str) -> registry.Worktree | None:
    """Finds the worktree that `undo` gave this withdrawn commit back to, if it is still there and still holds it."""
    withdrawn = _find_withdrawn(project, default_tip)
    for note in withdrawn.undone:
        worktree = registry.find_by_branch(project, note.branch)
        tip = project.repo.resolve(refs.HEADS + note.branch)
        if worktree and tip and history.is_ancestor(project.repo, commit, tip):
            unclaimed = _find_unclaimed(project, withdrawn, note.branch, default_tip, worktree.label)
            if commit not in unclaimed:
                return worktree
    return None


def find_written_commits(project: Project, branch: str, label: Label | None) -> set[str]:
    """Finds the commits that were written on the branch or in its worktree, as far back as the reflogs go."""
    worktree = registry.find(project, label.name) if label else None
    # Only HEAD's reflog has each commit of a rebase.
    logs = [refs.HEADS + branch, *([worktree.checkout.head] if worktree else [])]
    return {commit for log in logs for commit in history.made_on(project.repo, log)}


def _list_reachable(project: Project, tips: list[str], hidden: str) -> set[str]:
    """Lists the commits that the tips reach and `hidden` does not."""
    beyond = [tip for tip in dict.fromkeys(tips) if tip != hidden]
    return set(history.commit_ids(project.repo, beyond, [hidden])) if beyond else set()
