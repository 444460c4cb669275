"""Proves that a fix's tests fail on the code before it, and pass with it."""

from __future__ import annotations

import shlex

from gitext.checks import conditions, gate, inputs
from gitext.checks.copies import Copies
from gitext.checks.processes import Outcome
from gitext.checks.results import describe_failure
from gitext.errors import ErrorCode, GitextError, NoAnswer, Refusal
from gitext.gates.contents.folded_changes import Folded
from gitext.git.trees import apply_changes
from gitext.project.config.model import CheckConfig, Config
from gitext.project.project import Project
from gitext.text import excerpt

_NAME = "red-proof"


def prove(project: Project, fix: Folded, config: Config) -> None:
    """Runs the fix's tests without it and with it, and raises unless they first fail and then pass."""
    commit = fix.commit
    if not fix.test_changes:
        project.listener.warn(f"Red-proof skips {commit.id[:12]}: its tests are in the same files as its code.")
        return
    # With ./ in front, no file's name can be taken for an option.
    arguments = shlex.join(f"./{path}" for path in fix.test_files)
    check = CheckConfig(run=f"set -- {arguments}; {config.rules.red_proof}", timeout=config.rules.timeout)
    unfixed = apply_changes(project.repo, fix.before, fix.test_changes)
    outside = Copies(project, config).digest(), conditions.digest(project, config.replace(checks={_NAME: check}), _NAME)
    key = inputs.digest(unfixed, fix.after, check.run, config.worktree.setup, outside).encode()
    if project.cache.get(_NAME, key):
        return

    red = gate.run_trial(project, _NAME, check, unfixed, (*commit.parents, commit.id)[0], config)
    if not red.fault:
        advice = f"Stage a test that shows the fault, then: git commit --fixup {commit.id[:12]}"
        raise _error(Refusal, "RED_PROOF_FAILED", fix, red, "pass without the fix, so they do not test it", advice)
    advice = "Make rules.red_proof and worktree.setup work on that commit, then run the same command again."
    if not gate.failed_by_itself(red):
        raise _error(NoAnswer, "RED_PROOF_UNKNOWN", fix, red, "could not be run without the fix", advice)
    # A command that fails on any code, such as `python -m` of a missing module, would otherwise prove every fix.
    green = gate.run_trial(project, _NAME, check, fix.after, commit.id, config)
    if green.fault:
        raise _error(NoAnswer, "RED_PROOF_UNKNOWN", fix, green, "do not pass with the fix either", advice)
    project.cache.put(_NAME, key, True)


def _error(
    kind: type[GitextError], code: ErrorCode, fix: Folded, run: Outcome, verdict: str, advice: str
) -> GitextError:
    return kind(
        code,
        f"The tests of {fix.commit.id[:12]} ({excerpt(fix.commit.subject)}) {verdict}.",
        details=[line for line in describe_failure(run.fault, run.tail, run.log) if line],
        fields={"findings": [{"commit": fix.commit.id, "tests": list(fix.test_files)}], "log": run.log},
        remediation=advice,
    )
