"""Keeps the landing queue: a folder of tickets, which outlive the `finish` that wrote them.

Each target has a queue of its own, with its lander, its landing lock and its journal.

`ticket_files` lists a ticket's files. Nobody takes a lock to change them, so a stopped client holds nothing up.

A withdrawal and a move may cross. Each side writes its file and then looks for the other's, so at least one sees the
other. While a ticket has both, it has not ended: git decides, as the branch either lands or does not. Nothing takes a
withdrawal back, so the files mean the same to every reader, whichever process dies at whichever step.
"""

from __future__ import annotations

import contextlib
import glob
import json
import os
import time
from collections.abc import Iterator

from gitext import files, locks
from gitext.checks.variables import are_triggers_silenced
from gitext.errors import NoAnswer, Refusal
from gitext.git import history
from gitext.project import state_files
from gitext.project.project import Project
from gitext.value import Value
from gitext.workflow.landing import caller_environment, outcomes
from gitext.workflow.landing.caller_environment import CallerEnvironment
from gitext.workflow.landing.request import AdmittedRequest, Declined, Landed, LandingRequest, spell_finish
from gitext.workflow.landing.ticket_files import TicketFiles, list_open_ids, list_parts_by_id

POLL_SECONDS = 0.03
_KEPT_SECONDS = 86400
_DRAFT_SECONDS = 3600
_SILENT = "silent"


class _MoveTarget(Value):
    """The one field of a move's journal that a ticket needs."""

    new: str


class Ticket(TicketFiles):
    """One branch in the queue, with the steps that take it from its submission to its end."""

    @property
    def fires_triggers(self) -> bool:
        return files.read_line(self.path("open")) != _SILENT

    def submit(self, admitted: AdmittedRequest) -> None:
        """Asks for a landing whose checks run in this process's environment."""
        environment = caller_environment.capture(self._project, admitted)
        self.submit_for(environment, admitted, fires_triggers=not are_triggers_silenced())

    def submit_for(self, environment: CallerEnvironment, admitted: AdmittedRequest, *, fires_triggers: bool) -> None:
        """Asks for a landing on behalf of an earlier `finish`."""
        state_files.save(self.path("environment"), environment, 0o600)
        files.write_atomically(self.path("open"), b"" if fires_triggers else _SILENT.encode())
        state_files.save(self.path("request"), admitted)

    def read_environment(self) -> CallerEnvironment | None:
        """Reads the caller's environment. Returns None for another account's ticket, which that account has to land."""
        # Root can read any, but would run that account's programs and leave files in its home.
        environment = state_files.load(self.path("environment"), CallerEnvironment) if self.is_ours else None
        return environment if environment and environment.account == os.geteuid() else None

    def read_request(self) -> AdmittedRequest | None:
        return state_files.load(self.path("request"), AdmittedRequest)

    def tell(self, kind: str, text: str) -> None:
        """Leaves a message for the followers. `kind` is "warn" or "report"."""
        with open(self.path("messages"), "a") as messages:
            messages.write(json.dumps([kind, text]) + "\n")

    def read_messages(self) -> list[list[str]]:
        """Reads the kind and the text of each message so far."""
        *lines, _unfinished = (files.read_bytes(self.path("messages")) or b"").split(b"\n")
        messages = []
        for line in lines:
            with contextlib.suppress(ValueError):
                messages.append(json.loads(line))
        return messages

    def begin_move(self, landed: Landed) -> bool:
        """Notes that the branch is about to land, and says whether it still may.

        The caller holds the landing lock until it has answered. If it gives no answer, `settle_move` has to follow.
        """
        if self._may_land:
            state_files.save(self.path("moving"), landed)
        return self._may_land

    @property
    def _may_land(self) -> bool:
        # In this order, or a `discard` between the two looks would hide the withdrawal.
        return not self._has("withdrawn") and self.is_ready

    def settle_move(self) -> None:
        """Answers the ticket if its move was made, and forgets a move that was not."""
        begun = state_files.load(self.path("moving"), Landed)
        if begun and self._has_landed(begun):
            self.answer(begun)
        elif not self._is_bound_to_land():
            files.remove(self.path("moving"))

    def answer(self, outcome: Landed | Declined) -> None:
        """Ends the ticket, unless it has ended. A move that was made overrules any other outcome."""
        if self.has_ended or not self.is_ready:
            return
        begun = state_files.load(self.path("moving"), Landed)
        if begun and begun != outcome and self._has_landed(begun):
            outcome = begun
        if (admitted := self.read_request()) and not (isinstance(outcome, Declined) and outcome.is_held):
            outcomes.record(self._project, admitted.request, outcome, arrived=self.arrived)
        state_files.save(self.path("outcome"), outcome)
        files.remove(self.path("environment"))

    def withdraw(self, why: str, *, cancelled_by: str | None = None) -> bool:
        """Takes the branch out of the queue. Returns False if that came too late.

        `cancelled_by` names whoever does not want it to land. The owner's inbox hears of that, unless a waiter does.
        """
        is_unheard = cancelled_by is not None and not self.is_followed
        # Otherwise a waiter could report a landing and delete the ticket, which would look like a withdrawal.
        with self.follow():
            admitted = None if self.has_ended else self.read_request()
            if admitted is None:
                return False
            refusal = describe_withdrawal(admitted.request, why, cancelled_by)
            state_files.save(self.path("withdrawn"), refusal)
            if (self._has("moving") and not self._call_off_move()) or self._has("outcome"):
                return False
            files.remove(self.path("environment"))
            is_news = is_unheard and not outcomes.acts_for_owner(self._project, admitted.request)
            outcomes.record(self._project, admitted.request, refusal, arrived=self.arrived, is_news=is_news)
            return True

    def _call_off_move(self) -> bool:
        """Waits for a move that is under way, and says whether the branch stays off the default branch."""
        with landing_lock(self._project):
            if self._has("outcome") or self._is_bound_to_land():
                return False
            files.remove(self.path("moving"))
            return True

    def _is_bound_to_land(self) -> bool:
        """Says whether the branch has landed, or is part of an interrupted move that the next lander completes."""
        begun = state_files.load(self.path("moving"), Landed)
        # The journal is read first, as it goes only once the default branch has moved.
        target = state_files.load(locate_journal(self._project), _MoveTarget)
        return bool(begun and ((target and self._is_part_of(begun, target.new)) or self._has_landed(begun)))

    def _has_landed(self, begun: Landed) -> bool:
        return self._is_part_of(begun, self._project.default_tip())

    def _is_part_of(self, begun: Landed, tip: str | None) -> bool:
        repo = self._project.repo
        return bool(tip and repo.find(tip) and repo.find(begun.commit) and history.is_ancestor(repo, begun.commit, tip))

    def read_outcome(self) -> Landed | Declined | None:
        """Reads how the ticket ended, or returns None while it has not."""
        if not self.has_ended:
            return None
        path = self.path("outcome" if self._has("outcome") else "withdrawn")
        unreadable = NoAnswer(
            "ANSWER_UNREADABLE",
            "Another version of gitext handled this landing, and its answer cannot be read. No work is lost.",
            remediation="Run the same command again.",
            retryable=True,
        )
        return state_files.load(path, Landed) or state_files.load(path, Declined) or Declined.from_error(unreadable)

    def close(self) -> None:
        """Notes that the triggers have heard how the ticket ended."""
        files.remove(self.path("environment"))
        files.remove(self.path("open"))

    def mark_reported(self) -> None:
        if self.is_ready:
            files.write_atomically(self.path("reported"), b"")
        self.close()

    def discard(self) -> None:
        # The request goes first: without its outcome, the ticket would look as if it were waiting again.
        for part in ("request", *self._list_parts()):
            files.remove(self.path(part))

    @contextlib.contextmanager
    def follow(self) -> Iterator[Ticket]:
        """Follows the ticket for a `with` block. The last to leave deletes it, unless a later `finish` needs it."""
        part = f"live-{os.urandom(4).hex()}"
        # Locked under a hidden name first, so that nobody ever takes it for a dead one.
        lock = locks.Lock(os.path.join(self._folder, f".{self.id}.{part}"))
        with lock.for_long():
            os.rename(lock.path, self.path(part))
            try:
                yield self
            finally:
                files.remove(self.path(part))
                if (self.is_spent or not self.is_ready) and not self.is_followed:
                    self.discard()


def describe_withdrawal(request: LandingRequest, why: str, cancelled_by: str | None) -> Declined:
    refusal = Refusal(
        "LANDING_WITHDRAWN",
        f"{request.branch} was not landed: {why}.",
        remediation=spell_finish(request),
        fields={"cancelled_by": cancelled_by},
    )
    return Declined.from_error(refusal)


def new_ticket(project: Project, branch: str) -> Ticket:
    """Names a ticket that arrives now. It is in the queue from when it is followed."""
    return Ticket(project, f"{time.time_ns()}-{os.geteuid()}-{outcomes.hash_branch(branch)}")


def locate_journal(project: Project) -> str:
    """Returns the file that describes the move of the default branch that is under way."""
    return project.target_state("journal", "landing.json")


def landing_lock(project: Project) -> locks.Lock:
    """Returns the lock whose holder may move the default branch."""
    return project.target_lock("landing")


def is_lander_running(project: Project) -> bool:
    return locks.is_held(project.lander_lock().path)


def locate_step(project: Project) -> str:
    """Returns the file in which this account's lander notes its latest step, such as "Running test"."""
    return project.target_state(f"lander-step-{os.geteuid()}")


def submission_lock(project: Project, branch: str) -> locks.Lock:
    """Returns the lock under which a branch's ticket is written, so that it never has two."""
    return project.lock(f"submission/{outcomes.hash_branch(branch)}")


def push_lock(project: Project, branch: str) -> locks.Lock:
    """Returns the lock that is held while the branch is being pushed. It is taken before the landing lock."""
    return project.lock(f"push/{branch.replace('/', '%')}")


def _is_durable(ticket_id: str) -> bool:
    """Says whether the ticket outlives its `finish`. Those of the first release, with ids of two parts, do not."""
    return ticket_id.count("-") == 2


def list_waiting(project: Project) -> list[Ticket]:
    """Lists the tickets that ask to land, in order of arrival, with those whose `finish` is still validating."""
    unended = (name for name, parts in list_parts_by_id(project).items() if not parts & {"outcome", "withdrawn"})
    return [ticket for name in unended if _is_durable(name) and (ticket := Ticket(project, name)).is_waiting]


def list_open(project: Project) -> list[Ticket]:
    """Lists this account's tickets that are ready, and whose end the triggers have not heard of."""
    return [Ticket(project, ticket_id) for ticket_id in list_open_ids(project)]


def settle_moves(project: Project) -> None:
    """Settles this account's moves that failed, or whose lander died. Its lander calls this between moves."""
    for name, parts in list_parts_by_id(project).items():
        if "moving" in parts and "outcome" not in parts and (ticket := Ticket(project, name)).is_ours:
            ticket.settle_move()


def find_tickets(project: Project, branch: str) -> list[tuple[Ticket, AdmittedRequest]]:
    """Finds the branch's tickets that are waiting, or that have an outcome which no `finish` has shown."""
    ending = f"-{outcomes.hash_branch(branch)}"
    alike = (Ticket(project, name) for name in list_parts_by_id(project) if name.endswith(ending))
    read = ((ticket, ticket.read_request()) for ticket in alike if not ticket.is_spent)
    return [(ticket, admitted) for ticket, admitted in read if admitted and admitted.request.branch == branch]


def withdraw_branch(project: Project, branch: str, why: str) -> None:
    for ticket, _admitted in find_tickets(project, branch):
        ticket.withdraw(why)


def sweep(project: Project) -> None:
    """Deletes the tickets that nobody follows and nobody needs. An outcome that was never shown is kept for a day."""
    for name in list_parts_by_id(project):
        ticket = Ticket(project, name)
        if (_is_durable(name) and not ticket.is_ours) or ticket.is_followed:
            continue
        if not (_is_durable(name) and ticket.is_ready) or ticket.is_spent or _has_expired(ticket):
            ticket.discard()
    # A killed process leaves its hidden drafts, and that of an environment may hold a secret.
    for path in glob.glob(os.path.join(glob.escape(project.target_state("queue")), ".*")):
        with contextlib.suppress(OSError):
            if os.path.getmtime(path) < time.time() - _DRAFT_SECONDS:
                os.unlink(path)


def _has_expired(ticket: Ticket) -> bool:
    try:
        return not ticket.is_open and os.path.getmtime(ticket.path("outcome")) < time.time() - _KEPT_SECONDS
    except FileNotFoundError:
        return False
