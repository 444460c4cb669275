"""Reads from the records how pushed work stands: its pull request, its CI and its verdicts."""

from __future__ import annotations

from gitext.agents.stop_rules import Published
from gitext.forge.ci import recorded_status
from gitext.gates.verify.span import Span
from gitext.gates.verify.verdicts import require_approvals
from gitext.git import history, refs
from gitext.project.project import Project
from gitext.project.records import ranking, store
from gitext.project.records.kinds import CiRecord, PullRequestRecord

_COMMITS_SEARCHED = 50


def find_last_pull_request(project: Project, branch: str, commits: list[str]) -> PullRequestRecord | None:
    """Returns the standing record on the newest of the commits that has one. They are given oldest first."""
    standing = ranking.pick_standing(store.read_many(project, PullRequestRecord, set(commits)))
    records = {record.subject: record for record in standing if record.branch == branch}
    return next((records[commit] for commit in reversed(commits) if commit in records), None)


def was_deleted(project: Project, branch: str) -> bool:
    """Tells whether the branch has gone from the remote, as it does after a merge. A push would bring it back."""
    follows_copy = project.repo.setting(f"branch.{branch}.merge") == refs.HEADS + branch
    upstream = refs.upstream_of(project.repo, branch)
    return follows_copy and upstream is not None and project.repo.resolve(upstream) is None


def describe_proposal(project: Project, pull: PullRequestRecord, default_tip: str) -> Published:
    base = history.merge_base(project.repo, default_tip, pull.subject)
    found = _describe_ci(project, pull.subject, [base, default_tip])
    return found.replace(pull_request=pull.number, unreviewed=_find_unreviewed_range(project, base, pull.subject))


def describe_landing(project: Project, commit: str, before: str | None) -> Published:
    later = recorded_status.successors(project, commit)
    # Once a later push has a result, the default branch's state is no longer this work's.
    if store.read_many(project, CiRecord, later):
        return Published(commit=commit)
    return _describe_ci(project, commit, [before]).replace(unreviewed=_find_unreviewed_range(project, before, commit))


def _describe_ci(project: Project, commit: str, without_it: list[str | None]) -> Published:
    """Says how CI stands on the commit. `without_it` are the commits that show what failed without this work."""
    config = project.gate_config().forge
    status = recorded_status.status(project, commit)
    if config.ci == "off" or status.state in ("success", "cancelled"):
        return Published(commit=commit)
    failed = tuple(status.named("failure"))
    return Published(
        commit=commit,
        failed=failed,
        failed_before=tuple(
            name for base in without_it if base and failed for name in _list_failing_jobs(project, base)
        ),
        pending=tuple(status.named("pending")) if status.jobs else config.required,
        blocked=tuple(status.named("blocked")),
    )


def _list_failing_jobs(project: Project, tip: str) -> list[str]:
    """Lists the jobs whose last result up to this commit is a failure. CI runs on a push's last commit alone."""
    commits = history.commit_ids(project.repo, [tip], (), "--first-parent", f"--max-count={_COMMITS_SEARCHED}")
    records = ranking.pick_standing(record for record in store.read_many(project, CiRecord, commits) if record.status)
    records.sort(key=lambda record: commits.index(record.subject), reverse=True)
    results = {record.name: record.status for record in records}
    return [name for name, result in results.items() if result == "failure"]


def _find_unreviewed_range(project: Project, base: str | None, tip: str) -> str | None:
    config = project.gate_config()
    if config.verify.verdicts == "off" or base is None:
        return None

    findings = require_approvals(Span(project, base, tip, config))
    return f"{base[:12]}..{tip[:12]}" if any(finding.missing for finding in findings) else None
