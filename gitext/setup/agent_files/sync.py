"""Carries out `agents sync`, and takes it back for `uninstall`."""

from __future__ import annotations

import os

from gitext import files
from gitext.checks.commands import agent_workspace
from gitext.errors import Refusal
from gitext.git import worktrees
from gitext.project.project import Project
from gitext.setup import shims, stamp
from gitext.setup.agent_files import contents
from gitext.setup.agent_files.draft import Draft, FileChange
from gitext.setup.agent_files.layout import LAYOUTS, LOCAL_SETTINGS, detect_hosts
from gitext.value import Value
from gitext.workflow.worktrees import excludes


class Synced(Value):
    """What a sync changes: `changes` in files that get committed, `local_changes` in the main checkout's settings.

    `edited` names what differs from its source because someone edited it, which no sync puts right.
    """

    hosts: tuple[str, ...]
    changes: tuple[FileChange, ...]
    local_changes: tuple[FileChange, ...] = ()
    edited: tuple[str, ...] = ()


def sync_agent_files(project: Project, *, dry_run: bool = False) -> Synced:
    if dry_run:
        return _apply_drafts(project, *_draft_wanted_files(project), dry_run=True)
    with project.lock("install"):
        hosts, draft = _draft_wanted_files(project)
        files.write_atomically(_begun_path(project), " ".join(hosts).encode())
        synced = _apply_drafts(project, hosts, draft, dry_run=False)
        files.remove(_begun_path(project))
        shims.write_agent_shim(project, stamp.read(project))
    for checkout in worktrees.checkouts(project.repo):
        if checkout.exists:
            excludes.enable_codex_hooks(project, checkout.path)
    return synced


def find_outdated(project: Project) -> Synced:
    """Returns what a sync would change in committed files alone, so a fresh clone in CI gives the same answer."""
    hosts, draft = _draft_wanted_files(project)
    _warn_of_notes(project, draft)
    return Synced(hosts=hosts, changes=tuple(draft.changes()), edited=tuple(draft.edited))


def require_current(project: Project) -> Synced:
    found = find_outdated(project)
    if found.changes:
        raise Refusal(
            "AGENT_FILES_OUTDATED",
            "The agent files are out of date.",
            details=describe_changes(found.changes),
            fields={"changes": found.changes},
            remediation="git repo agents sync",
        )
    if found.edited:
        raise Refusal(
            "AGENT_FILES_OUTDATED",
            "Generated agent files were edited, and no longer follow their sources.",
            details=list(found.edited),
            fields={"changes": (), "edited": found.edited},
            remediation="Move each edit to its source and delete the edited copy, then run: git repo agents sync",
        )
    return found


def is_set_up(project: Project) -> bool:
    root = project.repo.root
    return root is not None and bool(contents.draft_shared_files(project, root, (), None).changes())


def remove_agent_files(project: Project, *, dry_run: bool) -> Synced:
    """Takes gitext's part out of every agent file. The caller holds the "install" lock."""
    root = project.repo.root or worktrees.main_root(project.repo)
    if root is None:
        return Synced(hosts=(), changes=())
    return _apply_drafts(project, (), contents.draft_shared_files(project, root, (), None), dry_run=dry_run)


def describe_changes(changes: tuple[FileChange, ...]) -> list[str]:
    return [f"{change.action:7} {change.path}" for change in changes]


def _draft_wanted_files(project: Project) -> tuple[tuple[str, ...], Draft]:
    root = project.repo.root
    if root is None:
        raise Refusal("NO_CHECKOUT", "Agent files belong in a checkout.", remediation="git worktree list")
    if os.path.realpath(root) == os.path.realpath(os.path.expanduser("~")):
        raise Refusal(
            "CHECKOUT_IS_HOME",
            "This checkout is your home folder, where agent files would apply to all your projects.",
            remediation="In a project's own repository, run: git repo agents sync",
        )
    config = project.checkout_config()
    hosts = _guess_hosts(project, root) if config.agents.hosts is None else tuple(dict.fromkeys(config.agents.hosts))
    reports_commands = agent_workspace.has_command_triggers(config, root, project.cache)
    is_resumed = os.path.exists(_begun_path(project))
    return hosts, contents.draft_shared_files(
        project, root, hosts, config.workflow, reports_commands=reports_commands, is_resumed=is_resumed
    )


def _guess_hosts(project: Project, root: str) -> tuple[str, ...]:
    """Returns the hosts that the checkout shows signs of, with those that an interrupted sync had chosen.

    What that sync wrote for its first host would otherwise pass for a sign that only that one is used.
    """
    likely = {*detect_hosts(root), *files.read_line(_begun_path(project)).split()}
    return tuple(name for name in LAYOUTS if name in likely)


def _begun_path(project: Project) -> str:
    return os.path.join(project.repo.git_dir, "gitext-hosts-begun")


def _apply_drafts(project: Project, hosts: tuple[str, ...], shared: Draft, *, dry_run: bool) -> Synced:
    local = _draft_local_settings(project, worktrees.main_root(project.repo) or shared.root, hosts)
    synced = Synced(hosts=hosts, changes=tuple(shared.changes()), local_changes=tuple(local.changes()))
    _warn_of_notes(project, shared)
    _warn_of_notes(project, local)
    if dry_run:
        return synced

    shared.save()
    for change in synced.local_changes:
        if change.action != "delete":
            excludes.exclude(project, change.path)
    local.save()
    for change in synced.local_changes:
        if change.action == "delete":
            excludes.stop_excluding(project, change.path)
    return synced


def _draft_local_settings(project: Project, root: str, hosts: tuple[str, ...]) -> Draft:
    untouched = Draft(root)
    if os.path.realpath(root) == os.path.realpath(os.path.expanduser("~")) or not untouched.is_inside(LOCAL_SETTINGS):
        return untouched
    if "claude-code" in hosts and project.repo.read_file("HEAD", untouched.resolve(LOCAL_SETTINGS)) is not None:
        untouched.notes.append(f"{LOCAL_SETTINGS} is committed, so Claude Code goes on making its own worktrees.")
        return untouched
    return contents.draft_local_settings(root, hosts)


def _warn_of_notes(project: Project, draft: Draft) -> None:
    for note in draft.list_notes():
        project.listener.warn(note)
