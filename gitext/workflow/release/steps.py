"""Takes a release as far as it can go. Git alone says how far it has got, so a rerun carries on from anywhere."""

from __future__ import annotations

import os
import re

from gitext import files
from gitext.errors import GitextError, Refusal
from gitext.forge.ci import recorded_status
from gitext.forge.ci.wait import has_ci, wait_for_ci
from gitext.gates.push.outgoing import judge_updates
from gitext.git import remotes, tags
from gitext.git.refs import TAGS, RefUpdate
from gitext.project import registry
from gitext.project.project import Project
from gitext.text import counted, shell_word
from gitext.workflow import versions
from gitext.workflow.finish import finish_branch
from gitext.workflow.landing import catch_up, remote_branches
from gitext.workflow.push import push_branch
from gitext.workflow.release.next_release import ReleaseCommit, ReleaseDraft, ReleaseHistory
from gitext.workflow.release.preview import Release, describe_draft, read_history
from gitext.workflow.versions import Version
from gitext.workflow.worktrees.add import add_worktree
from gitext.workflow.worktrees.remove import remove_worktree

_WORKTREE = re.compile(rf"release-({versions.PATTERN})-[0-9a-f]{{7}}")
_ALL_HISTORY = 1 << 30


def release(project: Project, wanted: Version | None, *, timeout: float | None) -> Release:
    """Lands the release commit, pushes it, waits for CI and tags it, skipping what an earlier run has done."""
    run = _ReleaseRun(project.from_home(), timeout)
    with project.lock("release").for_long():
        return run.release(wanted)


class _ReleaseRun:
    def __init__(self, project: Project, timeout: float | None) -> None:
        self.project, self.repo, self.timeout = project, project.repo, timeout
        self.upstream = remotes.upstream(project.repo, project.default_branch)

    def release(self, wanted: Version | None) -> Release:
        published = self._take_in_tags()
        if proposed := self._land_waiting_commit(wanted):
            return proposed
        if self.upstream and (there := remotes.fetch(self.repo, self.upstream)):
            catch_up.catch_up(self.project, there)
        past = read_history(self.project)
        if self._is_unpushed(past, published):
            self._share_records()
            return self._push_tag(past, past.last)
        self._require_same_tags(past, published)
        if past.untagged is None or self._is_superseded(past, past.untagged, wanted):
            draft = past.draft_release(wanted)
            if draft is None:
                self._share_records()
                return Release(state="nothing", tag=past.last_tag)
            if not draft.files:
                return self._publish(wanted, ReleaseCommit(version=draft.version, commit=past.tip))
            self._commit(past, draft)
            if proposed := self._land_waiting_commit(wanted):
                return describe_draft("proposed", past, draft).replace(pull_request=proposed.pull_request)
        return self._publish(wanted, None)

    def _take_in_tags(self) -> dict[str, str]:
        """Fetches the remote's tags, with all the history that a shallow clone lacks."""
        if self.upstream is None:
            return {}
        remotes.deepen(self.repo, self.upstream.remote, _ALL_HISTORY)
        return tags.fetch(self.repo, self.upstream.remote)

    def _is_unpushed(self, past: ReleaseHistory, published: dict[str, str]) -> bool:
        """Says whether the last run was stopped between making its tag and pushing it."""
        if self.upstream is None or past.last_tag is None or past.last_tag in published:
            return False
        tag = self.repo.find(TAGS + past.last_tag, content=True)
        return bool(tag and tag.kind == "tag" and f"\n\nRelease {past.last}\n".encode() in tag.content)

    def _require_same_tags(self, past: ReleaseHistory, published: dict[str, str]) -> None:
        """Refuses if this clone and the remote disagree about the last release."""
        if self.upstream is None:
            return
        remote = self.upstream.remote
        for name in (tag.name for tag in past.tags.own if tag.version >= past.last):
            if name in published and published[name] != self.repo.resolve(f"{TAGS}{name}^{{}}"):
                raise Refusal(
                    "TAG_DIFFERS",
                    f"{name} is another commit here than on {remote}, so the last release is unknown.",
                    remediation=f"git fetch --force {shell_word(remote)} tag {shell_word(name)}",
                )
            if name == past.last_tag and name not in published:
                raise Refusal(
                    "TAG_DIFFERS",
                    f"{remote} does not have {name}, so it is not clear that it was released.",
                    details=[f"If it was not, run: git tag --delete {shell_word(name)}"],
                    remediation=f"git push {shell_word(remote)} tag {shell_word(name)}",
                )

    def _is_superseded(self, past: ReleaseHistory, untagged: ReleaseCommit, wanted: Version | None) -> bool:
        """Says whether a release commit must be made again: its version no longer fits, or a repair may have landed."""
        has_failed = recorded_status.status(self.project, untagged.commit).state == "failure"
        return not past.fits(untagged, wanted) or (has_failed and past.tip != untagged.commit)

    def _commit(self, past: ReleaseHistory, draft: ReleaseDraft) -> None:
        """Commits the draft's files in a worktree of their own, from which they land like any change."""
        name = f"release-{draft.version}-{past.tip[:7]}"
        path = add_worktree(self.project, name, base=past.tip).path
        for relative, text in draft.files.items():
            files.rewrite(os.path.join(path, relative), text.encode(errors="surrogateescape"))
        tags.commit_files(self.repo.at(path), list(draft.files), past.format_subject(draft.version))

    def _land_waiting_commit(self, wanted: Version | None) -> Release | None:
        """Finishes the worktree of a release commit, if there is one. Only an open pull request is returned."""
        for worktree in registry.list_managed(self.project):
            named = _WORKTREE.fullmatch(worktree.name)
            version = versions.parse(named[1]) if named else None
            if version is None:
                continue
            if self.repo.resolve(worktree.checkout.head) == worktree.label.base:
                remove_worktree(self.project, worktree.name, force=True)
                continue
            taken = read_history(self.project).tags.find_tag(version)
            if taken or wanted not in (None, version):
                reason = f"{taken.name} exists" if taken else f"{wanted} was asked for"
                raise Refusal(
                    "RELEASE_OUTDATED",
                    f"An earlier run left a release commit for {version}, but {reason}.",
                    remediation=f"git repo worktree remove {worktree.name}",
                )
            try:
                pull = finish_branch(self.project, worktree.name).pull_request
            except Refusal as refusal:
                advice = f"To start the release afresh, first run: git repo worktree remove {worktree.name}"
                raise refusal.with_details(advice) from refusal
            if pull and pull.state == "open":
                return Release(state="proposed", version=str(version), pull_request=pull.url)
        return None

    def _publish(self, wanted: Version | None, unchanged: ReleaseCommit | None) -> Release:
        """Tags the release commit, or the commit of `unchanged` where the release had no file to change."""
        project = self.project
        if self.upstream and project.gate_config().workflow != "pull-request":
            push_branch(project, project.default_branch, wait=False, timeout=None, dry_run=False)
            if project.upstream_tip() != project.default_tip():
                # Git counts a push as done even if it could not move the remote-tracking ref.
                remotes.fetch(self.repo, self.upstream)
        # The push may have replayed the release commit onto commits that it knows nothing of.
        past = read_history(project, project.upstream_tip())
        untagged = unchanged.replace(commit=past.tip) if unchanged else past.untagged
        if untagged is None or not past.fits(untagged, wanted):
            raise Refusal(
                "RELEASE_OUTDATED",
                "What landed beside the release commit calls for another version, so nothing was tagged.",
                remediation=f"git repo release --version {wanted}" if wanted else "git repo release",
                retryable=True,
            )
        commit = untagged.commit
        self._await_ci(commit)
        changes = past.list_changes(commit)
        if unlisted := past.find_unlisted_changes(commit):
            project.listener.warn(f"The changelog lacks {counted(len(unlisted), 'late change')}; the tag lists all.")
        message = f"Release {untagged.version}\n\n{versions.format_notes(changes)}\n"
        tags.create(self.repo, past.tags.format_name(untagged.version), commit, message)
        return self._push_tag(past, untagged.version).replace(notes=versions.format_notes(changes))

    def _await_ci(self, commit: str) -> None:
        try:
            if has_ci(self.project):
                branch = self.upstream.name if self.upstream else None
                wait_for_ci(self.project, commit, branch=branch, timeout=self.timeout)
        except GitextError as error:
            raise error.replace(message=f"Nothing was tagged. {error.message}") from error
        finally:
            self._share_records()

    def _share_records(self) -> None:
        """Pushes the records. Every run does, as an earlier one may have left some that git could not store yet."""
        if self.upstream:
            remote_branches.share_records(self.project, self.upstream.remote)

    def _push_tag(self, past: ReleaseHistory, version: Version) -> Release:
        tag = past.tags.format_name(version)
        if self.upstream:
            remote = self.upstream.remote
            # The pre-push hook does this too, but it may be missing or turned off.
            update = RefUpdate(ref=TAGS + tag, old=None, new=self.repo.resolve(TAGS + tag))
            judge_updates(self.project.onto(None), remote, remote, [update])
            tags.push(self.repo, remote, tag)
        commit = self.repo.resolve(f"{TAGS}{tag}^{{commit}}")
        return Release(state="released", version=str(version), tag=tag, commit=commit)
