"""Defines what a client for any forge can do, and the steps that are the same on all of them."""

from __future__ import annotations

from abc import ABC, abstractmethod

from gitext.forge.api import Api, Rejected
from gitext.forge.model import Activity, Description, Head, Job, PullRequest
from gitext.forge.programs import Unreachable


class Forge(ABC):
    """One project on a forge."""

    api: Api
    path: str
    """The project's name on the forge, such as OWNER/NAME."""
    HEAD_REF: str
    """The ref under which the project keeps a pull request's head, with {} for its number."""
    TEMPLATES: tuple[str, ...]
    """Where the forge looks for the template of a pull request's body, in its order and in lower case."""
    DRAFT_PREFIX = ""
    """What a draft's title begins with, on a forge that has no field for it."""

    def _mark_title(self, title: str, draft: bool) -> str:
        return self.DRAFT_PREFIX + title if draft else title

    def find_pull_request(self, head: Head, tip: str | None = None) -> PullRequest | None:
        """Finds the branch's open pull request, else one that ends at `tip`, else the newest.

        There may be several, as a branch's name can be used again.
        """
        found = self.pull_requests(head)
        return max(found, key=lambda pull: (pull.state == "open", pull.head == tip, pull.number), default=None)

    def create_pull_request(self, head: Head, base: str, title: str, body: str, draft: bool = False) -> PullRequest:
        try:
            return self._create(head, base, title, body, draft)
        except (Rejected, Unreachable):
            # Someone else was quicker, or the request arrived and its answer did not.
            found = self.find_pull_request(head)
            if found and found.state == "open":
                return found
            raise

    @abstractmethod
    def pull_requests(self, head: Head) -> list[PullRequest]:
        """Lists the pull requests from that branch, never from another project's branch of the same name."""

    @abstractmethod
    def pull_request(self, number: int) -> PullRequest: ...

    @abstractmethod
    def pull_requests_into(self, base: str) -> list[PullRequest]:
        """Lists the open pull requests that target the branch."""

    @abstractmethod
    def retarget(self, number: int, base: str) -> PullRequest: ...

    @abstractmethod
    def describe(self, number: int) -> Description: ...

    @abstractmethod
    def reword(self, pull: PullRequest, title: str | None, body: str | None) -> PullRequest:
        """Sets the title and the body, where they are not None. A draft stays one."""

    @abstractmethod
    def jobs(self, commit: str) -> list[Job]:
        """Lists the latest attempt of each job. Names may repeat."""

    @abstractmethod
    def activity(self, number: int) -> list[Activity]: ...

    @abstractmethod
    def set_secret(self, name: str, value: str) -> None:
        """Sets a secret for the project's CI. The value travels on standard input."""

    @abstractmethod
    def _create(self, head: Head, base: str, title: str, body: str, draft: bool) -> PullRequest: ...
