"""Exchanges records with a remote, given by name or URL. Nothing here deletes a ref or forces a push."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence

from gitext.errors import EnvironmentFailure, GitextError
from gitext.git import ref_transfer, remotes
from gitext.git.process import GitError
from gitext.git.ref_transfer import Link, Rejection
from gitext.git.refs import RefUpdate
from gitext.project.project import Project
from gitext.project.sharing import audience, write_access
from gitext.project.sharing.exchange import Exchange, find_unsent
from gitext.project.sharing.merge import FileMerge
from gitext.project.sharing.record_refs import shield_records
from gitext.text import printable, shell_word, some
from gitext.value import Value

# The time for an exchange that nobody asked for, and for one that nobody is watching.
_BRIEF_SECONDS = 15
_UNATTENDED_SECONDS = 600


class Synced(Value):
    """The refs that changed here, those that changed on the remote, and those that were left alone."""

    remote: str
    received: tuple[str, ...]
    sent: tuple[str, ...]
    skipped: tuple[str, ...]
    dry_run: bool = False


class RecordSync:
    """The ways to exchange records with a remote.

    Only `plans` knows how to merge two edits of a plan, so the instance that commands use is `plans.merge.record_sync`.
    With `merge_plan=None`, a plan that both sides have changed is left as it is for a later exchange.
    """

    def __init__(self, merge_plan: FileMerge | None) -> None:
        self._merge_plan = merge_plan

    def sync(self, project: Project, remote: str | None = None, *, dry_run: bool = False) -> Synced:
        """Fetches, merges and pushes the records. A dry run fetches, and moves no record ref."""
        if remote is None:
            audience.refuse_guessed_home(project)
        link = _make_link(project, remote)
        with Exchange(project, link, self._merge_plan, dry_run=dry_run) as exchange:
            if not dry_run:
                shield_records(project)
            exchange.copies.refresh()
            rejections = exchange.give()
        if exchange.sent and not dry_run and audience.is_home(project, link.remote):
            write_access.note_shared(project)
        synced = _summarise_exchange(project, link, exchange).replace(dry_run=dry_run)
        if rejections:
            raise _rejection_error(project, link, rejections)
        return synced

    def fetch(self, project: Project, remote: str | None = None, *, seconds: float | None = None) -> Synced:
        """Takes in the remote's records, which needs neither write access nor an identity."""
        link = _make_link(project, remote, seconds)
        with Exchange(project, link, self._merge_plan) as exchange:
            exchange.copies.refresh()
            exchange.take_in()
        return _summarise_exchange(project, link, exchange)

    def set_up(self, project: Project) -> None:
        """Gives a fresh clone its records, and keeps a plain fetch away from them."""
        shield_records(project)
        self.fetch_if_possible(project)

    def fetch_if_possible(self, project: Project) -> None:
        """Fetches for a brief time, and only warns if that fails."""
        try:
            if project.remote:
                self.fetch(project, seconds=_BRIEF_SECONDS)
        except GitextError as error:
            project.listener.warn(
                f"The records were not fetched ({_describe_cause(error)}). Fetch them later with: git repo sync"
            )

    def share(self, project: Project, remote: str | None = None, *, seconds: float = _BRIEF_SECONDS) -> str | None:
        """Pushes what is new to the default branch's remote, if it can. Returns a sentence on what was not shared.

        `remote` is where the caller has pushed its work. Any other remote than the default branch's gets nothing.
        A contributor whom that remote has refused gets no sentence.
        """
        if not project.remote or (remote and not audience.is_home(project, remote)):
            return None
        if write_access.was_refused_lately(project):
            return None
        link = _make_link(project, None, seconds)
        exchange = Exchange(project, link, self._merge_plan)
        wanted: list[str] = []
        try:
            wanted = sorted(find_unsent(exchange.copies.sides()))
            if not wanted:
                return None
            audience.refuse_guessed_home(project)
            with exchange:
                rejections = exchange.give()
        except (GitextError, OSError) as error:
            if _is_denied_push(error) and write_access.note_refusal(project):
                return None
            left = [ref for ref in wanted if ref not in exchange.sent]
            problem = (
                f"Could not share {some(left) or 'the records'} with {_show_remote(link)} ({_describe_cause(error)})."
            )
        else:
            if exchange.sent:
                write_access.note_shared(project)
            elif _are_final(rejections) and write_access.note_refusal(project):
                return None
            held_back = [ref for ref in wanted if ref in exchange.skipped]
            if rejections:
                problem = _rejection_error(project, link, rejections).message
            elif held_back:
                problem = _describe_skipped(link, exchange, held_back)
            else:
                return None
        return printable(
            f"{problem} The records are safe in this clone; share them with: {_sync_command(project, link)}"
        )

    def publish(self, project: Project, update: RefUpdate, *, seconds: float | None = None) -> bool:
        """Pushes one commit without force, and says whether it won. No local ref moves.

        Two racers who push the very same commit both win, so a claim must hold a nonce.
        """
        if update.new is None:
            raise ValueError("a record ref is never deleted")
        audience.refuse_guessed_home(project)
        link = _make_link(project, None, seconds)
        try:
            rejections = ref_transfer.push(project.repo, link, {update.ref: update.new})
        except GitError as error:
            raise _advise_contributor(project, error) if _is_denied_push(error) else error from None
        if _are_final(rejections):
            raise _advise_contributor(project, _rejection_error(project, link, rejections))
        if not rejections:
            write_access.note_shared(project)
        return not rejections


def _is_denied_push(error: Exception) -> bool:
    if not isinstance(error, GitError) or error.fields["command"] != "push":
        return False
    return write_access.is_denial(str(error.fields["stderr"]))


def _are_final(rejections: Sequence[Rejection]) -> bool:
    return not all(rejection.is_race for rejection in rejections)


def _advise_contributor(project: Project, refusal: GitextError) -> GitextError:
    """Notes the refusal. A contributor's next attempt then leaves the remote out."""
    if not write_access.note_refusal(project):
        return refusal
    return refusal.replace(remediation="To do it in this clone alone, run the same command again.")


def _make_link(project: Project, remote: str | None, seconds: float | None = None) -> Link:
    remote = remote or project.remote
    if not remote:
        message = "This repository has no remote to exchange records with."
        raise EnvironmentFailure("NO_REMOTE", message, remediation="git remote add origin URL")
    if seconds is None and not os.isatty(0):
        seconds = _UNATTENDED_SECONDS
    return Link(remote=remote, deadline=None if seconds is None else time.monotonic() + seconds)


def _summarise_exchange(project: Project, link: Link, exchange: Exchange) -> Synced:
    skipped = sorted(exchange.skipped)
    if skipped:
        project.listener.warn(_describe_skipped(link, exchange, skipped))
    received, sent = tuple(sorted(exchange.received)), tuple(sorted(exchange.sent))
    return Synced(remote=_show_remote(link), received=received, sent=sent, skipped=tuple(skipped))


def _describe_skipped(link: Link, exchange: Exchange, refs: Sequence[str]) -> str:
    reasons = [f"{ref[:100]} ({exchange.skipped[ref]})" for ref in refs]
    return f"Not exchanged with {_show_remote(link)}: {some(reasons, 3)}."


def _rejection_error(project: Project, link: Link, rejections: Sequence[Rejection]) -> GitextError:
    refs = sorted(rejection.ref for rejection in rejections)
    reasons = some(sorted({rejection.reason[:200] for rejection in rejections}), 3)
    is_race = all(rejection.is_race for rejection in rejections)
    first_step = "" if is_race else "Have the remote accept refs/notes/repo/* and refs/repo/*, then run: "
    if not is_race and audience.is_home(project, link.remote) and write_access.keeps_records_local(project):
        first_step = "A contributor need do nothing. If you have write access, log in again, then run: "
    return EnvironmentFailure(
        "RECORDS_REJECTED",
        f"{_show_remote(link)} rejected {some(refs)} ({reasons}).",
        details=["The records are safe in this clone."],
        remediation=first_step + _sync_command(project, link),
        fields={"remote": _show_remote(link), "rejected": refs},
        retryable=is_race,
    )


def _show_remote(link: Link) -> str:
    return remotes.without_credentials(link.remote)


def _sync_command(project: Project, link: Link) -> str:
    return "git repo sync" + ("" if link.remote == project.remote else f" --remote {shell_word(_show_remote(link))}")


def _describe_cause(error: Exception) -> str:
    return str(error).rstrip(".")
