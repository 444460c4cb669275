"""`worktree add` makes a worktree, and `worktree adopt` takes on one that was made by hand."""

from __future__ import annotations

import click

from gitext.cli.commands.worktree.list import describe_worktree
from gitext.cli.commands.worktree.tie import phase_option, plan_option
from gitext.cli.reply_command import ReplyCommand
from gitext.cli.session import Reply, Session
from gitext.errors import GitextError, UsageError
from gitext.project.console import spell
from gitext.text import counted, shell_word
from gitext.workflow.worktrees.add import add_worktree, adopt_worktree
from gitext.workflow.worktrees.plan_link import add_tied_worktree
from gitext.workflow.worktrees.pull_request_checkout import add_for_pull_request

owner_option = click.option("--owner", metavar="NAME", help="Who works there; by default you, or the agent.")


@click.command("add", cls=ReplyCommand)
@click.argument("name")
@click.option("--branch", metavar="BRANCH", help="Name its branch, or take one that exists here or on the remote.")
@click.option("--base", metavar="REF", help="Start here, not at the default branch.")
@click.option("--onto", metavar="BRANCH", help="Start from this branch and land on it, by its config.")
@click.option("--carry", is_flag=True, help="Move the main checkout's uncommitted changes into it.")
@click.option("--pr", "number", metavar="N", type=click.IntRange(min=1), help="Check out this pull or merge request.")
@click.option("--trust", is_flag=True, help="With --pr, copy your ignored files to a fork's code and run setup on it.")
@click.option("--no-setup", is_flag=True, help="Do not run the setup command.")
@owner_option
@plan_option
@phase_option
@click.pass_obj
def add(
    session: Session,
    name: str,
    branch: str | None,
    base: str | None,
    onto: str | None,
    carry: bool,
    number: int | None,
    trust: bool,
    no_setup: bool,
    owner: str | None,
    plan: str | None,
    phase: int | None,
) -> Reply:
    """Make a worktree on the branch wt/NAME, and print its path."""
    if phase is not None and plan is None:
        raise UsageError("USAGE", "A phase is part of a plan.", remediation="Name the plan too, with --plan ID")
    if number and (branch or base or onto or carry or plan):
        raise session.usage_error("--pr goes with none of --branch, --base, --onto, --carry and --plan.")
    if trust and not number:
        raise session.usage_error("--trust needs --pr.")
    project, setup = session.project, not no_setup
    try:
        if number:
            added = add_for_pull_request(project, name, number, trust=trust, setup=setup, owner=owner)
        elif plan is None:
            added = add_worktree(
                project, name, branch=branch, base=base, onto=onto, carry=carry, owner=owner, setup=setup
            )
        else:
            added = add_tied_worktree(
                project, name, plan, phase, branch=branch, base=base, onto=onto, carry=carry, owner=owner, setup=setup
            )
    except GitextError as error:
        raise _repeat_options(error, click.get_current_context()) from None
    named = f"pull request {number}" if number else base or added.parent
    start = "the main checkout" if carry else named or added.onto or project.default_branch
    carried = f", carrying {counted(len(added.carried), 'file')}" if carry else ""
    target = f" It lands on {added.onto}." if added.onto else ""
    if added.taken_at and not session.wants_json:
        session.console.say(f"{added.branch} exists already, and is taken as it is at {added.taken_at[:10]}.{target}")
    elif not session.wants_json:
        session.console.say(f"{added.branch} starts from {start} at {added.base[:10]}{carried}.{target}")
    if added.earlier_branch and not session.wants_json:
        words = map(shell_word, [f"{name}-earlier", "--branch", added.earlier_branch])
        way_back = spell("git repo worktree add ") + " ".join(words)
        session.console.say(f"Earlier work stays on {added.earlier_branch}. To go on with it: {way_back}")
    return Reply(result=added, text=added.path, is_for_shell=True)


def _repeat_options(error: GitextError, context: click.Context) -> GitextError:
    """Adds the refused run's options to a hint that suggests another name or branch."""
    is_about_a_name = error.code in ("WORKTREE_EXISTS", "INVALID_NAME", "NO_BRANCH_OF_ITS_OWN")
    if not (is_about_a_name and error.remediation.startswith("git repo worktree add ")):
        return error
    words = []
    for option in context.command.params:
        flag, value = option.opts[0], context.params.get(option.name or "")
        if isinstance(option, click.Option) and value and flag not in error.remediation.split():
            words += [flag] if option.is_flag else [flag, shell_word(str(value))]
    return error.replace(remediation=" ".join([error.remediation, *words]))


@click.command("adopt", cls=ReplyCommand)
@click.argument("path", type=click.Path(exists=True, file_okay=False))
@owner_option
@click.pass_obj
def adopt(session: Session, path: str, owner: str | None) -> Reply:
    """Let gitext manage, and so clean up, a worktree that was made by hand."""
    adopted = adopt_worktree(session.project, path, owner)
    return Reply(result=describe_worktree(adopted), text=f"gitext manages {adopted.path} as {adopted.name}")
