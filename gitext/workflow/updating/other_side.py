"""Words an update's conflict, with the commits on its other side and whose they are."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.errors import Refusal
from gitext.git import equivalent_commits, history
from gitext.project import registry
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord
from gitext.text import excerpt, some
from gitext.value import Value, as_data
from gitext.workflow.conflicts.generated import list_generated
from gitext.workflow.updating.progress import Progress
from gitext.workflow.worktrees import stacks, trash

_MOST_COMMITS = 10


class OtherCommit(Value):
    id: str
    subject: str
    owner: str
    """The owner of the worktree that it came from, or else whoever landed it, or else its author."""
    branch: str | None


def build_conflict(
    project: Project, progress: Progress, paths: Sequence[str], folder: str, again: str, *, is_shown: bool
) -> Refusal:
    """Builds the refusal for the next step's conflicts. `again` is the command that goes on with the update."""
    others = _find_other_side(project, progress, paths)
    (commit,) = history.commits(project.repo, [progress.steps[0]], (), "--no-walk")
    settled = tuple(dict.fromkeys([*progress.resolved, *(progress.stop.settled if progress.stop else ())]))
    mine = "it" if progress.is_merge else f'its commit "{excerpt(commit.subject)}"'
    details = [
        f"{other.id[:10]} {excerpt(other.subject)} ({', '.join(filter(None, [other.owner, other.branch]))})"
        for other in others
    ]
    waiting = list_generated(progress.stop.settled) if progress.stop else []
    details += [f"Resolved {file.path} ({file.rule})." for file in settled if file.path not in waiting]
    details += [f"Leave {path}: the update will regenerate it, which git rebase would not." for path in waiting]
    remediation = again
    if is_shown:
        remediation = f"Mend the files in {folder}, then run: {remediation}"
        details.append("For a file without conflict markers, choose with git add or git rm.")
        details.append(f"To go back: {again} --abort")
    state = "has stopped for you" if is_shown else "was not updated"
    return Refusal(
        "CONFLICT",
        f"{progress.branch} {state}: {mine} and {progress.onto_name} both changed {some(paths)}.",
        details=details,
        remediation=remediation,
        fields={
            "branch": progress.branch,
            "files": list(paths),
            "onto": progress.onto_name,
            "commit": None if progress.is_merge else commit.id,
            "remaining": len(progress.steps) - 1,
            "other_side": as_data(others),
            "resolved": as_data(settled),
            "in_progress": is_shown,
            "path": folder,
        },
    )


def _find_other_side(project: Project, progress: Progress, paths: Sequence[str]) -> list[OtherCommit]:
    """Lists the newest commits that the update brings in and that change these files."""
    repo, tips, hidden = project.repo, [progress.onto], [progress.old]
    touching = {
        commit for path in paths[:_MOST_COMMITS] for commit in history.commits_touching(repo, path, tips, hidden)
    }
    brought = history.commits(repo, tips, hidden)
    # A conflict across a rename is in a file of another name.
    shown = [commit for commit in brought if not commit.is_merge and (commit.id in touching or not touching)]
    origins = _find_origins(project, progress, [commit.id for commit in brought], {commit.id for commit in shown})
    found = []
    for commit in reversed(shown[-_MOST_COMMITS:]):
        owner, branch = origins.get(commit.id) or (equivalent_commits.author_of(repo, commit.id), None)
        found.append(OtherCommit(id=commit.id, subject=commit.subject, owner=owner, branch=branch))
    return found


def _find_origins(
    project: Project, progress: Progress, brought: list[str], wanted: set[str]
) -> dict[str, tuple[str, str]]:
    """Returns the owner and the branch of each commit that came by a landing, or is a worktree's below this one."""
    origins: dict[str, tuple[str, str]] = {}
    labels = {(entry.branch, entry.tip): trash.read_label(project, entry) for entry in trash.list_entries(project)}
    records = {record.subject: record for record in store.read_many(project, LandingRecord, brought)}
    record = None
    for commit in reversed(brought):
        # A landing's record is on its last commit, and names the one before its first.
        record = records.get(commit) or (record if record and record.base not in (None, commit) else None)
        if record and commit in wanted:
            label = labels.get((record.branch, record.original_tip))
            origins[commit] = (label.owner if label else record.via or record.actor, record.branch)
    if progress.parent and (parent := stacks.find_worktree(project, progress.parent)):
        for worktree in [*stacks.list_ancestors(parent.label, registry.list_managed(project)), parent]:
            branch = stacks.get_branch(worktree)
            if tip := project.repo.resolve(f"refs/heads/{branch}"):
                for commit in history.commit_ids(project.repo, [tip], [progress.default_tip]):
                    origins.setdefault(commit, (worktree.label.owner, branch))
    return origins
