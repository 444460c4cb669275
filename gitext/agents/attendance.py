"""Notes what a session is doing, and keeps a second session from writing in a worktree that a live one holds."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Sequence

from gitext.agents.events import SHIM_PATH, Event
from gitext.agents.places import Places
from gitext.agents.sessions import AgentSession
from gitext.agents.tool_rules import START_A_WORKTREE
from gitext.errors import Refusal
from gitext.git import command_line
from gitext.project import presence, registry
from gitext.project.presence import Hold, Presence, Turn
from gitext.project.project import Project
from gitext.text import duration, shell_word

_ID_LETTERS = 6


def attend(
    project: Project, event: Event, session: AgentSession, turn: Turn | None, worktree: str = ""
) -> Presence | None:
    """Notes that the session was heard from. Without `turn` or `worktree`, it keeps those that it had."""
    try:
        return _note_presence(project, event, session, turn, worktree) if session.is_identified else None
    except OSError as error:
        project.listener.warn(f"The session could not be noted for `status`: {error}")
        return None


def _note_presence(project: Project, event: Event, session: AgentSession, turn: Turn | None, worktree: str) -> Presence:
    known = presence.load(project, session.key)
    if known and event.call and known.turn == turn and worktree in ("", known.worktree):
        presence.mark_seen(project, session.key)
        return known

    now = time.time()
    process, machine = _find_host_process(), presence.name_machine()
    # A resumed session begins anew in its new process.
    is_same_run = known and known.turn != "closed" and (known.process, known.machine) == (process, machine)
    same_run = known if is_same_run else None
    current = Presence(
        key=session.key,
        name=f"{presence.as_name(project.agent or event.host)}-{session.key[-_ID_LETTERS:].split('-')[-1]}",
        host=event.host,
        process=process,
        machine=machine,
        noted=now,
        started=same_run.started if same_run and event.kind != "start" else now,
        turn=turn or (same_run.turn if same_run else "ended"),
        worktree=worktree or (known and known.worktree) or _find_standing_place(project, event),
        seen=now,
    )
    presence.save(project, current)
    return current


def _find_host_process() -> int:
    """Finds the nearest process above this one that is not a shell started for the hook."""
    return next((pid for pid, words in command_line.ancestors() if not any(SHIM_PATH in word for word in words)), 0)


def _find_standing_place(project: Project, event: Event) -> str:
    place = Places(project).place(event.folder)
    return place.root if place.zone == "worktree" else ""


def judge_holds(project: Project, event: Event, writer: Presence, roots: Sequence[str]) -> Refusal | None:
    """Refuses the call if another live session holds one of these linked worktrees."""
    for git_dir in (project.repo.at(root).git_dir for root in roots):
        hold = _find_standing_hold(project, event, writer, git_dir)
        if hold and not _was_started_by(hold.holder, writer) and (label := registry.label_of(git_dir)):
            return _refuse_write(label.name, hold)
    return None


def take_holds(project: Project, event: Event, session: AgentSession, writer: Presence, roots: Sequence[str]) -> None:
    """Makes the writer the holder of these linked worktrees, but for one that the session which started it holds."""
    for git_dir in (project.repo.at(root).git_dir for root in roots):
        if _find_standing_hold(project, event, writer, git_dir):
            continue
        # The admin directory may be another account's, or on its way out.
        with contextlib.suppress(OSError):
            if presence.take_hold(git_dir, writer.key) and session.recall("last-sent"):
                # Messages may be waiting for whoever works here next.
                session.note("last-sent", "")


def _find_standing_hold(project: Project, event: Event, writer: Presence, git_dir: str) -> Hold | None:
    if presence.read_holder_key(git_dir) == writer.key:
        return None
    hold = presence.read_hold(project, git_dir)
    stands = hold and stands_against(hold, writer, event, time.time()) and presence.is_running(hold.holder)
    return hold if stands else None


def stands_against(hold: Hold, writer: Presence, event: Event, now: float) -> bool:
    """Tells whether a hold keeps the writer out, provided that the holder's process runs. In doubt it does not."""
    holder = hold.holder
    if holder.key == writer.key or holder.turn in ("ended", "closed") or now - hold.written > presence.SILENT_SECONDS:
        return False
    if not holder.shares_process_with(writer):
        return True
    # Some hosts run many sessions in one process. There a newcomer may also be the holder's subagent or successor.
    return event.tells_subagents_apart and not event.subagent and not holder.gave_way_to(writer)


def _was_started_by(holder: Presence, writer: Presence) -> bool:
    """Tells whether the holder runs the writer's host as a command, which makes the writer its subagent."""
    return holder.process != writer.process and any(pid == holder.process for pid, _ in command_line.ancestors())


def _refuse_write(worktree: str, hold: Hold) -> Refusal:
    holder = hold.holder
    doing = presence.STATE_WORDS["working" if holder.turn == "working" else "waiting"]
    return Refusal(
        "WORKTREE_IN_USE",
        f"The worktree {worktree} is held by another session, {holder.name}, so nothing was changed. "
        f"That session is {doing}, and last wrote there {duration(max(time.time() - hold.written, 0))} ago.",
        remediation=f"Work in a worktree of your own: {START_A_WORKTREE}\n"
        f"Or ask it for the change: git repo inbox send {shell_word(holder.name)} TEXT\n"
        f"Only if your user has handed {worktree} over to you: git repo agents release {shell_word(worktree)}",
    )
