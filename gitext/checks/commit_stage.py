"""Runs the commit-stage checks on what is about to be committed, and has it repaired where a check says so."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.checks import repairs, restaging
from gitext.checks.gate import Gate
from gitext.checks.results import GateResult
from gitext.checks.slots import Slots
from gitext.errors import GitextError, Refusal
from gitext.git import cherry_pick, history
from gitext.git.index import write_tree
from gitext.project.config.loading import CONFIG_PATH
from gitext.project.config.model import Config, checks_of
from gitext.project.project import Project


def check_staged(project: Project, config: Config, index: str) -> None:
    """Judges a copy of the staged content, and raises unless that passes.

    The user's index and files change only once a repaired copy has passed every check.
    """
    repo = project.repo
    head = repo.resolve("HEAD") or cherry_pick.throwaway_commit(repo, history.empty_tree(repo))
    staged = write_tree(repo, index)
    outcome = _judge_tree(project, config, head, staged)
    if outcome.passed:
        return
    if not repairs.is_called_for(config, outcome.results):
        raise _build_refusal(config, outcome, ())

    parents = repairs.list_parents(repo, head)
    repair = repairs.make(project, config, staged, parents)
    if not repair.changes:
        raise _build_refusal(config, outcome, repair.remarks)
    outcome = _judge_tree(project, config, head, repair.tree)
    if not outcome.passed:
        remark = "That is the result for a repaired copy. Your files and what is staged are unchanged."
        raise _build_refusal(config, outcome, (remark, *repair.remarks))

    restaging.apply(project, repair, index)
    # Git asks whether there is anything to commit of the index as it was before this hook.
    if parents == [head] and repair.tree == repo.tree_of(head):
        raise Refusal(
            "COMMIT_EMPTIED",
            "The repair undid all that was staged, so nothing was committed.",
            remediation="If you gave --amend or --allow-empty, run the same command again.",
        )


def _judge_tree(project: Project, config: Config, head: str, tree: str) -> GateResult:
    gate = Gate(project, head, config, checks_of(config, "commit"), staged=tree)
    return GateResult(commit=None, results=gate.run(Slots(project, config, waits=False)))


def _build_refusal(config: Config, outcome: GateResult, remarks: Sequence[str]) -> GitextError:
    again = [result.name for result in outcome.results if not result.passed]
    options = ["--fix"] if any(config.checks[name].fix for name in again) else []
    command = " ".join(["git repo check", *options, *again])
    advice = f"Only staged content counts. Stage your fix once this passes: {command}"
    if any(result.setup_failed for result in outcome.results):
        # That command runs no setup, so it could pass while the commit is still refused.
        advice = f"Repair `setup` in {CONFIG_PATH}, or the files that it reads. Stage that, and commit again."
    return outcome.error("nothing was committed", advice).with_details(*remarks)
