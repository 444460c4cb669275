"""Chooses the commit-message policy of a first config from the way that the project writes its subjects."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.gates.messages.header import header_faults, split_header
from gitext.gates.messages.presets import PRESETS
from gitext.git import history
from gitext.project.project import Project
from gitext.value import Value

_SAMPLE_SIZE = 200
_CONVENTIONAL_SHARE = 0.7
# A rule that this share of the conventional subjects breaks is not one of the project's.
_HABIT_SHARE = 0.1
_KEYS_BY_RULE = {"subject-case": "allow_capital", "subject-full-stop": "allow_full_stop"}


class MessagePolicy(Value):
    """A preset, why it was chosen, and the keys of `[commit]` that are set to true on top of it."""

    preset: str
    reason: str
    allowances: tuple[str, ...] = ()


FOR_A_NEW_PROJECT = MessagePolicy(preset="conventional", reason="there is no history to follow yet")


def choose_policy(project: Project) -> MessagePolicy:
    """Chooses by the default branch's latest commits. Merges and a first commit say nothing of the project's habits."""
    tip = project.repo.find(project.default_ref) or project.repo.find("HEAD")
    options = ("--min-parents=1", "--max-parents=1", f"--max-count={_SAMPLE_SIZE}")
    commits = history.commits(project.repo, [tip.id], (), *options) if tip else []
    return judge_subjects([commit.subject for commit in commits])


def judge_subjects(subjects: Sequence[str]) -> MessagePolicy:
    if not subjects:
        return FOR_A_NEW_PROJECT
    rules = PRESETS["conventional"]
    typed = [subject for subject in subjects if split_header(subject)[0] in rules.types]
    reason = f'{len(typed)} of the last {len(subjects)} subjects have the form "type: subject"'
    if len(typed) < _CONVENTIONAL_SHARE * len(subjects):
        return MessagePolicy(preset="off", reason=reason)

    broken = [fault.rule for subject in typed for fault in header_faults(subject, rules)]
    allowances = (key for rule, key in _KEYS_BY_RULE.items() if broken.count(rule) >= _HABIT_SHARE * len(typed))
    return MessagePolicy(preset="conventional", reason=reason, allowances=tuple(allowances))
