"""Fires the triggers that wait for an event. Without a trigger, each call only reads the config.

Call these with no lock held. None of them raises.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from gitext.checks.triggers import dispatch
from gitext.checks.triggers.model import Event, find_triggers
from gitext.git import refs, remotes, worktrees
from gitext.git.push_updates import remote_named
from gitext.project.config.model import EventName
from gitext.project.project import Project


def fire_event(project: Project, event: Event, *, once: str = "", can_print: bool = True) -> None:
    """Fires the event's triggers. With `once`, it does so only the first time that this clone sees that key."""

    def fire() -> None:
        awaits_ci = event.name == "pushed" and find_triggers(project, "ci-finished")
        names = find_triggers(project, event.name)
        if not (awaits_ci or names):
            return

        if awaits_ci:
            dispatch.remember_push(project, event)
        if names:
            dispatch.fire(project, event, names, once, can_print=can_print)

    _warn_on_failure(project, fire)


def build_own_event(project: Project, name: EventName, commit: str, **facts: str) -> Event:
    """Returns an event that belongs to whoever is acting, in the worktree that has its branch."""
    branch = facts.get("branch")
    checkouts = worktrees.checkouts(project.repo) if branch else []
    path = next((checkout.path for checkout in checkouts if checkout.branch == branch and not checkout.is_main), "")
    return Event(name=name, owner=project.agent or project.actor, commit=commit, worktree=path, **facts)


def pushed(project: Project, remote: str, branch: str, commit: str) -> None:
    def fire() -> None:
        if _has_push_triggers(project):
            fire_event(project, build_own_event(project, "pushed", commit, branch=branch, remote=remote))

    _warn_on_failure(project, fire)


def about_to_push(project: Project, remote: str, updates: Sequence[refs.RefUpdate]) -> None:
    """Leaves a process behind to see how a plain `git push` ends, as git has no hook after it."""

    def watch() -> None:
        # gitext's own pushes tell of themselves.
        if os.environ.get(remotes.SHARES_ITSELF) or not _has_push_triggers(project):
            return

        name = remote_named(project.repo, remote)
        moves = [
            update
            for update in updates
            if update.new and update.new != update.old and update.ref.startswith(refs.HEADS)
        ]
        if name and moves:
            dispatch.follow_push(project, build_own_event(project, "pushed", "", remote=name), moves)

    _warn_on_failure(project, watch)


def ci_seen(project: Project, commit: str, state: str, results: Callable[[], str]) -> None:
    """Fires `ci-finished` once CI has ended. `results` returns a text that changes when a job runs again."""

    def fire() -> None:
        if state in ("success", "failure", "cancelled") and find_triggers(project, "ci-finished"):
            push = dispatch.remembered_push(project, commit) or build_own_event(project, "pushed", commit)
            fire_event(project, push.replace(name="ci-finished", result=state), once=f"{commit} {results()}")

    _warn_on_failure(project, fire)


def needs_person(
    project: Project, reason: str, message: str, *, branch: str = "", commit: str = "", once: str = ""
) -> None:
    """Fires `needs-person`, always in the background, as a notifier must not hold up the work.

    `reason` is one word, such as "blocked", "review" or "question". `message` is what to tell the person.
    """

    def fire() -> None:
        if find_triggers(project, "needs-person"):
            event = build_own_event(project, "needs-person", commit, branch=branch, result=reason, message=message)
            fire_event(project, event, once=once, can_print=False)

    _warn_on_failure(project, fire)


def _has_push_triggers(project: Project) -> bool:
    return bool(find_triggers(project, "pushed") or find_triggers(project, "ci-finished"))


def _warn_on_failure(project: Project, action: Callable[[], None]) -> None:
    """Runs the action and only warns if it fails: the event has happened, and its command must still say so."""
    try:
        action()
    except (Exception, KeyboardInterrupt) as error:
        project.listener.warn(f"A trigger did not run to its end: {str(error) or 'it was interrupted.'}")
