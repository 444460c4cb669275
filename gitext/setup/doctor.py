"""Examines an installation, and repairs what can be repaired without losing work."""

from __future__ import annotations

from gitext.errors import GitextError, Refusal
from gitext.gates.guard import unseen_moves
from gitext.project.config.loading import CONFIG_PATH, ConfigError
from gitext.project.project import Project
from gitext.setup import hooks, server, shims, stamp
from gitext.setup.agent_files.sync import is_set_up, outdated, sync_agent_files
from gitext.setup.hook_probe import probe
from gitext.setup.init import install
from gitext.setup.stamp import Installation
from gitext.text import counted
from gitext.value import Value
from gitext.workflow.landing import branch_move
from gitext.workflow.worktrees import prune, reconnecting


class Finding(Value):
    """`status` is "ok", "problem" or "fixed"."""

    topic: str
    status: str
    text: str


def examine(project: Project, *, fix: bool) -> list[Finding]:
    """Raises a Refusal that holds every finding if a problem remains."""
    findings: list[Finding] = []
    # An interrupted landing comes before the two that it can cause.
    of_a_clone = (
        (_hooks, _reinstall),
        (_landing, branch_move.recover),
        (_default_branch, unseen_moves.accept_current_tip),
        (_worktree_links, reconnecting.reconnect),
        (_worktrees, prune.prune_worktrees),
        (_agent_files, sync_agent_files),
    )
    is_server = server.is_installed(project)
    for look, repair in (
        (_config, None),
        *([(_server_hook, server.install)] if is_server else []),
        *(of_a_clone if stamp.read(project) or not is_server else ()),
    ):
        found = look(project)
        if fix and repair and _problems(found):
            try:
                repair(project)
            except GitextError as error:
                project.listener.warn(f"{error.message} {error.remediation}".strip())
            after = look(project)
            found = [problem.replace(status="fixed") for problem in _problems(found) if problem not in after] + after
        findings += found

    if problems := _problems(findings):
        needs_a_person = fix or all(problem.topic == "config" for problem in problems)
        raise Refusal(
            "PROBLEMS_FOUND",
            f"doctor found {counted(len(problems), 'problem')}.",
            details=describe(findings),
            fields={"findings": findings},
            remediation="Correct the cause, then run: git repo doctor" if needs_a_person else "git repo doctor --fix",
        )
    return findings


def describe(findings: list[Finding]) -> list[str]:
    return [f"{finding.status:8} {finding.text}" for finding in findings]


def _problems(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.status == "problem"]


def _ok(topic: str, text: str) -> Finding:
    return Finding(topic=topic, status="ok", text=text)


def _problem(topic: str, text: str) -> Finding:
    return Finding(topic=topic, status="problem", text=text)


def _config(project: Project) -> list[Finding]:
    try:
        project.checkout_config()
        workflow = project.gate_config().workflow
    except ConfigError as error:
        return [_problem("config", " ".join([error.message, *error.details]))]
    return [_ok("config", f"The config is valid. The workflow is {workflow}.")]


def _hooks(project: Project) -> list[Finding]:
    installed = stamp.read(project)
    if installed is None:
        return [_problem("hooks", "The hooks are not installed.")]
    current = hooks.plan(project, allow_config_hooks=installed.method == "config")
    findings = [_hook(project, installed, event) for event in current.events]
    if installed.is_from_another_gitext:
        findings.append(_ok("hooks", f"The hooks start another copy of gitext, at {installed.package}."))
    elif _is_out_of_date(project, installed, current):
        findings.append(_problem("hooks", "The hooks are out of date."))
    if note := current.other_hooks_note:
        findings.append(_ok("hooks", note))
    return findings


def _is_out_of_date(project: Project, installed: Installation, current: Installation) -> bool:
    # One environment's interpreter has several names, and only a redirect depends on where the other hooks are.
    current = current.replace(python=installed.python, is_only_ref_hook=installed.is_only_ref_hook)
    if installed.method != "redirect":
        current = current.replace(other_hooks=installed.other_hooks)
    return installed != current or not shims.are_current(project, installed)


def _hook(project: Project, installed: Installation, event: str) -> Finding:
    # Without this look first, the probe could set off whatever has taken our place.
    is_connected = hooks.is_connected(project, installed, event)
    fault = probe(project, installed, event) if is_connected else "it is missing, or something has taken its place"
    if fault:
        return _problem("hooks", f"The {event} hook does not work: {fault.rstrip('.')}.")
    return _ok("hooks", f"The {event} hook fires.")


def _server_hook(project: Project) -> list[Finding]:
    if fault := server.fault(project):
        return [_problem("hooks", f"The {shims.SERVER_EVENT} hook does not work: {fault.rstrip('.')}.")]
    return [_ok("hooks", f"The {shims.SERVER_EVENT} hook fires.")]


def _reinstall(project: Project) -> None:
    install(project, hooks.plan(project))


def _landing(project: Project) -> list[Finding]:
    return [_problem("landing", "A landing was interrupted.")] if branch_move.needs_recovery(project) else []


def _default_branch(project: Project) -> list[Finding]:
    branch = project.default_branch
    if move := unseen_moves.unguarded_move(project):
        old, new = (commit[:12] if commit else "nothing" for commit in (move.old, move.new))
        text = f"{branch} moved around the guard, from {old} to {new}. --fix accepts where it is, and moves nothing."
        return [_problem("default-branch", text)]
    tip = project.default_tip()
    if not tip or project.repo.read_file(tip, CONFIG_PATH) is None:
        return [_ok("default-branch", f"The guard is off until {CONFIG_PATH} is committed on {branch}.")]
    return [_ok("default-branch", f"No move of {branch} around the guard is on record.")]


def _agent_files(project: Project) -> list[Finding]:
    if not is_set_up(project):
        return [_ok("agents", "No coding agent is set up in this checkout; `agents sync` does that.")]
    try:
        changes = outdated(project).changes
    except ConfigError:
        return []
    except Refusal as refusal:
        return [_problem("agents", refusal.message)]
    if changes:
        return [_problem("agents", f"Agent files are out of date: {', '.join(each.path for each in changes)}.")]
    return [_ok("agents", "The agent files are current.")]


def _worktree_links(project: Project) -> list[Finding]:
    cause = "as after a move. If this is a container, they are right outside it and need no repair"
    return [
        _problem("worktrees", f"Git's links to the worktree {worktree.name} name another place, {cause}.")
        for worktree in reconnecting.displaced(project)
    ]


def _worktrees(project: Project) -> list[Finding]:
    stale = prune.stale(project)
    problems = [
        _problem("worktrees", f"The worktree {each.name} is stale: {each.reason.rstrip('.')}.") for each in stale
    ]
    return problems or [_ok("worktrees", "No worktree is stale.")]
