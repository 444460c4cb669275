"""Judges each commit of a range by the `[rules]` table."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from gitext.errors import Refusal
from gitext.gates.contents import red_proof
from gitext.gates.contents.folded_changes import Sorter, type_of
from gitext.gates.contents.requirements import lacking, needs_red_proof
from gitext.gates.messages import fixups
from gitext.git import history
from gitext.git.history import Commit
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.text import counted, excerpt
from gitext.value import Value, as_data

Excused = Callable[[Sequence[Commit]], set[str]]


class Finding(Value):
    commit: str
    subject: str
    lacks: tuple[str, ...]


def judge_house_rules(
    project: Project, commits: Sequence[Commit], config: Config, *, run: bool, excused: Excused | None
) -> None:
    rules = config.rules
    types = {"fix", *(kind.lower() for kind in rules.types)}
    own = history.without_subtree_commits(project.repo, commits)
    folds = [fold for fold in fixups.autosquash([it for it in own if not it.is_merge]) if type_of(fold) in types]
    if not folds:
        return
    passing = excused(commits) if excused else set()
    judged = Sorter(project, rules).sort([fold for fold in folds if fold.commits[0].id not in passing])
    findings = [
        Finding(commit=folded.commit.id, subject=excerpt(folded.commit.subject), lacks=tuple(lacks))
        for folded in judged
        if (lacks := lacking(folded.brought, rules))
    ]
    if findings:
        raise _refusal(findings)
    for folded in judged:
        if run and needs_red_proof(folded.brought, rules):
            red_proof.prove(project, folded, config)


def _refusal(findings: list[Finding]) -> Refusal:
    return Refusal(
        "HOUSE_RULE_BROKEN",
        f"The house rules refused {counted(len(findings), 'commit')}.",
        details=[f"{it.commit[:12]} {it.subject}: it has no {' and no '.join(it.lacks)}" for it in findings],
        fields={"findings": as_data(findings)},
        remediation=f"Stage what is missing, then: git commit --fixup {findings[0].commit[:12]}",
    )
