"""Judges what commits contain, for `finish`, the push gate, the server and `verify` alike."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.gates.contents.baseline import judge_baseline
from gitext.gates.contents.env_edits import judge_env_edits
from gitext.gates.contents.house_rules import Excused, judge_house_rules
from gitext.gates.contents.secrets import judge_secrets
from gitext.git.history import Commit
from gitext.project.config.model import Config
from gitext.project.project import Project


def judge_contents(
    project: Project,
    commits: Sequence[Commit],
    config: Config,
    *,
    run: bool = False,
    excused: Excused | None = None,
    may_raise_baseline: bool = False,
    onto: str | None = None,
) -> None:
    """Raises a Refusal that lists its offenders in `fields["findings"]`, each with a `commit`.

    `commits` come parents first. `run` allows rules that run the project's code. `excused` picks commits that the
    house rules leave alone. `onto` is the commit that they are proposed for, which a clone in CI may have under no
    branch's name.
    """
    judge_secrets(project, commits, config.secrets)
    judge_env_edits(project, commits, onto)
    if not may_raise_baseline:
        judge_baseline(project, commits)
    rules = config.rules
    if rules.require_test or rules.require_changelog or (run and rules.red_proof):
        judge_house_rules(project, commits, config, run=run, excused=excused)
