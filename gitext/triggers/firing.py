"""Runs an event's triggers, here or in the background."""

from __future__ import annotations

import os
import sys
import time

from gitext import digests, files
from gitext.errors import GitextError
from gitext.git import invocation
from gitext.project import Project
from gitext.triggers.model import Event, trusted_config
from gitext.value import as_data

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gitext.git.refs import RefUpdate
    from gitext.inbox.box import Message

_REMEMBERED_SECONDS = 30 * 86400
_MOST_BRANCHES_FOLLOWED = 100

# A hook's interpreter finds gitext only through the paths that its shim gave it.
_BACKGROUND = (
    "import sys; sys.path[:] = sys.argv[2:]; from gitext.triggers import background; background.main(sys.argv[1])"
)


def fire(project: Project, event: Event, names: Sequence[str], once: str = "", *, can_print: bool = True) -> None:
    if once and not _is_first(project, f"{event.name} {once}"):
        return
    triggers = trusted_config(project).triggers
    printed = [name for name in names if can_print and triggers[name].deliver == "print"]
    for name in names:
        if name not in printed:
            _start(project, event, trigger=name)
    for name in printed:
        from gitext.inbox import box

        project.listener.report(box.described(result_of(project, event, name)))


def result_of(project: Project, event: Event, name: str) -> Message:
    """Runs the trigger's command in the main checkout, as the event's worktree may be gone."""
    from gitext.commands import named
    from gitext.inbox.box import Message

    home = project.from_home()
    subject = " ".join(filter(None, (event.branch, event.commit[:12], event.result)))
    heading = f"Trigger {name}, on {event.name} ({subject}):"
    message = Message(owner=event.owner, worktree=event.worktree or None, trigger=name, event=event.name, summary="")
    try:
        config = trusted_config(home)
        command = config.triggers[name].command
        outcome = named.run(home, config, command, home.repo.root or home.repo.git_dir, event.variables(name))
    except GitextError as error:
        return message.replace(ok=False, summary=f"{heading} {error.message} {error.remediation}")
    except OSError as error:
        return message.replace(ok=False, summary=f"{heading} It could not be started: {error}")
    summary = f"{heading} {outcome.fault or f'{command} succeeded.'}"
    return message.replace(ok=not outcome.fault, summary=summary, output=outcome.tail, log=outcome.log)


def follow_push(project: Project, event: Event, moves: Sequence[RefUpdate]) -> None:
    if pusher := invocation.process_of("push"):
        _start(project, event, pusher=pusher, moves=as_data(moves[:_MOST_BRANCHES_FOLLOWED]))


def remember_push(project: Project, event: Event) -> None:
    """Whoever sees CI finish on the commit, the result is for the one who pushed it."""
    from gitext import stored

    _forget_old(project)
    stored.save(project.state("triggers", f"push-{event.commit}"), event)


def remembered_push(project: Project, commit: str) -> Event | None:
    from gitext import stored

    return stored.load(project.state("triggers", f"push-{commit}"), Event)


def _is_first(project: Project, key: str) -> bool:
    _forget_old(project)
    os.makedirs(project.state("triggers"), exist_ok=True)
    try:
        files.create(project.state("triggers", f"fired-{digests.sha256(os.fsencode(key)).hex()}"), b"")
    except FileExistsError:
        return False
    return True


def _forget_old(project: Project) -> None:
    files.expire(project.state("triggers"), time.time() - _REMEMBERED_SECONDS)


def _start(project: Project, event: Event, **task: object) -> None:
    """The process shares no stream, lock or session with this one, so nothing waits for it or takes it along."""
    import json
    import subprocess

    from gitext.git import process
    from gitext.sealed import KEY_VARIABLE

    home = project.from_home().repo
    order = json.dumps({"event": as_data(event), **task})
    subprocess.Popen(
        [sys.executable, "-I", "-S", "-X", "utf8", "-c", _BACKGROUND, order, *filter(os.path.isabs, sys.path)],
        cwd=home.root or home.git_dir,
        env={name: value for name, value in os.environ.items() if name not in (KEY_VARIABLE, *process.LOCAL_VARIABLES)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
