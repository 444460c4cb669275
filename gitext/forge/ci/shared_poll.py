"""Lets every waiter in a repository share one poll, which slows down while nothing changes."""

from __future__ import annotations

import math
import time
import zlib
from collections.abc import Callable
from typing import Any, TypeVar

from gitext.errors import EnvironmentFailure, GitextError
from gitext.forge.model import RateLimited
from gitext.project.project import Project
from gitext.value import Value

Result = TypeVar("Result")

_DEFAULT_INTERVAL = 5.0
_GROWTH = 1.5
_SLOWEST = 6
_FAILURES_TOLERATED = 3
_KEPT_SECONDS = 86400


class Answer(Value):
    content: Any
    time: float
    interval: float


class Poller:
    """The clock of one command. Without `timeout` the command looks once and does not wait."""

    def __init__(self, project: Project, timeout: float | None = None) -> None:
        self._project = project
        self._interval = _read_interval(project)
        self._started = time.time()
        self._timeout = timeout or 0
        self._answered = False
        self._failures = 0
        for kind in ("polls", "forge"):
            project.cache.expire(kind, self._started - _KEPT_SECONDS)

    @property
    def waited(self) -> float:
        return time.time() - self._started

    def shared(self, topic: str, ask: Callable[[], Result]) -> Result:
        """Calls `ask`, unless any process has a fresh answer on this topic, which is then returned instead."""
        key = topic.encode()
        with self._project.lock(f"poll-{zlib.crc32(key) % 64}").to_spare_work():
            last: Answer | None = self._project.cache.get("polls", key)
            if last is None or not self._is_fresh(last):
                content = ask()
                slower = last.interval * _GROWTH if last and last.content == content else self._interval
                last = Answer(content=content, time=time.time(), interval=min(slower, self._interval * _SLOWEST))
                self._project.cache.put("polls", key, last)
        answer: Result = last.content
        return answer

    def _is_fresh(self, last: Answer) -> bool:
        # Someone who has just restarted a job must not be told of the attempt before.
        return self._started <= last.time <= time.time() < last.time + last.interval

    def patiently(self, look: Callable[[], Result]) -> Result:
        """Calls `look`, and sits out a rate limit and a few failures of a connection that has worked."""
        while True:
            try:
                seen = look()
            except RateLimited as limit:
                if limit.until > self._started + self._timeout:
                    raise
                self._project.listener.progress(limit.message)
                time.sleep(max(0, limit.until - time.time()))
            except GitextError as error:
                self._failures += 1
                if not (error.retryable and self._answered and self._failures <= _FAILURES_TOLERATED and self.pause()):
                    raise
                self._project.listener.progress(error.message)
            else:
                self._answered, self._failures = True, 0
                return seen

    def pause(self) -> bool:
        """Sleeps until the next look, unless the time is up."""
        left = self._timeout - self.waited
        if left > 0:
            time.sleep(min(left, self._interval * 2**self._failures))
        return left > 0


def _read_interval(project: Project) -> float:
    setting = project.repo.setting("gitext.pollinterval", str(_DEFAULT_INTERVAL))
    try:
        seconds = float(setting)
    except ValueError:
        seconds = 0
    if not 0 < seconds < math.inf:
        raise EnvironmentFailure(
            "CONFIG_INVALID",
            f"gitext.pollInterval must be a number of seconds above 0, not {setting}.",
            remediation="git config gitext.pollInterval 5",
        )
    return seconds
