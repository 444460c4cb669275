"""`work` keeps workers busy on the plans that are ready, and lands what they make."""

from __future__ import annotations

import os
import shutil

import click

from gitext.agents.fleet import assignments, permissions, runners
from gitext.agents.fleet.dispatcher import Dispatcher, WorkReport
from gitext.agents.fleet.runners import Runner
from gitext.agents.fleet.settings import WorkSettings
from gitext.agents.fleet.tmux import TmuxLauncher
from gitext.agents.fleet.workers import BackgroundLauncher
from gitext.cli.options import dry_run_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.cli.work_display import WorkDisplay, describe_assignment
from gitext.errors import EnvironmentFailure, GitextError, Interrupted, NoAnswer, Refusal, UsageError
from gitext.plans import catalog, revisions
from gitext.plans.work.board import Board
from gitext.project.console import spell
from gitext.project.project import Project
from gitext.text import counted, shell_word, some

_WAITING_SHOWN = 10


class WorkCommand(ReplyCommand):
    """Keeps the words after `--` apart from the ids, which click would take for more of them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:split])
        ctx.params["command"] = tuple(args[split + 1 :])
        return rest


@click.command("work", cls=WorkCommand)
@click.argument("given", metavar="[ID]... [-- COMMAND...]", nargs=-1)
@click.option("-n", "slots", type=click.IntRange(min=1), default=1, metavar="N", help="Run N workers at once, not one.")
@click.option("--agent", metavar="HOST", help="Run this coding agent, or this entry of [agents.runners].")
@click.option("--attempts", type=click.IntRange(min=1), default=3, metavar="N", help="Block a plan after N, not 3.")
@click.option("--timeout", type=click.FloatRange(min=0, min_open=True), metavar="SECONDS", help="End a slower worker.")
@click.option("--follow", is_flag=True, help="Wait for more plans, until Ctrl-C.")
@click.option("--tmux", is_flag=True, help="Give each worker a window to watch and type into.")
@click.option("--push", is_flag=True, help="Push each landing, and take in those of other clones.")
@click.option("--local", is_flag=True, help="Claim without the remote. Another clone may take the same plan.")
@click.option("--events", is_flag=True, help="Print JSON Lines as things happen.")
@dry_run_option
@click.pass_obj
def work(
    session: Session,
    given: tuple[str, ...],
    command: tuple[str, ...],
    slots: int,
    agent: str | None,
    attempts: int,
    timeout: float | None,
    follow: bool,
    tmux: bool,
    push: bool,
    local: bool,
    events: bool,
    dry_run: bool,
) -> Reply | None:
    """Run a worker on each plan that is ready, and land its work."""
    session.refuse_empty({"--agent": agent})
    if bool(agent) == bool(command):
        raise session.usage_error("Say what works on a plan: either --agent HOST, or a command after --.")
    if events and session.wants_json:
        raise session.usage_error("Give --events or --json, not both.")
    # A landing may remove the worktree that this runs in.
    home = session.project.from_home()
    display = WorkDisplay(home, wants_events=events)
    project = Project(home.repo, display)
    config = project.gate_config()
    runner = runners.find_runner(config, agent) if agent else _build_runner(command)
    if push and not project.remote:
        raise EnvironmentFailure("NO_REMOTE", "There is no remote to push to.", remediation="git remote add origin URL")
    folder = home.repo.root or home.repo.git_dir
    # In a window, an agent can ask for what it lacks.
    if agent and not tmux and agent not in config.agents.runners:
        permissions.refuse_unpermitted(agent, folder)
    windows = TmuxLauncher(folder, pipes_brief=runner.interactive is None) if tmux else None
    settings = WorkSettings(
        command=(windows and runner.interactive) or runner.arguments,
        agent=runner.agent,
        launcher=windows or BackgroundLauncher(),
        slots=slots,
        attempts=attempts,
        plans=tuple(_resolve_plan(project, word) for word in given),
        timeout=timeout,
        follows=follow,
        pushes=push,
        local=local,
    )
    if dry_run:
        return _describe_dry_run(project, settings)

    if windows and windows.session:
        session.console.say(f"To watch the workers: tmux attach -t {windows.session}")
    os.chdir(folder)
    try:
        with display.open():
            report = Dispatcher(project, settings, display).run()
    except KeyboardInterrupt:
        message = "Interrupted. The workers were ended; their worktrees and claims stay."
        raise Interrupted("INTERRUPTED", message, remediation="Run it again to carry on.", retryable=True) from None
    result = _build_result(project, report)
    if events:
        display.emit("end", **result)
    if error := _find_failure(project, settings, report, _spell_worker(agent, command, tmux=tmux)):
        raise error.with_fields(**result)
    return None if events else Reply(result=result, text=spell("\n".join(_summarise(report))))


def _build_runner(command: tuple[str, ...]) -> Runner:
    """Finds the program from here, as it would fail only later, in each worktree."""
    program = shutil.which(command[0])
    if program is None:
        raise UsageError(
            "COMMAND_NOT_RUN",
            f"{command[0]} cannot be run: there is no such program, or it is not executable.",
            remediation="Give the program and each of its arguments as separate words after --",
        )
    return Runner(agent=os.environ.get("GITEXT_AGENT") or "worker", arguments=(os.path.abspath(program), *command[1:]))


def _resolve_plan(project: Project, given: str) -> str:
    """Refuses an archived plan. One that is done is accepted, so that a killed command can be run again."""
    plan_id = catalog.resolve(project, given)
    front = revisions.load(project, plan_id).document.front
    if front.archived and front.status != "done":
        raise Refusal("PLAN_ARCHIVED", f"{plan_id} is archived.", remediation=f"git repo plan restore {plan_id}")
    return plan_id


def _spell_worker(agent: str | None, command: tuple[str, ...], *, tmux: bool) -> str:
    """Returns the end of a command line that runs the same worker again."""
    words = [*(["--tmux"] if tmux else []), *(["--agent", agent] if agent else ["--", *command])]
    return " ".join(map(shell_word, words))


def _describe_dry_run(project: Project, settings: WorkSettings) -> Reply:
    ready = [entry.id for entry in Board(project).ranked() if not entry.blockers]
    plans = [plan for plan in dict.fromkeys([*assignments.list_plans(project), *ready]) if settings.wants(plan)]
    words = " ".join(map(shell_word, settings.command))
    text = f"Would begin with {some(plans, settings.slots)}, and run: {words}" if plans else "No plan is ready."
    return Reply(result={"ready": plans, "command": settings.command, "dry_run": True}, text=text)


def _build_result(project: Project, report: WorkReport) -> dict[str, object]:
    ended = {
        stage: [describe_assignment(project, each, stage) for each in report.ended if each.stage == stage]
        for stage in ("landed", "blocked", "dropped")
    }
    held = [describe_assignment(project, assignment, "held") for assignment in report.held]
    return {**ended, "held": held, "waiting": report.waiting}


def _summarise(report: WorkReport) -> list[str]:
    landed = sum(assignment.stage == "landed" for assignment in report.ended)
    is_idle = not (report.ended or report.held)
    lines = ["No plan is ready." if is_idle else f"{counted(landed, 'plan')} landed."]
    for assignment in report.held:
        if hold := assignment.hold:
            lines.append(f"{assignment.plan} is held. {hold.message} {hold.remediation}".strip())
    for entry in report.waiting[:_WAITING_SHOWN]:
        if entry.blockers:
            blocker = entry.blockers[0]
            lines.append(f"{entry.id} is not ready. {blocker.message} {blocker.command or ''}".strip())
    if len(report.waiting) > _WAITING_SHOWN:
        lines.append(f"{len(report.waiting) - _WAITING_SHOWN} more: git repo next")
    return lines


def _find_failure(project: Project, settings: WorkSettings, report: WorkReport, worker: str) -> GitextError | None:
    last_endings = {assignment.plan: assignment for assignment in report.ended}
    blocked = [plan for plan, assignment in last_endings.items() if assignment.stage == "blocked"]
    logs = [f"Log: {assignments.locate_log(project, plan)}" for plan in blocked]
    again = f"git repo work {' '.join(blocked)} {worker}"
    if report.fault and report.fault.code == "WORKER_FAILED":
        return report.fault.with_details(*logs).replace(remediation=f"Then give them new attempts: {again}")
    if report.fault:
        return report.fault
    if blocked:
        return Refusal(
            "NOT_ALL_FINISHED",
            f"{counted(len(blocked), 'plan is', 'plans are')} blocked: {some(blocked)}.",
            details=[*_summarise(report), *logs],
            remediation=f"Mend the worktree and finish it, or give it new attempts: {again}",
        )
    for assignment in report.held:
        if assignment.hold and assignment.hold.status >= EnvironmentFailure.exit_status:
            return assignment.hold.to_error()
    if settings.plans and report.waiting:
        message = f"{some([entry.id for entry in report.waiting])} did not get ready."
        return NoAnswer("NOTHING_READY", message, details=_summarise(report), remediation="git repo next")
    return None
