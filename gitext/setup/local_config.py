"""Sets up the config of someone who contributes to another's project, and so cannot commit one."""

from __future__ import annotations

import os

from gitext import files
from gitext.errors import UsageError
from gitext.gates.guard import unseen_moves
from gitext.git import refs, remotes, worktrees
from gitext.project.config.loading import CONFIG_PATH
from gitext.project.project import LOCAL_CONFIG_COPY, Project
from gitext.setup.ecosystems.guessing import propose_commands
from gitext.setup.message_habits import choose_policy
from gitext.setup.starter_config import render_config
from gitext.text import shell_word
from gitext.workflow.worktrees import excludes


def find_root(project: Project) -> str:
    root = worktrees.main_root(project.repo)
    if root is None:
        raise UsageError(
            "NO_WORK_TREE",
            "A local config is kept in the main checkout, and a bare repository has none.",
            remediation="Run this in an ordinary clone.",
        )
    return root


def draft(project: Project, workflow: str | None) -> str | None:
    """Returns the text to write, or None if the user has a config. One that a plain `init` wrote is not yet theirs."""
    root = find_root(project)
    present = files.read_bytes(f"{root}/{CONFIG_PATH}")
    copy = project.state(LOCAL_CONFIG_COPY)
    if present is None and (former := files.read_bytes(copy)):
        project.listener.warn(f"This is the local config that you had before. For a new one, delete it and {copy}")
        return os.fsdecode(former)

    proposal = propose_commands(root)
    from_plain_init = render_config("worktree", project.default_branch, proposal, choose_policy(project))
    if present not in (None, os.fsencode(from_plain_init)):
        return None
    return render_config(workflow or "pull-request", project.default_branch, proposal, is_local=True)


def refuse_tracked(project: Project) -> None:
    """Refuses while the main checkout tracks a config, since git ignores no file that it tracks."""
    root, home = find_root(project), worktrees.home(project.repo)
    if home.find(f":{CONFIG_PATH}"):
        is_committed = home.find(f"HEAD:{CONFIG_PATH}")
        fix = f"switch {shell_word(project.default_branch)}" if is_committed else f"rm --cached --force {CONFIG_PATH}"
        raise UsageError(
            "USAGE",
            f"The main checkout tracks {CONFIG_PATH}, so that cannot be a local config.",
            remediation=f"git -C {shell_word(root)} {fix}",
        )


def write(project: Project, text: str | None) -> None:
    """Has git ignore the config, and replaces it if there is a new text."""
    was_local = worktrees.is_ignored_at_home(project.repo, CONFIG_PATH)
    excludes.exclude(project, CONFIG_PATH)
    if text:
        files.write_atomically(f"{find_root(project)}/{CONFIG_PATH}", os.fsencode(text))
    if not worktrees.is_ignored_at_home(project.repo, CONFIG_PATH):
        git_there = f"git -C {shell_word(find_root(project))}"
        raise UsageError(
            "USAGE",
            f"Git does not ignore {CONFIG_PATH}, as a .gitignore takes it back in or .repo is no plain folder.",
            remediation=f"See why with: {git_there} check-ignore --verbose --non-matching {CONFIG_PATH}",
        )
    # The guard starts here, and has seen none of the earlier moves.
    if not was_local:
        unseen_moves.accept_current_tip(project)


def list_missing_steps(project: Project) -> list[str]:
    """Lists the commands that make the clone follow upstream and push to a fork, if it does not do so yet."""
    known = refs.remotes(project.repo)
    steps = []
    followed = project.remote
    if "upstream" in known and followed != "upstream":
        branch, followed = shell_word(project.default_branch), "upstream"
        steps.append(f"git fetch upstream && git branch --set-upstream-to upstream/{branch} {branch}")
    if not remotes.list_push_remotes(project.repo) - {followed, project.remote}:
        others = [name for name in known if name != followed]
        fork = others[0] if len(others) == 1 else "fork"
        if fork not in known:
            steps.append("git remote add fork URL")
        if project.repo.setting("remote.pushdefault") != fork:
            steps.append(f"git config remote.pushDefault {shell_word(fork)}")
    return steps
