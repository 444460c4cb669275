"""Runs `worktree finish` and words its outcome."""

from __future__ import annotations

import os

from gitext.cli.session import Reply, Session
from gitext.console import spell
from gitext.landing import finishing
from gitext.landing.conclusion import Finished
from gitext.text import counted, shell_word
from gitext.worktrees import registry


def finish(
    session: Session, name: str | None, *, accept_config: bool = False, draft: bool = False, dry_run: bool = False
) -> Reply:
    project = session.project
    name = name and registry.named(project, name)
    finished = finishing.finish(project, name, accept_config=accept_config, draft=draft, dry_run=dry_run)
    if dry_run:
        outline = f"Would check {counted(finished.commits, 'commit')} for {finished.default_branch}."
        return Reply(result=finished, text="\n".join([outline, *finished.notices]))
    lines = [_outcome(finished), *finished.notices]
    if finished.kept_because and finished.name:
        lines.append(f"Its worktree stays: {finished.kept_because}.")
    if project.repo.root and not os.path.exists(project.repo.root):
        home = project.from_home().repo
        lines.append(f"This folder is gone now: cd {shell_word(home.root or home.git_dir)}")
    return Reply(result=finished, text="\n".join(lines))


def _outcome(finished: Finished) -> str:
    if pull := finished.pull_request:
        next_step = spell("\nOnce it is merged, run finish again. To wait for that: git repo pr wait")
        return f"The pull request for {finished.branch} is {pull.state}: {pull.url}{next_step * (pull.state == 'open')}"
    if not finished.commits or not finished.commit:
        return f"{finished.branch} has nothing that {finished.default_branch} lacks."
    company = f", with {counted(finished.batch - 1, 'other branch', 'other branches')}" if finished.batch > 1 else ""
    names = ", ".join(dict.fromkeys(check.name for check in finished.checks))
    passed = f"\nPassed: {names}." if names else ""
    commits = counted(finished.commits, "commit")
    return (
        f"Landed {finished.branch} on {finished.default_branch} as {finished.commit[:10]} ({commits}{company}).{passed}"
    )
