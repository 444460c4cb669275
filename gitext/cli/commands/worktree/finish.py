"""`worktree finish` lands branches and reports their outcomes."""

from __future__ import annotations

import sys

import click

from gitext.cli.options import dry_run_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session, describe_ending
from gitext.errors import GitextError
from gitext.forge.ci.pull_request_status import describe_state
from gitext.project.console import spell
from gitext.text import counted, shell_word, some
from gitext.workflow.finish import Ending, FinishOptions, Queued, finish_branches, list_finishable, list_stacks
from gitext.workflow.landing.cleanup import Finished
from gitext.workflow.landing.request_text import MAX_BODY, MAX_TITLE, Wording
from gitext.workflow.worktrees import trash


@click.command("finish", cls=ReplyCommand)
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--all", "wants_all", is_flag=True, help="Finish every worktree that has something to land.")
@click.option("--stack", is_flag=True, help="First land the worktrees that it is stacked on, each by its own gates.")
@click.option("--no-wait", is_flag=True, help="Return once it is queued. Finish again to see how it ended.")
@click.option("--squash/--no-squash", default=None, help="Land one commit, or do not, whatever the config says.")
@click.option("-m", "--message", "paragraphs", metavar="MESSAGE", multiple=True, help="Squash, with this message.")
@click.option("--keep", is_flag=True, help="Keep the worktree, on the new tip.")
@click.option("--accept-config", is_flag=True, help="Waive the old config or lint baseline, on record.")
@click.option("--draft", is_flag=True, help="Under the pull-request workflow, open it as a draft.")
@click.option("--auto", is_flag=True, help="Then leave the pull request to the forge's auto-merge, queue or train.")
@click.option("--title", metavar="TEXT", help="Set the pull request's title, also if it is open already.")
@click.option("--body", metavar="TEXT", help="Set its body, in place of the plan, the commits and the template.")
@dry_run_option
@click.pass_obj
def finish(
    session: Session,
    names: tuple[str, ...],
    wants_all: bool,
    stack: bool,
    no_wait: bool,
    squash: bool | None,
    paragraphs: tuple[str, ...],
    keep: bool,
    accept_config: bool,
    draft: bool,
    auto: bool,
    title: str | None,
    body: str | None,
    dry_run: bool,
) -> Reply:
    """Check a worktree's branch, land it on the default branch, and clean up."""
    if wants_all and names:
        raise session.usage_error("Give names or --all, not both.")
    message = "\n\n".join(paragraphs) if paragraphs else None
    if message is not None and (squash is False or wants_all or stack or len(names) > 1 or not message.strip()):
        raise session.usage_error("-m gives the message, not an empty one, for one branch that is squashed.")
    if (title, body) != (None, None) and (wants_all or stack or len(names) > 1):
        raise session.usage_error("--title and --body are for one pull request.")
    if title is not None and (len(title.strip().splitlines()) != 1 or len(title) > MAX_TITLE):
        raise session.usage_error(f"--title takes one line of up to {MAX_TITLE} characters.")
    if body and len(body) > MAX_BODY:
        raise session.usage_error(f"--body takes up to {MAX_BODY:,} characters.")
    if auto and draft:
        raise session.usage_error("A draft cannot be merged. Give --auto or --draft, not both.")
    project = session.project
    options = FinishOptions(accept_config=accept_config, draft=draft, dry_run=dry_run, wait=not no_wait)
    options = options.replace(squash=True if message else squash, message=message, keep=keep, stack=stack)
    options = options.replace(auto=auto, wording=Wording(title=title and title.strip(), body=body))
    resolved = [name and trash.resolve_name(project, name) for name in names]
    if stack and not wants_all and (chain := list_stacks(project, resolved or [None])) != [None]:
        return _finish_several(session, list(filter(None, chain)), options)
    if wants_all or len(names) > 1:
        return _finish_several(session, list_finishable(project) if wants_all else resolved, options)

    ((_name, ending),) = finish_branches(project, resolved or [None], options)
    if isinstance(ending, GitextError):
        raise ending
    return Reply(result=ending, text="\n".join([*_describe(ending, options), *session.shell.point_home(project.repo)]))


def _finish_several(session: Session, names: list[str], options: FinishOptions) -> Reply:
    """Shows each outcome as it comes, and fails at the end if any was a refusal."""
    endings: dict[str, Ending] = {}
    names = list(dict.fromkeys(names))
    for name, ending in finish_branches(session.project, names, options):
        endings[name or ""] = ending
        if session.wants_json:
            continue
        if isinstance(ending, GitextError):
            session.show_error(ending)
        else:
            session.show(Reply(result=ending, text="\n".join(_describe(ending, options))))
            # The caller may be killed before the last branch has landed.
            sys.stdout.flush()

    result = {"outcomes": [describe_ending(name, endings[name]) for name in names]}
    last_lines = session.shell.point_home(session.repo) if names else ["No worktree has anything to land."]
    refused = {name: ending for name in names if isinstance(ending := endings[name], GitextError)}
    if refused:
        gravest = max(refused.values(), key=lambda error: error.exit_status)
        raise gravest.replace(
            code="NOT_ALL_FINISHED",
            message=f"{len(refused)} of {counted(len(names), 'worktree')} did not finish: {some(list(refused))}.",
            details=last_lines,
            fields=result,
        )
    return Reply(result=result, text="\n".join(last_lines))


def _describe(ending: Finished | Queued, options: FinishOptions) -> list[str]:
    if isinstance(ending, Queued):
        again = spell("git repo worktree finish") + (f" {shell_word(ending.name)}" if ending.name else "")
        if ending.held:
            return [f"{ending.branch} is waiting for review, and lands on {ending.default_branch} once approved."]
        return [f"Queued {ending.branch} for {ending.default_branch}. To wait for it and clean up: {again}"]
    if options.dry_run:
        subject = f"{counted(ending.commits, 'commit')} of {ending.branch}"
        return [
            f"Would check {subject} for {ending.default_branch}.",
            *_describe_resolved(ending, "Would resolve"),
            *ending.notices,
        ]
    stays = [f"Its worktree stays: {ending.kept_because}."] if ending.kept_because and ending.name else []
    return [_describe_outcome(ending), *_describe_resolved(ending, "Resolved"), *ending.notices, *stays]


def _describe_resolved(finished: Finished, verb: str) -> list[str]:
    return [f"{verb} {file.path} ({file.rule})." for file in finished.resolved]


def _describe_outcome(finished: Finished) -> str:
    if pull := finished.pull_request:
        state = describe_state(pull, finished.auto_merge) if finished.auto_merge else pull.state
        lines = [f"The pull request for {finished.branch} is {state}: {pull.url}"]
        if pull.state == "open":
            wait = f"{spell('git repo pr wait --merged')} {shell_word(finished.branch or pull.head_branch)}"
            lines.append(f"Once it is merged, run finish again. To wait for that: {wait}")
        return "\n".join(lines)
    if not finished.commits or not finished.commit:
        return f"{finished.branch} has nothing that {finished.default_branch} lacks."
    company = f", with {counted(finished.batch - 1, 'other branch', 'other branches')}" if finished.batch > 1 else ""
    names = ", ".join(dict.fromkeys(check.name for check in finished.checks))
    passed = f"\nPassed: {names}." if names else ""
    commits = counted(finished.commits, "commit")
    return (
        f"Landed {finished.branch} on {finished.default_branch} as {finished.commit[:10]} ({commits}{company}).{passed}"
    )
