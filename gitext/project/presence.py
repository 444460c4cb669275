"""Remembers which agent sessions are at work in this clone, and which of them last wrote in each worktree.

Each session has a file, whose time stamp says when it was last heard from. A worktree's holder is named in its admin
directory, so judging a write takes the same time however many sessions there are.
"""

from __future__ import annotations

import contextlib
import os
import time
from typing import Literal

from gitext import files, job_control
from gitext.project import state_files
from gitext.project.project import Project
from gitext.value import Value

Turn = Literal["working", "asked", "ended", "closed"]
"""A session has "asked" if it needs an answer or a permission, and is "closed" once its host says that it is over."""
State = Literal["working", "waiting", "gone"]

STATE_WORDS: dict[State, str] = {"working": "working", "waiting": "waiting on a person", "gone": "gone"}

SILENT_SECONDS = 30 * 60
"""No host reports every interrupted turn, so a session that is silent for this long no longer counts as working."""

FOLDER = "presence"
_HOLDER_FILE = "gitext-holder"
_LONGEST_NAME = 40


class Presence(Value):
    """One session of a coding agent."""

    key: str
    name: str
    """What people and other agents call it."""
    host: str
    process: int
    """The id of the host's process, or 0 if it could not be seen."""
    machine: str
    """Where that id has a meaning."""
    noted: float
    """When the process was seen to run the session."""
    started: float
    """When it began, or was last resumed."""
    turn: Turn
    worktree: str = ""
    """The root of the linked worktree in which it last wrote, or else stood."""
    seen: float = 0

    def shares_process_with(self, other: Presence) -> bool:
        return (self.host, self.machine, self.process) == (other.host, other.machine, other.process)

    def gave_way_to(self, other: Presence) -> bool:
        """Tells whether `other` seems to have taken its place in the host's process, as after `/clear`."""
        return self.key != other.key and self.shares_process_with(other) and self.seen <= other.started


class Occupant(Value):
    """A session, as `status` shows it in a worktree."""

    name: str
    host: str
    state: State


class Hold(Value):
    holder: Presence
    written: float
    """When the holder last wrote in the worktree."""


def as_name(text: str) -> str:
    """Makes one short word of what someone calls themselves, so that it cannot pass for a sentence of gitext's."""
    return "".join(letter if letter.isalnum() or letter in "._@+" else "-" for letter in text[:_LONGEST_NAME])


def name_machine() -> str:
    """Names the space of process ids that this process sees. A container or a sandbox has one of its own."""
    with contextlib.suppress(OSError):
        return f"{os.uname().nodename} {os.readlink('/proc/self/ns/pid')}"
    return os.uname().nodename


def load(project: Project, key: str) -> Presence | None:
    path = project.state(FOLDER, key)
    with contextlib.suppress(OSError):
        if found := state_files.load(path, Presence):
            return found.replace(seen=os.path.getmtime(path))
    return None


def save(project: Project, presence: Presence) -> None:
    state_files.save(project.state(FOLDER, presence.key), presence)
    mark_seen(project, presence.key)


def mark_seen(project: Project, key: str) -> None:
    # The file system's own clock is coarser than the one that dates a session's start.
    now = time.time()
    os.utime(project.state(FOLDER, key), (now, now))


def list_sessions(project: Project) -> list[Presence]:
    return list(filter(None, (load(project, key) for key in files.names_in(project.state(FOLDER)))))


def is_running(presence: Presence) -> bool | None:
    """Tells whether the session's host still runs, or returns None if that cannot be seen from here."""
    if not presence.process or presence.machine != name_machine():
        return None
    return job_control.has_run_since(presence.process, presence.noted)


def find_state(presence: Presence) -> State:
    if presence.turn == "closed":
        return "gone"
    is_recent = time.time() - presence.seen < SILENT_SECONDS
    runs = is_running(presence)
    if not (is_recent if runs is None else runs):
        return "gone"
    return "working" if presence.turn == "working" and is_recent else "waiting"


def read_holder_key(git_dir: str) -> str:
    return files.read_line(os.path.join(git_dir, _HOLDER_FILE))


def read_hold(project: Project, git_dir: str) -> Hold | None:
    """Returns who last wrote in the worktree with that admin directory, whether or not they are still there."""
    with contextlib.suppress(OSError):
        if (key := read_holder_key(git_dir)) and (holder := load(project, key)):
            return Hold(holder=holder, written=os.path.getmtime(os.path.join(git_dir, _HOLDER_FILE)))
    return None


def take_hold(git_dir: str, key: str) -> bool:
    """Notes that the session writes in the worktree, and tells whether it has only now become the holder."""
    path = os.path.join(git_dir, _HOLDER_FILE)
    if read_holder_key(git_dir) == key:
        os.utime(path)
        return False
    if os.path.isdir(git_dir):
        files.write_atomically(path, os.fsencode(key))
    return True


def release_hold(git_dir: str) -> None:
    files.remove(os.path.join(git_dir, _HOLDER_FILE))


def list_occupants(sessions: list[Presence], root: str, git_dir: str) -> tuple[Occupant, ...]:
    """Lists the live sessions in a worktree, its holder first. If there are none, it gives the last one that went."""
    root, holder = os.path.realpath(root), read_holder_key(git_dir)
    made = 0.0
    with contextlib.suppress(OSError):
        # An earlier worktree may have had the same path. Git writes this file once.
        made = os.path.getmtime(f"{git_dir}/commondir")
    here = [one for one in sessions if one.key == holder or (one.worktree == root and one.seen >= made)]
    here.sort(key=lambda one: (one.key != holder, -one.seen))
    return list_live(here, here) or tuple(map(as_occupant, here[:1]))


def list_live(sessions: list[Presence], successors: list[Presence]) -> tuple[Occupant, ...]:
    """Lists the sessions that have neither gone nor given way to one of `successors`."""
    live = ((one, occupant) for one in sessions if (occupant := as_occupant(one)).state != "gone")
    return tuple(occupant for one, occupant in live if not any(map(one.gave_way_to, successors)))


def as_occupant(session: Presence) -> Occupant:
    return Occupant(name=session.name, host=session.host, state=find_state(session))
