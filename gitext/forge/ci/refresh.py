"""Brings a commit's CI status up to date, from the forge or from the remote's notes."""

from __future__ import annotations

from gitext.errors import GitextError
from gitext.forge.base import Forge
from gitext.forge.ci import recorded_status, state_records
from gitext.forge.ci.recorded_status import CiStatus
from gitext.forge.ci.shared_poll import Poller
from gitext.forge.model import Job, for_branch, worst_of_each
from gitext.forge.remote_forge import open_forge, require_forge
from gitext.git import remotes, tags
from gitext.project.project import Project
from gitext.project.records.kinds import CiRecord
from gitext.project.records.model import NOTES_PREFIX
from gitext.project.sharing.record_sync import RecordSync

_MAX_NAME = 300
_FETCH_SECONDS = 120


def ci_forge(project: Project) -> Forge | None:
    """Opens the forge, if CI results come from it."""
    config = project.gate_config()
    if config.forge.ci == "forge":
        return require_forge(project, config)
    return open_forge(project, config) if config.forge.ci == "auto" else None


class Watch:
    """Looks at commits' CI, and records what it sees."""

    def __init__(self, project: Project, poller: Poller, branch: str | None = None) -> None:
        """Opens the forge. `branch` is the remote's branch whose runs are awaited, if the caller knows it."""
        self.branch = branch
        self.project = project
        self.poller = poller
        self.forge = ci_forge(project)
        self.successor: CiStatus | None = None
        """The later push that the last look followed."""

    def look(self, commit: str) -> CiStatus:
        """Refreshes a commit's status, and follows a later push if that has taken over."""
        own = self.own(commit)
        state_records.announce(self.project, own)
        self.successor = None
        if own.state not in recorded_status.SUPERSEDABLE:
            return own

        remote = self.project.remote
        if remote and own.state == "cancelled":
            # The push that cancelled the run may have come from another clone.
            self.poller.shared("branches", lambda: remotes.fetch_all(self.project.repo, remote))
        for later in recorded_status.successors(self.project, commit)[:1]:
            self.successor = self.own(later)
            if self.successor.state == "success":
                return recorded_status.settle_by(own, later)
        return recorded_status.settle_by(own, recorded_status.status(self.project, commit).settled_by)

    def own(self, commit: str) -> CiStatus:
        """Refreshes the status of the commit's own jobs."""
        forge = self.forge
        jobs = None
        if forge:
            branch = self.branch or recorded_status.judged_branch(self.project, commit)
            jobs = self.poller.shared(f"jobs {commit} {branch!r}", lambda: self._read_jobs(forge, commit, branch))
        status = recorded_status.own_status(self.project, commit, jobs)
        reported_elsewhere = not jobs or any(job not in jobs for job in status.jobs)
        # Another system may have reported a failure that this clone has not fetched.
        if (reported_elsewhere or status.state == "success") and self.project.remote:
            self.poller.shared("notes", self._fetch_notes)
            status = recorded_status.own_status(self.project, commit, jobs)
        return status

    def _read_jobs(self, forge: Forge, commit: str, branch: str | None) -> list[Job]:
        listed = forge.jobs(commit)
        ran_elsewhere = branch and any(job.branch not in (None, branch) for job in listed)
        own = for_branch(listed, branch, tags.pointing_at(self.project.repo, commit) if ran_elsewhere else ())
        jobs = worst_of_each([job.replace(name=job.name[:_MAX_NAME]) for job in own])
        state_records.note_forge(self.project, commit, jobs)
        return jobs

    def _fetch_notes(self) -> str | None:
        try:
            RecordSync(merge_plan=None).fetch(self.project, seconds=_FETCH_SECONDS)
        except GitextError as error:
            if self.forge is None:
                raise
            self.project.listener.warn(f"Only the forge's jobs are up to date. {error.message}")
        return self.project.repo.resolve(NOTES_PREFIX + CiRecord.NOTES)


def current(project: Project, commit: str) -> CiStatus:
    """Refreshes a commit's status once, without waiting."""
    return Watch(project, Poller(project)).look(commit)
