"""Runs an event's triggers, here or in the background."""

from __future__ import annotations

import hashlib
import os
import subprocess
import time
from collections.abc import Sequence

from gitext import files
from gitext.checks import inbox
from gitext.checks.commands import named
from gitext.checks.inbox import Message
from gitext.checks.triggers.model import Event, trusted_config
from gitext.errors import GitextError, Refusal
from gitext.git import command_line, process, worktrees
from gitext.git.refs import RefUpdate
from gitext.project import own_programs, registry, state_files, untrusted
from gitext.project.project import Project
from gitext.project.sealed.model import KEY_VARIABLE
from gitext.value import as_data

_REMEMBERED_SECONDS = 30 * 86400
_MOST_BRANCHES_FOLLOWED = 100


def fire(project: Project, event: Event, names: Sequence[str], once: str = "", *, can_print: bool = True) -> None:
    """Runs the named triggers, each here or in the background. With `once`, only the first call with that key does."""
    if once and not _claim_first_firing(project, f"{event.name} {once}"):
        return
    triggers = trusted_config(project).triggers
    printed = [name for name in names if can_print and triggers[name].deliver == "print"]
    for name in names:
        if name not in printed:
            start_in_background(project, event, trigger=name)
    for name in printed:
        project.listener.report(inbox.format_message(run_trigger(project, event, name)))


def run_trigger(project: Project, event: Event, name: str) -> Message:
    """Runs a trigger's command, and returns its message."""
    home = project.from_home()
    subject = " ".join(filter(None, (event.branch, event.commit[:12], event.result)))
    heading = f"Trigger {name}, on {event.name} ({subject}):"
    message = Message(owner=event.owner, worktree=event.worktree or None, trigger=name, event=event.name, summary="")
    try:
        config = trusted_config(home)
        command = config.triggers[name].command
        place = _open_checkout(home, event) if config.triggers[name].run_in == "worktree" else home
        outcome = named.run(place, config, command, place.repo.root or place.repo.git_dir, event.variables(name))
    except GitextError as error:
        return message.replace(ok=False, summary=f"{heading} {error.message} {error.remediation}")
    except OSError as error:
        return message.replace(ok=False, summary=f"{heading} It could not be started: {error}")
    summary = f"{heading} {outcome.fault or f'{command} succeeded.'}"
    return message.replace(ok=not outcome.fault, summary=summary, output=outcome.tail, log=outcome.log)


def _open_checkout(home: Project, event: Event) -> Project:
    """Returns the event's worktree, or else a checkout that is at its commit, or else the main one."""
    if event.worktree and os.path.lexists(f"{event.worktree}/.git"):
        repo = home.repo.at(event.worktree)
    else:
        present = (home.repo.at(checkout.path) for checkout in worktrees.checkouts(home.repo) if checkout.exists)
        repo = next((repo for repo in present if repo.resolve("HEAD") == event.commit), home.repo)
    untrusted.refuse(registry.label_of(repo.git_dir), "the command was not run")
    if number := untrusted.find_request(home, repo.resolve("HEAD") or ""):
        raise Refusal(
            "UNTRUSTED_WORKTREE",
            f"{repo.root} holds pull request {number} from a fork, which is not trusted, so the command was not run.",
            remediation="git repo worktree list",
            fields={"number": number},
        )
    return Project(repo, home.listener)


def follow_push(project: Project, event: Event, moves: Sequence[RefUpdate]) -> None:
    """Starts a process that waits for the running `git push`, and fires the triggers of each branch that arrives."""
    if pusher := command_line.process_of("push"):
        start_in_background(project, event, pusher=pusher, moves=as_data(moves[:_MOST_BRANCHES_FOLLOWED]))


def remember_push(project: Project, event: Event) -> None:
    """Notes who pushed a commit, as CI's result is for them, whoever sees it finish."""
    _forget_old(project)
    state_files.save(project.state("triggers", f"push-{event.commit}"), event)


def remembered_push(project: Project, commit: str) -> Event | None:
    return state_files.load(project.state("triggers", f"push-{commit}"), Event)


def _claim_first_firing(project: Project, key: str) -> bool:
    _forget_old(project)
    files.make_folder(project.state("triggers"))
    try:
        files.create(project.state("triggers", f"fired-{hashlib.sha256(os.fsencode(key)).hexdigest()}"), b"")
    except FileExistsError:
        return False
    return True


def _forget_old(project: Project) -> None:
    files.expire(project.state("triggers"), time.time() - _REMEMBERED_SECONDS)


def start_in_background(
    project: Project, event: Event, *, module: str = "gitext.checks.triggers.background", **task: object
) -> subprocess.Popen[bytes]:
    """Starts a process that shares no stream, lock or session with this one, so nothing waits for it or ends it."""
    home = project.from_home().repo
    order = {"event": as_data(event), **task}
    return subprocess.Popen(
        own_programs.spell_command(module, order, title="gitext's trigger"),
        cwd=home.root or home.git_dir,
        env=process.environment_without(KEY_VARIABLE, *process.LOCAL_VARIABLES),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
