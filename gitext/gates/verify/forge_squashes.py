"""Traces a forge's squash back to its pull request's commits, whose messages and evidence then stand for it.

A message proves nothing, as anyone can write one. It only says where to look: the commit counts as a squash if
merging that request's head into the commit's parent gives exactly the commit's content.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

from gitext.errors import GitextError, UsageError
from gitext.gates.messages.forge_squash import find_request_number
from gitext.gates.verify.evidence import Requirement
from gitext.gates.verify.range_ends import locate
from gitext.gates.verify.span import Finding, Span
from gitext.gates.verify.verdicts import find_rejections
from gitext.git import cherry_pick, history, remotes
from gitext.git.history import Commit
from gitext.project.cache import Index
from gitext.project.project import Project
from gitext.project.records import notes, store
from gitext.project.records.kinds import LandingRecord, VerdictRecord
from gitext.project.records.model import NOTES_PREFIX

# GitHub and Gitea keep a request's head under the first name, and GitLab under the second.
_HEAD_REFS = ("refs/pull/{}/head", "refs/merge-requests/{}/head")


class ForgeSquashes:
    """The squashes in one range. Finding one takes a fetch, so only commits that would otherwise fail are traced."""

    def __init__(self, span: Span) -> None:
        self._span = span
        self._project = span.project
        self._remote = span.project.remote
        self._traced: dict[str, Span | None] = {}

    def trace(self, commit: Commit) -> Span | None:
        """Returns the commits that were squashed into this one, or None if it is not shown to be a squash."""
        if commit.id not in self._traced:
            proofs = (self._prove(commit, head) for head in self._list_heads(commit))
            self._traced[commit.id] = next(filter(None, proofs), None)
        return self._traced[commit.id]

    def apply(self, requirement: Requirement) -> list[Finding]:
        """Applies a requirement. Where a squash lacks its evidence, that of its pull request is asked for instead."""
        span = self._span
        findings = requirement(span)
        if requirement is find_rejections:
            return findings + [finding for finding in self._find_squashed_rejections() if finding not in findings]
        if not any(finding.missing for finding in findings):
            return findings
        requests = {
            commit.id: request
            for commit in span.judged
            if self._may_be_squash(commit)
            and any(finding.missing for finding in requirement(span.narrow_to([commit])))
            and (request := self.trace(commit))
        }
        if not requests:
            return findings
        others = span.narrow_to([commit for commit in span.judged if commit.id not in requests])
        findings = [finding for finding in findings if not finding.missing]
        for part in (others, *requests.values()):
            findings += [finding for finding in requirement(part) if finding not in findings]
        return findings

    def _find_squashed_rejections(self) -> list[Finding]:
        """Finds rejections behind the squashes. Where no verdict is required, nothing is missing to point at them."""
        squashes = [commit for commit in self._span.judged if self._may_be_squash(commit)]
        if not (squashes and _index(self._project, "rejected-commits", VerdictRecord.NOTES, _read_rejected)):
            return []
        requests = filter(None, map(self.trace, squashes))
        return [finding for request in requests for finding in find_rejections(request)]

    def _may_be_squash(self, commit: Commit) -> bool:
        return len(commit.parents) == 1 and bool(self._find_number(commit) or self._proposals.get(commit.tree))

    def _find_number(self, commit: Commit) -> int | None:
        # GitLab names the request only in the merge commit that follows its squash.
        merges = (other for other in self._span.commits if commit.id in other.parents[1:])
        return next(filter(None, (find_request_number(naming.message) for naming in (commit, *merges))), None)

    def _list_heads(self, commit: Commit) -> Iterator[str]:
        """Yields the commits that may have been squashed into this one."""
        if len(commit.parents) != 1:
            return
        if number := self._find_number(commit):
            yield from self._ask_for_heads(number)
        # After a fast-forward GitLab names no request, but the content is that of the head which `finish` proposed.
        yield from self._proposals.get(commit.tree, ())

    def _ask_for_heads(self, number: int) -> list[str]:
        """Asks the remote for a request's head. Without an answer, the commit is judged like any other."""
        if self._remote is None:
            return []
        names = [name.format(number) for name in _HEAD_REFS]
        try:
            listed = remotes.ls_remote(self._project.repo.run, self._remote, *names)
        except GitextError as error:
            self._project.listener.warn(f"No squash could be traced to its pull request. {error.message}")
            self._remote = None
            return []
        return [listed[name] for name in names if name in listed]

    def _prove(self, commit: Commit, head: str) -> Span | None:
        span, repo, (parent,) = self._span, self._project.repo, commit.parents
        try:
            locate(self._project, f"{parent}..{head}")
        except UsageError:
            # The forge no longer has that head.
            return None
        originals = history.commits(repo, [head], [parent])
        if not originals or commit in originals or not history.merge_base(repo, parent, head):
            return None
        # On an old parent, the content would bring back commits that the base has had and may have reverted.
        if span.base and len(history.commit_ids(repo, [head], [parent, span.base])) != len(originals):
            return None
        merge = cherry_pick.merge_commits(repo, parent, head, drivers=False)
        if merge.conflicts or merge.tree != commit.tree:
            return None
        return Span(self._project, span.base, head, span.config, originals)

    @cached_property
    def _proposals(self) -> dict[str, list[str]]:
        """The heads that were proposed, by their trees."""
        if self._span.config.workflow != "pull-request":
            return {}
        heads: dict[str, list[str]] = {}
        for head, tree in _index(self._project, "proposed-trees", LandingRecord.NOTES, _read_proposed_trees).items():
            heads.setdefault(tree, []).append(head)
        return heads


def _read_proposed_trees(project: Project, commits: set[str]) -> dict[str, Any]:
    records = store.read_many(project, LandingRecord, commits)
    return {record.subject: record.checked_tree for record in records if record.proposed}


def _read_rejected(project: Project, commits: set[str]) -> dict[str, Any]:
    records = store.read_many(project, VerdictRecord, commits, withdrawn_too=True)
    return {record.subject: True for record in records if record.verdict == "reject"}


def _index(
    project: Project, name: str, notes_name: str, read_rows: Callable[[Project, set[str]], dict[str, Any]]
) -> dict[str, Any]:
    """Returns a row for each commit of a notes ref that has one. Only notes that have changed are read again."""

    def read(files: Mapping[str, str]) -> dict[str, Any]:
        commits = set(notes.by_subject(project.repo, files))
        return dict.fromkeys(commits) | read_rows(project, commits)

    kept = Index(project.cache, name)
    kept.follow(project.repo, project.repo.resolve(NOTES_PREFIX + notes_name), read)
    kept.save()
    return kept.rows
