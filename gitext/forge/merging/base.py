"""Defines what any forge can be asked about the merge of a pull request."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Literal

from gitext.forge.api import Api
from gitext.forge.model import PullRequest
from gitext.value import Value

METHODS = ("merge", "squash", "rebase", "rebase-merge", "fast-forward-only")


class Terms(Value):
    """How the forge would merge a pull request at this moment."""

    methods: tuple[str, ...]
    """The methods that it allows, its default first. It is empty where a queue has a method of its own."""
    has_queue: bool = False
    """Whether merges go through a merge queue or a merge train."""
    waits_for_ci: bool = False
    """Whether its auto-merge would wait for a job. Where none is required, forges merge at once."""
    required_jobs: tuple[str, ...] = ()
    """The patterns for the names of the jobs that it would wait for."""
    is_checking: bool = False
    """Whether it has yet to work out if the request can be merged."""
    obstacle: str | None = None
    """Why its rules forbid the merge for now, if it tells."""


class AutoMerge(Value):
    """Where a pull request stands with the forge's auto-merge, merge queue or merge train."""

    state: Literal["off", "waiting", "queued"]
    reason: str | None = None
    """Why the forge last took it out, if it tells."""


class Merger(ABC):
    """Merges the pull requests of one project. Each call that merges names the head, so that no other is merged."""

    def __init__(self, api: Api) -> None:
        self.api = api

    @abstractmethod
    def read_terms(self, pull: PullRequest) -> Terms: ...

    @abstractmethod
    def merge(self, pull: PullRequest, method: str) -> None: ...

    @abstractmethod
    def hand_over(self, pull: PullRequest, method: str | None, terms: Terms) -> None:
        """Has the forge merge the request once its own rules are met, through its queue if it has one."""

    @abstractmethod
    def take_back(self, pull: PullRequest) -> None:
        """Undoes `hand_over`."""

    @abstractmethod
    def read_auto_merge(self, pull: PullRequest) -> AutoMerge: ...


def put_default_first(allowed: dict[str, bool], default: str) -> tuple[str, ...]:
    return tuple(sorted((method for method in allowed if allowed[method]), key=lambda method: method != default))
