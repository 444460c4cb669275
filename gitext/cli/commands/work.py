"""`work` keeps workers busy on the plans that are ready, and lands what they make."""

from __future__ import annotations

import os
import shutil

import click

from gitext.agents.fleet import assignments, permissions, runners
from gitext.agents.fleet.dispatcher import WorkReport
from gitext.agents.fleet.runners import Runner
from gitext.agents.fleet.settings import WorkSettings
from gitext.agents.fleet.tmux import TmuxLauncher
from gitext.agents.fleet.work_loop import WorkLoop
from gitext.agents.fleet.workers import BackgroundLauncher
from gitext.cli.options import all_repos_option, dry_run_option, refuse_empty
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session, list_members
from gitext.cli.work_display import WorkDisplay, describe_assignment
from gitext.errors import EnvironmentFailure, GitextError, Interrupted, NoAnswer, Refusal, UsageError
from gitext.plans import catalog, revisions
from gitext.plans.backlogs import Backlogs
from gitext.plans.work.board import BoardEntry
from gitext.plans.work.given_up import ANY_WORKER
from gitext.plans.work.joint_board import JointBoard, JointEntry
from gitext.project import siblings
from gitext.project.console import spell
from gitext.project.project import Project
from gitext.project.siblings import Member
from gitext.setup.refresh import refresh_hooks
from gitext.text import counted, shell_word, some

_WAITING_SHOWN = 10

Reports = dict[Member, WorkReport]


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
@click.option(
    "--agent", metavar="HOST", callback=refuse_empty, help="Run this coding agent, or this entry of [agents.runners]."
)
@click.option("--attempts", type=click.IntRange(min=1), default=3, metavar="N", help="Block a plan after N, not 3.")
@click.option("--timeout", type=click.FloatRange(min=0, min_open=True), metavar="SECONDS", help="End a slower worker.")
@click.option("--follow", is_flag=True, help="Wait for more plans, until Ctrl-C.")
@click.option("--tmux", is_flag=True, help="Give each worker a window to watch and type into.")
@click.option("--push", is_flag=True, help="Push each landing, and take in those of other clones.")
@click.option("--local", is_flag=True, help="Claim without the remote. Another clone may take the same plan.")
@click.option("--events", is_flag=True, help="Print JSON Lines as things happen.")
@all_repos_option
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
    all_repos: bool,
    dry_run: bool,
) -> Reply | None:
    """Run a worker on each plan that is ready, and land its work."""
    if bool(agent) == bool(command):
        raise session.usage_error("Say what works on a plan: either --agent HOST, or a command after --.")
    if events and session.wants_json:
        raise session.usage_error("Give --events or --json, not both.")
    # A landing may remove the worktree that this runs in.
    home = session.project.from_home()
    display = WorkDisplay(wants_events=events)
    project = Project(home.repo, display)
    config = project.gate_config()
    runner = runners.find_runner(config, agent) if agent else _build_runner(command)
    if push and not project.remote:
        raise EnvironmentFailure("NO_REMOTE", "There is no remote to push to.", remediation="git remote add origin URL")
    folder = home.repo.root or home.repo.git_dir
    members = list_members(project, all_repos=all_repos)
    for sibling in members[1:]:
        refresh_hooks(sibling.project)
    named = _resolve_plans(members, given)
    switches = {"--all-repos": all_repos, "--tmux": tmux, "--push": push, "--local": local}
    flags = [flag for flag, is_given in switches.items() if is_given]
    # In a window, an agent can ask for what it lacks.
    if agent and not tmux and agent not in config.agents.runners:
        for member in named:
            permissions.refuse_unpermitted(agent, member.path, [*given, *flags])
    windows = TmuxLauncher(folder, pipes_brief=runner.interactive is None) if tmux else None
    shared = WorkSettings(
        command=(windows and runner.interactive) or runner.arguments,
        agent=runner.agent,
        launcher=windows or BackgroundLauncher(),
        attempts=attempts,
        is_selective=bool(given),
        timeout=timeout,
        follows=follow,
        local=local,
    )
    settings = {
        member: shared.replace(plans=tuple(plans), pushes=push and bool(member.project.remote))
        for member, plans in named.items()
    }
    if dry_run:
        return _describe_dry_run(settings, shared.command, slots)

    if windows and windows.session:
        session.console.say(f"To watch the workers: tmux attach -t {windows.session}")
    os.chdir(folder)
    try:
        with display.open():
            reports = WorkLoop(settings, slots, display).run()
    except KeyboardInterrupt:
        message = "Interrupted. The workers were ended; their worktrees and claims stay."
        raise Interrupted("INTERRUPTED", message, remediation="Run it again to carry on.", retryable=True) from None
    result = _build_result(reports)
    if events:
        display.emit("end", **result)
    worker = _spell_worker(agent, command, flags)
    if error := _find_failure(reports, worker, is_selective=bool(given)):
        raise error.with_fields(**result)
    return None if events else Reply(result=result, text=spell("\n".join(_summarise(reports, worker))))


def _build_runner(command: tuple[str, ...]) -> Runner:
    """Finds the program from here, as it would fail only later, in each worktree."""
    program = shutil.which(command[0])
    if program is None:
        raise UsageError(
            "COMMAND_NOT_RUN",
            f"{shell_word(command[0])} cannot be run: there is no such program, or it is not executable.",
            remediation="Give the program and each of its arguments as separate words after --",
        )
    return Runner(agent=os.environ.get("GITEXT_AGENT") or "worker", arguments=(os.path.abspath(program), *command[1:]))


def _resolve_plans(members: list[Member], given: tuple[str, ...]) -> dict[Member, list[str]]:
    """Sorts the named plans by repository. A sibling is then left out unless one of its plans is named."""
    named: dict[Member, list[str]] = {member: [] for member in members}
    backlogs = Backlogs(members[0].project)
    for word in given:
        name, wanted = siblings.split_name(word)
        label = backlogs.follow(backlogs.home, name).name
        member = next((member for member in members if member.name == label), None)
        if member is None:
            hint = "git repo work -h"
            raise UsageError("USAGE", f"{word} is in another repository, so add --all-repos.", remediation=hint)
        try:
            named[member].append(_resolve_plan(member.project, wanted))
        except Refusal as refusal:
            raise member.restate(refusal) from None
    return {member: plans for member, plans in named.items() if plans or not given or member.name is None}


def _resolve_plan(project: Project, given: str) -> str:
    """Refuses an archived plan. One that is done is accepted, so that a killed command can be run again."""
    plan_id = catalog.resolve(project, given)
    front = revisions.load(project, plan_id).document.front
    if front.archived and front.status != "done":
        raise Refusal("PLAN_ARCHIVED", f"{plan_id} is archived.", remediation=f"git repo plan restore {plan_id}")
    return plan_id


def _spell_worker(agent: str | None, command: tuple[str, ...], flags: list[str]) -> str:
    """Returns the end of a command line that runs the same worker again."""
    words = [*flags, *(["--agent", agent] if agent else ["--", *command])]
    return " ".join(map(shell_word, words))


def _describe_dry_run(settings: dict[Member, WorkSettings], command: tuple[str, ...], slots: int) -> Reply:
    begun = [(member, plan) for member in settings for plan in assignments.list_plans(member.project)]
    ready = [(each.member, each.entry.id) for each in JointBoard(list(settings)).ranked() if not each.entry.blockers]
    plans = [member.qualify(plan) for member, plan in dict.fromkeys([*begun, *ready]) if settings[member].wants(plan)]
    words = " ".join(map(shell_word, command))
    text = f"Would begin with {some(plans, slots)}, and run: {words}" if plans else "No plan is ready."
    return Reply(result={"ready": plans, "command": command, "dry_run": True}, text=text)


def _list_waiting(reports: Reports) -> list[BoardEntry]:
    return [
        JointEntry(member=member, entry=entry).seen_from_home()
        for member, report in reports.items()
        for entry in report.waiting
    ]


def _build_result(reports: Reports) -> dict[str, object]:
    ended = [(member, each) for member, report in reports.items() for each in report.ended]
    by_stage = {
        stage: [describe_assignment(member, each, stage) for member, each in ended if each.stage == stage]
        for stage in ("landed", "blocked", "dropped")
    }
    held = [describe_assignment(member, each, "held") for member, report in reports.items() for each in report.held]
    return {**by_stage, "held": held, "waiting": _list_waiting(reports)}


def _summarise(reports: Reports, worker: str) -> list[str]:
    landed = sum(assignment.stage == "landed" for report in reports.values() for assignment in report.ended)
    is_idle = not any(report.ended or report.held for report in reports.values())
    lines = ["No plan is ready." if is_idle else f"{counted(landed, 'plan')} landed."]
    for member, report in reports.items():
        for assignment in report.held:
            if hold := assignment.hold:
                advice = member.aim(hold.remediation)
                lines.append(f"{member.qualify(assignment.plan)} is held. {hold.message} {advice}".strip())
    waiting = _list_waiting(reports)
    for entry in waiting[:_WAITING_SHOWN]:
        if entry.blockers:
            blocker = entry.blockers[0]
            command = (blocker.command or "").replace(ANY_WORKER, worker)
            lines.append(f"{entry.id} is not ready. {blocker.message} {command}".strip())
    if len(waiting) > _WAITING_SHOWN:
        lines.append(f"{len(waiting) - _WAITING_SHOWN} more: {_spell_next(reports)}")
    return lines


def _spell_next(reports: Reports) -> str:
    return "git repo next --all-repos" if len(reports) > 1 else "git repo next"


def _find_failure(reports: Reports, worker: str, *, is_selective: bool) -> GitextError | None:
    last_stages = {(member, each.plan): each.stage for member, report in reports.items() for each in report.ended}
    given_up = [place for place, stage in last_stages.items() if stage == "blocked"]
    blocked = [member.qualify(plan) for member, plan in given_up]
    logs = [f"Log: {assignments.locate_log(member.project, plan)}" for member, plan in given_up]
    again = f"git repo work {' '.join(blocked)} {worker}"
    fault = next((member.restate(report.fault) for member, report in reports.items() if report.fault), None)
    if fault and fault.code == "WORKER_FAILED":
        return fault.with_details(*logs).replace(remediation=f"Then give them new attempts: {again}")
    if fault:
        return fault
    if blocked:
        return Refusal(
            "NOT_ALL_FINISHED",
            f"{counted(len(blocked), 'plan is', 'plans are')} blocked: {some(blocked)}.",
            details=[*_summarise(reports, worker), *logs],
            remediation=f"Mend the worktree and finish it, or give it new attempts: {again}",
        )
    for member, report in reports.items():
        for assignment in report.held:
            if assignment.hold and assignment.hold.status >= EnvironmentFailure.exit_status:
                return member.restate(assignment.hold.to_error())
    if is_selective and (waiting := _list_waiting(reports)):
        message = f"{some([entry.id for entry in waiting])} did not get ready."
        return NoAnswer("NOTHING_READY", message, details=_summarise(reports, worker), remediation=_spell_next(reports))
    return None
