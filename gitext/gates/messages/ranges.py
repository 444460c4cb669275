"""Judges the messages of commits that exist. Every gate calls this, so `--no-verify` gains nothing."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.errors import Refusal, UsageError
from gitext.gates.messages.presets import NO_RULES, MessageFault, rules_for
from gitext.gates.messages.rules import UNFOLDED, judge_message
from gitext.gates.rewrite_hints import override_if_guarded, spell_rebase
from gitext.git import diffs, history
from gitext.git.history import Commit
from gitext.git.subtrees import find_subtrees
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.text import counted, excerpt, shell_word
from gitext.value import Value, as_data


class Offender(Value):
    commit: str
    subject: str
    faults: tuple[MessageFault, ...]


def judge_commits(project: Project, commits: Sequence[Commit], config: Config, *, allow_fixups: bool) -> None:
    """Raises one Refusal that lists every fault of every commit. `commits` come parents first."""
    rules = rules_for(config.commit)
    if rules == NO_RULES:
        return
    if allow_fixups:
        rules = rules.replace(allow_fixups=True)
    judged = [commit for commit in commits if not commit.is_merge]
    needs_sizes = judged and rules.max_changed_lines
    changed_lines = diffs.size_of_commits(project.repo, [commit.id for commit in judged]) if needs_sizes else {}
    offenders = [
        Offender(commit=commit.id, subject=excerpt(commit.subject, 100), faults=tuple(faults))
        for commit in judged
        if (faults := judge_message(commit.message, rules, changed_lines.get(commit.id)))
    ]
    if offenders:
        # Nobody here can reword another project's commits. Finding them can mean reading all history, so it comes last.
        imported = find_subtrees(project.repo, commits).imported
        commits = [commit for commit in commits if commit.id not in imported]
        offenders = [offender for offender in offenders if offender.commit not in imported]
    if offenders:
        raise _refusal(offenders, _remediation(project, commits, offenders))


def commits_in(project: Project, revisions: str) -> list[Commit]:
    """Lists the commits of `A..B`, where a missing side is HEAD, or all that a single revision reaches."""
    start, dots, end = revisions.strip().partition("..")
    if end.startswith(".") or not (start or dots):
        raise UsageError("USAGE", f'"{revisions}" is not a range of the form A..B.', remediation=_example(project))
    if not dots:
        return history.commits(project.repo, [resolve_commit(project, start)])
    return history.commits(project.repo, [resolve_commit(project, end)], [resolve_commit(project, start)])


def resolve_commit(project: Project, name: str) -> str:
    """Resolves a name to a commit, or raises a UsageError. An empty name is HEAD."""
    commit = project.repo.resolve_commit(name or "HEAD")
    if not commit:
        raise UsageError(
            "REVISION_UNKNOWN",
            f'"{name or "HEAD"}" is not a commit in this clone.',
            fields={"revision": name},
            remediation=f"Fetch it, or name another range, as in: {_example(project)}",
        )
    return commit


def _example(project: Project) -> str:
    return f"git repo lint-message --range {shell_word(f'{project.default_branch}..HEAD')}"


def _refusal(offenders: list[Offender], remediation: str) -> Refusal:
    details = []
    for offender in offenders:
        details.append(f"{offender.commit[:12]} {offender.subject}")
        details.extend(f"  - {fault}" for fault in offender.faults)
    return Refusal(
        "MESSAGE_REFUSED",
        f"The message policy refused {counted(len(offenders), 'commit')}.",
        details=details,
        fields={"commits": as_data(offenders)},
        remediation=remediation,
    )


def _remediation(project: Project, commits: Sequence[Commit], offenders: list[Offender]) -> str:
    folding = any(UNFOLDED in offender.faults for offender in offenders)
    if not folding and [offender.commit for offender in offenders] == [project.repo.resolve("HEAD")]:
        return override_if_guarded(project, offenders[0].commit, "git commit --amend --only", "reword")

    # A fixup's target is older than the fixup, so folding starts from the first commit.
    oldest = next(commit for commit in commits if folding or commit.id == offenders[0].commit)
    rebase = override_if_guarded(project, oldest.id, spell_rebase(commits, oldest, autosquash=folding), "reword")
    return f"On that branch, {'fold or reword' if folding else 'reword'} each one listed with: {rebase}"
