"""Examines an installation, and repairs what can be repaired without losing work."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from gitext.errors import GitextError, Refusal
from gitext.gates.guard import unseen_moves
from gitext.git import blanked_settings, worktrees
from gitext.project.config.loading import CONFIG_PATH, ConfigError
from gitext.project.console import spell
from gitext.project.project import Project
from gitext.project.sharing import write_access
from gitext.setup import codex_sandbox, hooks, server, shims, stamp, unstarted_hooks
from gitext.setup.agent_files.sync import find_outdated, is_set_up, sync_agent_files
from gitext.setup.hook_probe import probe_hook
from gitext.setup.init import install
from gitext.setup.stamp import Installation
from gitext.text import counted, printable
from gitext.value import Value
from gitext.workflow.lander import process
from gitext.workflow.landing import branch_move, lander_state, queue_overview
from gitext.workflow.worktrees import prune, restore, stray_folders


class Diagnosis(Value):
    """One thing that `doctor` found."""

    topic: str
    status: Literal["ok", "problem", "fixed"]
    text: str


def examine_installation(project: Project, *, fix: bool) -> list[Diagnosis]:
    """Examines each part, and with `fix` repairs it. If a problem remains, a Refusal holds every finding."""
    findings: list[Diagnosis] = []
    # An interrupted landing comes before the two that it can cause.
    clone_steps = (
        (_examine_hooks, _reinstall),
        (_examine_hook_starts, unstarted_hooks.try_again),
        (_examine_landing, branch_move.recover),
        (_examine_default_branch, unseen_moves.accept_current_tip),
        (_examine_worktree_links, restore.reconnect_displaced),
        (_examine_worktrees, prune.prune_worktrees),
        (_examine_stray_folders, stray_folders.delete_empty_strays),
        (_examine_agent_files, sync_agent_files),
        (_examine_queue, _revive_lander),
        (_examine_write_access, None),
    )
    is_server = server.is_installed(project)
    for examine, repair in (
        (_examine_config, None),
        *([(_examine_server_hook, server.install)] if is_server else []),
        *(clone_steps if stamp.read(project) or not is_server else ()),
    ):
        found = examine(project)
        if fix and repair and _select_problems(found):
            try:
                repair(project)
            except GitextError as error:
                project.listener.warn(f"{error.message} {error.remediation}".strip())
            after = examine(project)
            found = [
                problem.replace(status="fixed") for problem in _select_problems(found) if problem not in after
            ] + after
        findings += found

    if problems := _select_problems(findings):
        needs_a_person = fix or all(problem.topic == "config" for problem in problems)
        raise Refusal(
            "PROBLEMS_FOUND",
            f"doctor found {counted(len(problems), 'problem')}.",
            details=describe_diagnoses(findings),
            fields={"findings": findings},
            remediation="Correct the cause, then run: git repo doctor" if needs_a_person else "git repo doctor --fix",
        )
    return findings


def describe_diagnoses(findings: list[Diagnosis]) -> list[str]:
    return [f"{finding.status:8} {finding.text}" for finding in findings]


def _select_problems(findings: list[Diagnosis]) -> list[Diagnosis]:
    return [finding for finding in findings if finding.status == "problem"]


def _report_ok(topic: str, text: str) -> Diagnosis:
    return Diagnosis(topic=topic, status="ok", text=text)


def _report_problem(topic: str, text: str) -> Diagnosis:
    return Diagnosis(topic=topic, status="problem", text=text)


def _examine_config(project: Project) -> list[Diagnosis]:
    try:
        project.checkout_config()
        workflow = project.gate_config().workflow
    except ConfigError as error:
        return [_report_problem("config", " ".join([error.message, *error.details]))]
    return [_report_ok("config", f"The config is valid. The workflow is {workflow}.")]


def _examine_hooks(project: Project) -> list[Diagnosis]:
    installed = stamp.read(project)
    if installed is None:
        return [_report_problem("hooks", "The hooks are not installed.")]
    current = hooks.plan_installation(project, allow_config_hooks=installed.method == "config")
    with ThreadPoolExecutor() as pool:
        findings = list(pool.map(lambda event: _examine_hook(project, installed, event), current.events))
    if installed.is_from_another_gitext:
        findings.append(_report_ok("hooks", f"The hooks start another copy of gitext, at {installed.package}."))
    elif _is_out_of_date(project, installed, current):
        findings.append(_report_problem("hooks", "The hooks are out of date."))
    if note := current.other_hooks_note:
        findings.append(_report_ok("hooks", note))
    return findings


def _is_out_of_date(project: Project, installed: Installation, current: Installation) -> bool:
    # One environment's interpreter has several names, and only a redirect depends on where the other hooks are.
    current = current.replace(python=installed.python, is_only_ref_hook=installed.is_only_ref_hook)
    if installed.method != "redirect":
        current = current.replace(other_hooks=installed.other_hooks)
    return installed != current or not shims.are_current(project, installed)


def _examine_hook(project: Project, installed: Installation, event: str) -> Diagnosis:
    if installed.method != "config" and blanked_settings.is_blanked(project.repo, "core.hooksPath"):
        cause = blanked_settings.describe("core.hooksPath")
        return _report_problem("hooks", f"The {event} hook is off. {cause} For Gemini: git repo agents sync")
    # Without this look first, the probe could set off whatever has taken our place.
    is_connected = hooks.is_connected(project, installed, event)
    fault = probe_hook(project, installed, event) if is_connected else "it is missing, or something has taken its place"
    if fault:
        return _report_problem("hooks", f"The {event} hook does not work: {fault.rstrip('.')}.")
    return _report_ok("hooks", f"The {event} hook fires.")


def _examine_hook_starts(project: Project) -> list[Diagnosis]:
    failure = unstarted_hooks.describe_last_failure(project)
    return [_report_problem("hooks", failure)] if failure else []


def _examine_server_hook(project: Project) -> list[Diagnosis]:
    if fault := server.find_fault(project):
        return [_report_problem("hooks", f"The {stamp.SERVER_EVENT} hook does not work: {fault.rstrip('.')}.")]
    return [_report_ok("hooks", f"The {stamp.SERVER_EVENT} hook fires.")]


def _reinstall(project: Project) -> None:
    install(project, hooks.plan_installation(project))


def _examine_landing(project: Project) -> list[Diagnosis]:
    return [_report_problem("landing", "A landing was interrupted.")] if branch_move.needs_recovery(project) else []


def _examine_queue(project: Project) -> list[Diagnosis]:
    found = queue_overview.gather_queue(project)
    if unserved := queue_overview.describe_unserved(found):
        return [_report_problem("queue", spell(line)) for line in unserved]
    if found.lander == "stopped":
        return [_report_problem("queue", "The lander is stopped, so the next branch would wait for it.")]
    served = f"A lander is at work for {counted(len(found.branches), 'branch', 'branches')}."
    return [_report_ok("queue", served if found.branches else "Nobody is waiting to land.")]


def _revive_lander(project: Project) -> None:
    for view in project.list_views():
        lander_state.resume_if_stopped(view)
        process.ensure_running(view)


def _examine_default_branch(project: Project) -> list[Diagnosis]:
    branch = project.default_branch
    if move := unseen_moves.unguarded_move(project):
        old, new = (commit[:12] if commit else "nothing" for commit in (move.old, move.new))
        text = f"{branch} moved around the guard, from {old} to {new}. --fix accepts where it is, and moves nothing."
        return [_report_problem("default-branch", text)]
    tip = project.default_tip()
    if not (tip and (project.repo.read_file(tip, CONFIG_PATH) is not None or _has_local_config(project))):
        return [_report_ok("default-branch", f"The guard is off until {CONFIG_PATH} is committed on {branch}.")]
    return [_report_ok("default-branch", f"No move of {branch} around the guard is on record.")]


def _has_local_config(project: Project) -> bool:
    return worktrees.is_ignored_at_home(project.repo, CONFIG_PATH)


def _examine_write_access(project: Project) -> list[Diagnosis]:
    if not write_access.keeps_records_local(project):
        return []
    return [_report_ok("records", f"{write_access.describe(project)} `sync` tries again.")]


def _examine_agent_files(project: Project) -> list[Diagnosis]:
    if not is_set_up(project):
        return [_report_ok("agents", "No coding agent is set up in this checkout; `agents sync` does that.")]
    try:
        found = find_outdated(project)
    except ConfigError:
        return []
    except Refusal as refusal:
        return [_report_problem("agents", refusal.message)]
    if changes := found.changes:
        return [
            _report_problem("agents", f"Agent files are out of date: {', '.join(change.path for change in changes)}.")
        ]
    findings = [_report_ok("agents", "The agent files are current.")]
    if "codex" in found.hosts:
        findings.append(_report_ok("agents", f"Codex's sandbox needs: {codex_sandbox.spell_command(project)}"))
    return findings


def _examine_worktree_links(project: Project) -> list[Diagnosis]:
    cause = "as after a move. If this is a container, they are right outside it and need no repair"
    return [
        _report_problem("worktrees", f"Git's links to the worktree {worktree.name} name another place, {cause}.")
        for worktree in restore.find_displaced(project)
    ]


def _examine_stray_folders(project: Project) -> list[Diagnosis]:
    advice = {True: "It holds no file, so --fix deletes it.", False: "Take what you need from it, then delete it."}
    return [
        _report_problem("worktrees", f"{printable(path)} is no worktree. {advice[stray_folders.is_empty(path)]}")
        for path in stray_folders.find_strays(project)
    ]


def _examine_worktrees(project: Project) -> list[Diagnosis]:
    stale = prune.find_stale(project)
    problems = [
        _report_problem("worktrees", f"The worktree {worktree.name} is stale: {worktree.reason.rstrip('.')}.")
        for worktree in stale
    ]
    return problems or [_report_ok("worktrees", "No worktree is stale.")]
