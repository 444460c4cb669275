"""Fires the triggers that match a shell line which an agent has run, and posts their results to its session."""

from __future__ import annotations

import contextlib
import fnmatch
import json
import os
import shlex
import subprocess
import time

from gitext.agents import mail
from gitext.agents.places import Places
from gitext.agents.sessions import AgentSession
from gitext.agents.shell.interpreter import follow_line
from gitext.agents.shell.model import UNKNOWN, GitCall
from gitext.checks.triggers import dispatch
from gitext.checks.triggers.model import Event, find_triggers, trusted_config
from gitext.git import refs
from gitext.git.repository import Repository
from gitext.project.project import Project
from gitext.text import excerpt
from gitext.value import Value

# The hosts give this hook 30 seconds.
WAIT_SECONDS = 20
_LONGEST_COMMAND = 4000


class Observed(Value):
    """One command of a shell line, in a checkout of this repository."""

    text: str
    """What a pattern is matched against."""
    quoted: str
    root: str
    is_in_worktree: bool


def fire(project: Project, session: AgentSession, line: str, folder: str) -> None:
    """Starts each trigger that matches, once, and waits a while for those that print."""
    names = find_triggers(project, "command")
    if not names:
        return
    triggers = trusted_config(project).triggers
    commands = _list_commands(project, line, folder)
    awaited = []
    for name in names:
        matched = next((command for command in commands if matches(triggers[name].match or "", command.text)), None)
        if matched:
            event = _build_event(project, session, matched)
            process = dispatch.start_in_background(project, event, module=__name__, trigger=name)
            awaited += [process] if triggers[name].deliver == "print" else []
    deadline = time.monotonic() + WAIT_SECONDS
    for process in awaited:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(max(deadline - time.monotonic(), 0))


def matches(pattern: str, command: str) -> bool:
    """Matches the whole command. Only `*` and `?` are special, and any run of blanks counts as one."""
    return fnmatch.fnmatchcase(" ".join(command.split()), " ".join(pattern.split()).replace("[", "[[]"))


def main(order: str) -> None:
    """Runs one trigger, in the background process that `fire` has started."""
    task = json.loads(order)
    project = Project(Repository.discover())
    message = dispatch.run_trigger(project, Event(**task["event"]), task["trigger"])
    # With its worktree, the message would also go to other sessions there.
    mail.post_at_once(project, message.replace(worktree=None))


def _list_commands(project: Project, line: str, folder: str) -> list[Observed]:
    """Lists each command of the line that runs in this repository, and then the line itself.

    `nice ./bin/deploy now` is there with and without `nice` and `./bin/`, and `git -C app tag` as `git tag` too.
    """
    places = Places(project)
    trail = follow_line(line, folder, {"HOME": os.environ.get("HOME", UNKNOWN)}, places)
    git_calls = [effect for effect in trail.effects if isinstance(effect, GitCall)]
    # Git's own options may send it to another checkout, so it counts only in its plain form.
    others = [call for call in trail.calls if call.program != "git"]
    calls = [((name, *call.words[1:]), call.folder) for call in others for name in (call.words[0], call.program)]
    calls += [(("git", git.command, *git.arguments), git.work_tree) for git in git_calls]
    commands = [(" ".join(words), shlex.join(words), where) for words, where in calls if where]
    commands.append((line, line, folder))
    located = {where: places.place(where) for where in {where for _text, _quoted, where in commands}}
    return [
        Observed(text=text, quoted=quoted, root=place.root, is_in_worktree=place.zone == "worktree")
        for text, quoted, where in commands
        if (place := located[where]).zone in ("main-checkout", "worktree") and os.path.lexists(f"{place.root}/.git")
    ]


def _build_event(project: Project, session: AgentSession, command: Observed) -> Event:
    checkout = project.repo.at(command.root)
    quoted = excerpt(command.quoted.replace(UNKNOWN, "…"), _LONGEST_COMMAND)
    return Event(
        name="command",
        owner=session.key if session.is_identified else project.agent or project.actor,
        commit=checkout.resolve("HEAD") or "",
        branch=refs.current_branch(checkout) or "",
        worktree=command.root if command.is_in_worktree else "",
        command=quoted.encode(errors="replace").decode(),
    )
