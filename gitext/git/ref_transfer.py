"""Fetches and pushes gitext's own refs, and leaves everything else in the clone alone."""

from __future__ import annotations

import contextlib
import os
import signal
import threading
import time
from collections.abc import Iterable, Mapping, Sequence

from gitext.git import refs
from gitext.git.process import Finished, GitError, as_lines
from gitext.git.remotes import explain_blanked_login, ls_remote
from gitext.git.repository import Repository
from gitext.value import Value

_DIED = 128
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS": "false",
    "SSH_ASKPASS_REQUIRE": "force",
}
_FETCH_OPTIONS = (
    *("--quiet", "--refmap=", "--no-tags", "--no-prune-tags", "--no-write-fetch-head"),
    *("--no-auto-gc", "--no-write-commit-graph", "--no-recurse-submodules", "--no-filter"),
)
# Records share no history with branches and tags, so a recent git is spared reading those to check what it fetched.
_WITHOUT_WORK = tuple(word for kind in ("heads", "remotes", "tags") for word in ("-c", f"fetch.hideRefs=refs/{kind}"))
_PUSH_OPTIONS = ("--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no")

# How git words the rejection of a ref that someone else moved first.
_RACES = (
    *("fetch first", "non-fast-forward", "failed to update ref", "cannot lock ref", "failed to lock"),
    *("incorrect old value", "reference already exists", "reference does not exist"),
)


class Link(Value):
    """A remote, by name or URL. With a `deadline` on the monotonic clock, git is ended then and never prompts."""

    remote: str
    deadline: float | None = None


class Rejection(Value):
    ref: str
    reason: str

    @property
    def is_race(self) -> bool:
        return any(words in self.reason for words in _RACES)


def fetch(repo: Repository, link: Link, copies: Mapping[str, str]) -> bool:
    """Makes each local copy, a ref or a pattern, equal to its source. False means that some could not be stored."""
    finished = _fetch(repo, link, copies)
    # For a ref that it cannot lock, an older git ends with 1 and a recent one with 255.
    if finished.status not in (0, 1, 255):
        raise GitError("fetch", finished.stderr)
    return finished.status == 0


def fetch_all_of(repo: Repository, link: Link, copies: Mapping[str, str]) -> None:
    """Fetches the copies, and raises GitError unless each was stored.

    Given no refspec git would fetch the branches, so with no copies nothing is run.
    """
    if copies and (finished := _fetch(repo, link, copies)).status:
        raise GitError("fetch", finished.stderr)


def _fetch(repo: Repository, link: Link, copies: Mapping[str, str]) -> Finished:
    refspecs = as_lines(f"+{source}:{copy}" for source, copy in copies.items())
    settings = (*refs.PATIENT, *_WITHOUT_WORK, *repo.without_own_hook)
    return _run_until_deadline(
        repo, link, [*settings, "fetch", *_FETCH_OPTIONS, "--prune", "--stdin", "--", link.remote], refspecs
    )


def advertised(repo: Repository, link: Link, patterns: Iterable[str]) -> list[str]:
    """Lists the remote's refs that match the patterns."""
    return list(
        ls_remote(lambda *arguments: _run_until_deadline(repo, link, arguments), link.remote, *patterns, only="--refs")
    )


def push(
    repo: Repository, link: Link, tips: Mapping[str, str], *, leases: Mapping[str, str] | None = None
) -> list[Rejection]:
    """Pushes without the pre-push hook, which may be the caller, and forces only the refs in `leases`.

    Each of those must be at the id given there. As a tip or a lease, "" stands for a ref that does not exist.
    """
    options = [*_PUSH_OPTIONS, *(f"--force-with-lease={ref}:{old}" for ref, old in (leases or {}).items())]
    settings = refs.not_as_mirror(repo, link.remote)
    refspecs = [f"{commit}:{ref}" for ref, commit in tips.items()]
    finished = _run_until_deadline(repo, link, [*settings, "push", *options, "--", link.remote, *refspecs])
    rows = [line.split("\t", 2) for line in finished.lines if line.startswith("!\t")]
    if finished.status and not rows:
        raise GitError("push", finished.stderr)
    return [
        Rejection(ref=refspec.partition(":")[2], reason=summary.partition(" (")[2].removesuffix(")") or summary)
        for _, refspec, summary in rows
    ]


def _run_until_deadline(repo: Repository, link: Link, arguments: Sequence[str], stdin: bytes = b"") -> Finished:
    if link.deadline is None:
        return _name_cause(repo, link, repo.start(*arguments).finish(stdin))

    git = repo.start(*arguments, env=_NO_PROMPTS, sheltered=True)
    timer = threading.Timer(max(link.deadline - time.monotonic(), 0), _end_group, [git.pid])
    timer.start()
    try:
        finished = git.finish(stdin)
    except KeyboardInterrupt:
        _end_group(git.pid)
        raise
    finally:
        timer.cancel()
    timed_out = finished.status < 0 and time.monotonic() >= link.deadline
    return (
        finished.replace(stderr="the remote did not answer in time") if timed_out else _name_cause(repo, link, finished)
    )


def _name_cause(repo: Repository, link: Link, finished: Finished) -> Finished:
    cause = explain_blanked_login(repo, link.remote) if finished.status == _DIED else ""
    return finished.replace(stderr=f"{cause}\n{finished.stderr}") if cause else finished


def _end_group(group: int) -> None:
    """Ends git and its children.

    On SIGTERM git removes its lock files. An ssh that reached for the terminal is stopped, and must be woken.
    """

    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGTERM)
        os.killpg(group, signal.SIGCONT)


def add_fetch_refspec(repo: Repository, remote: str, refspec: str) -> None:
    repo.run("config", "--add", f"remote.{remote}.fetch", refspec)
    repo.forget_settings()
