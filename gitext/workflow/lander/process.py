"""Starts the lander, the one process of an account that lands its queued branches on one target."""

from __future__ import annotations

import contextlib
import gc
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import NoReturn

from gitext import files, locks
from gitext.checks import variables
from gitext.errors import NoAnswer
from gitext.forge import logins
from gitext.git import objects
from gitext.git.repository import Repository
from gitext.project import own_programs
from gitext.project.project import Listener, Project
from gitext.workflow.lander.service import Service
from gitext.workflow.landing import lander_state, queue
from gitext.workflow.landing.ticket_files import is_lander_needed

# Git needs these to sign the commits that it replays. They say where to ask, and are no secrets.
_SIGNING_VARIABLES = ("GNUPGHOME", "GPG_TTY", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS")
_HANDOVER_SECONDS = 10
_TARGET_POLL_SECONDS = 0.25


def ensure_running(project: Project) -> None:
    """Starts a detached lander if one is needed and none runs. It runs the gitext that is installed now."""
    if queue.is_lander_running(project) or not is_lander_needed(project):
        return
    _start_program(project, detached=True).wait()


def _start_program(project: Project, *, detached: bool) -> subprocess.Popen[bytes]:
    order = {**own_programs.describe_project(project), "detached": detached}
    return subprocess.Popen(
        own_programs.spell_command(__name__, order, title="gitext's lander"),
        cwd="/",
        env=_choose_environment() | logins.read(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=detached,
    )


def start_early(project: Project) -> None:
    """Forks a lander for a ticket that is still being validated, which spares it its imports."""
    # A fork keeps the locks of other threads, but not the threads.
    if queue.is_lander_running(project) or threading.active_count() > 1:
        return
    home = project.from_home().repo
    if child := os.fork():
        os.waitpid(child, 0)
    else:
        _detach(home, project.target)


def main(order: str) -> NoReturn:
    """Becomes the lander that `_start_program` asked for."""
    asked = json.loads(order)
    home = own_programs.open_repository(asked)
    if asked["detached"]:
        _detach(home, asked["target"])
    _run_one_target(Project(home).onto(asked["target"]))
    sys.exit()


def run_in_foreground(project: Project, on_idle: Callable[[], None] | None = None) -> None:
    """Lands the queued branches in this process, and returns when none is left. A running lander goes first.

    With `on_idle`, it calls that instead of returning, and waits for more. It keeps the lock meanwhile, so that a
    `finish` in a sandbox starts no lander of its own, which would die with it.

    Each other target is served by a child of this process, so that none waits for another.
    """
    if on_idle:
        threading.Thread(target=_watch_other_targets, args=[project, on_idle], daemon=True).start()
        _run_one_target(project, on_idle)
        return
    with contextlib.ExitStack() as children:
        for view in project.list_views()[1:]:
            if _is_at_rest(view):
                queue.sweep(view)
            else:
                children.enter_context(_start_program(view, detached=False))
        _run_one_target(project)


def _watch_other_targets(project: Project, on_idle: Callable[[], None]) -> NoReturn:
    children: dict[str | None, subprocess.Popen[bytes]] = {}
    while True:
        for target in [target for target, child in children.items() if child.poll() is not None]:
            del children[target]
            on_idle()
        for view in project.list_views()[1:]:
            if view.target not in children and is_lander_needed(view):
                children[view.target] = _start_program(view, detached=False)
        time.sleep(_TARGET_POLL_SECONDS)


def _run_one_target(project: Project, on_idle: Callable[[], None] | None = None) -> None:
    if not on_idle and _is_at_rest(project):
        queue.sweep(project)
        return
    home = project.from_home().repo
    lock = project.lander_lock()
    while not _take(lock):
        project.listener.progress("Waiting for the lander that is running")
        lander_state.resume_if_stopped(project)
        time.sleep(queue.POLL_SECONDS)
    _drop_starters_environment()
    _serve(home, project.target, lock, project.listener, on_idle)
    if on_idle:
        raise NoAnswer(
            "LANDER_LOST",
            "The lander has ended, because gitext was upgraded or the repository is gone.",
            remediation="git repo queue run --watch",
            retryable=True,
        )


def _is_at_rest(project: Project) -> bool:
    """Says whether a lander would find nothing to land, to wait for or to complete."""
    has_journal = files.names_in(project.target_state("journal"))
    return not (is_lander_needed(project) or queue.is_lander_running(project) or has_journal)


def _detach(home: Repository, target: str | None) -> NoReturn:
    """Takes the lander's lock and leaves it to a child, which is then in nobody's session or tree of processes."""
    try:
        # A started program leads its session already.
        with contextlib.suppress(PermissionError):
            os.setsid()
        _let_go_of_starter()
        if not os.path.isdir(home.common_dir):
            raise FileNotFoundError(home.common_dir)
        lock = Project(_reopen(home)).onto(target).lander_lock()
        if _take(lock) and not os.fork():
            lock.note_holder()
            _serve(home, target, lock, Listener())
            objects.close_readers()
    finally:
        # The starter's clean-ups and buffered output are not this process's.
        os._exit(0)


def _let_go_of_starter() -> None:
    """Gives up the starter's folder, streams, locks, environment and way with signals."""
    # The collector would close the starter's files, whose numbers are about to be reused.
    gc.freeze()
    os.chdir("/")
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nothing, stream)
    # Some containers allow a billion descriptors, and not every system can close a range in one call.
    os.closerange(3, min(os.sysconf("SC_OPEN_MAX"), 1 << 14))
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    _drop_starters_environment()


def _choose_environment() -> dict[str, str]:
    """Keeps what finds programs and settings. No override, identity, `git -c` setting or login is among that."""
    secret = variables.credentials(os.environ)
    return {
        name: value for name, value in variables.allowed(os.environ, _SIGNING_VARIABLES).items() if name not in secret
    }


def _drop_starters_environment() -> None:
    logins.hold()
    kept = _choose_environment()
    os.environ.clear()
    os.environ.update(kept)


def _reopen(home: Repository) -> Repository:
    """Opens the repository anew, with none of the settings, variables or git processes that `home` has."""
    repo = Repository(
        common_dir=home.common_dir, git_dir=home.git_dir, root=home.root, object_format=home.object_format
    )
    repo.own_hook = home.own_hook
    return repo


def _take(lock: locks.Lock) -> bool:
    """Takes the lock unless a lander has it. Whoever only looks for a lander holds it for an instant too."""
    while not lock.acquire(wait=False):
        if locks.is_held(lock.path):
            return False
        time.sleep(0.001)
    return True


def _serve(
    home: Repository, target: str | None, lock: locks.Lock, console: Listener, on_idle: Callable[[], None] | None = None
) -> None:
    """Lands until no lander is needed. The caller has taken the lock."""
    project = Project(_reopen(home)).onto(target)
    service = Service(project, console)
    while True:
        try:
            service.land_waiting()
            while on_idle and not service.must_stop():
                on_idle()
                while not (is_lander_needed(project) or service.must_stop()):
                    time.sleep(queue.POLL_SECONDS)
                service.land_waiting()
        finally:
            lock.release()
        if service.is_repository_gone():
            return
        if service.is_outdated():
            _hand_over(project)
            return
        # A `finish` writes its ticket and then looks for a lander, and this does the reverse, so one sees the other.
        if not (is_lander_needed(project) and _take(lock)):
            return


def _hand_over(project: Project) -> None:
    """Starts a lander with the new code, which cannot be imported until its installer is done."""
    deadline = time.monotonic() + _HANDOVER_SECONDS
    while is_lander_needed(project) and not queue.is_lander_running(project) and time.monotonic() < deadline:
        with contextlib.suppress(FileNotFoundError):
            ensure_running(project)
        time.sleep(0.2)
