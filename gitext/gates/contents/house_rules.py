"""Judges each commit of a range by the `[rules]` table."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from gitext.errors import Refusal
from gitext.gates.contents import red_proof
from gitext.gates.contents.folded_changes import Brought, ChangeSorter, type_of
from gitext.gates.messages import fixups
from gitext.git.history import Commit
from gitext.git.subtrees import without_subtree_commits
from gitext.project.config.model import Config, RulesConfig
from gitext.project.project import Project
from gitext.text import counted, excerpt
from gitext.value import Value, as_data

TEST = "test"
CHANGELOG = "changelog entry"

Excused = Callable[[Sequence[Commit]], set[str]]


class IncompleteCommit(Value):
    commit: str
    subject: str
    lacks: tuple[str, ...]


def judge_house_rules(
    project: Project, commits: Sequence[Commit], config: Config, *, run: bool, excused: Excused | None
) -> None:
    """Refuses commits that lack a test or a changelog entry. With `run`, it also proves the tests of each fix."""
    rules = config.rules
    types = {"fix", *(kind.lower() for kind in rules.types)}
    own = without_subtree_commits(project.repo, commits)
    folds = [
        fold for fold in fixups.autosquash([commit for commit in own if not commit.is_merge]) if type_of(fold) in types
    ]
    if not folds:
        return
    passing = excused(commits) if excused else set()
    judged = ChangeSorter(project, rules).sort([fold for fold in folds if fold.commits[0].id not in passing])
    findings = [
        IncompleteCommit(commit=folded.commit.id, subject=excerpt(folded.commit.subject), lacks=tuple(lacks))
        for folded in judged
        if (lacks := _find_lacking(folded.brought, rules))
    ]
    if findings:
        raise _refusal(findings)
    for folded in judged:
        if run and _needs_red_proof(folded.brought, rules):
            red_proof.prove(project, folded, config)


def _refusal(findings: list[IncompleteCommit]) -> Refusal:
    return Refusal(
        "HOUSE_RULE_BROKEN",
        f"The house rules refused {counted(len(findings), 'commit')}.",
        details=[
            f"{finding.commit[:12]} {finding.subject}: it has no {' and no '.join(finding.lacks)}"
            for finding in findings
        ],
        fields={"findings": as_data(findings)},
        remediation=f"Stage what is missing, then: git commit --fixup {findings[0].commit[:12]}",
    )


def _find_lacking(brought: Brought, rules: RulesConfig) -> list[str]:
    """Names what the rules require of the commit and it does not bring."""
    if brought.type not in (kind.lower() for kind in rules.types):
        return []
    missing = {
        TEST: rules.require_test and brought.code and not brought.test,
        CHANGELOG: rules.require_changelog and not brought.changelog,
    }
    return [what for what, is_missing in missing.items() if is_missing]


def _needs_red_proof(brought: Brought, rules: RulesConfig) -> bool:
    """Says whether the commit must prove its tests. A fix to the tests themselves leaves no code to take away."""
    return bool(rules.red_proof) and brought.type == "fix" and brought.code and brought.test
