"""Brings a commit's CI status up to date, from the forge or from the remote's notes."""

from __future__ import annotations

from gitext.ci import recorded, recording
from gitext.ci.polling import Poller
from gitext.ci.recorded import CiStatus
from gitext.errors import GitextError
from gitext.forge.locating import open_forge, require_forge
from gitext.forge.model import Job, for_branch, worst_of_each
from gitext.git import descendants
from gitext.project import Project
from gitext.records.ci import CiRecord
from gitext.records.model import NOTES_PREFIX
from gitext.sharing import syncing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.forge.base import Forge

_MAX_NAME = 300
_FETCH_SECONDS = 120


def ci_forge(project: Project) -> Forge | None:
    """The forge, if CI results come from it."""
    config = project.gate_config()
    if config.forge.ci == "forge":
        return require_forge(project, config)
    return open_forge(project, config) if config.forge.ci == "auto" else None


class Watch:
    def __init__(self, project: Project, poller: Poller, branch: str | None = None) -> None:
        """`branch` is the remote's branch whose runs are awaited, if the caller knows it."""
        self.branch = branch
        self.project = project
        self.poller = poller
        self.forge = ci_forge(project)
        self.successor: CiStatus | None = None
        """The later push that the last look followed."""

    def look(self, commit: str) -> CiStatus:
        own = self.own(commit)
        recording.announce(self.project, own)
        self.successor = None
        if own.state not in recorded.SUPERSEDABLE:
            return own
        from gitext.git import remote_branches

        remote = self.project.remote
        if remote and own.state == "cancelled":
            # The push that cancelled the run may have come from another clone.
            self.poller.shared("branches", lambda: remote_branches.fetch_all(self.project.repo, remote))
        for later in recorded.successors(self.project, commit)[:1]:
            self.successor = self.own(later)
            if self.successor.state == "success":
                return recorded.settled(own, later)
        return recorded.settled(own, recorded.status(self.project, commit).settled_by)

    def own(self, commit: str) -> CiStatus:
        forge = self.forge
        jobs = None
        if forge:
            branch = self.branch or recorded.judged_branch(self.project, commit)
            jobs = self.poller.shared(f"jobs {commit} {branch!r}", lambda: self._read(forge, commit, branch))
        status = recorded.own_status(self.project, commit, jobs)
        reported_elsewhere = not jobs or any(job not in jobs for job in status.jobs)
        # Another system may have reported a failure that this clone has not fetched.
        if (reported_elsewhere or status.state == "success") and self.project.remote:
            self.poller.shared("notes", self._fetch)
            status = recorded.own_status(self.project, commit, jobs)
        return status

    def _read(self, forge: Forge, commit: str, branch: str | None) -> list[Job]:
        listed = forge.jobs(commit)
        ran_elsewhere = branch and any(job.branch not in (None, branch) for job in listed)
        own = for_branch(listed, branch, descendants.tags_at(self.project.repo, commit) if ran_elsewhere else ())
        jobs = worst_of_each([job.replace(name=job.name[:_MAX_NAME]) for job in own])
        recording.note_forge(self.project, commit, jobs)
        return jobs

    def _fetch(self) -> str | None:
        try:
            syncing.fetch(self.project, seconds=_FETCH_SECONDS)
        except GitextError as error:
            if self.forge is None:
                raise
            self.project.listener.warn(f"Only the forge's jobs are up to date. {error.message}")
        return self.project.repo.resolve(NOTES_PREFIX + CiRecord.NOTES)


def current(project: Project, commit: str) -> CiStatus:
    """One look, without waiting."""
    return Watch(project, Poller(project)).look(commit)
