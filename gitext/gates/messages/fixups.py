"""Plans how `fixup!`, `squash!` and `amend!` commits fold into their targets, as `git rebase --autosquash` does."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.gates.messages.rules import FIXUP_PREFIXES
from gitext.git.history import Commit
from gitext.value import Value


class Fold(Value):
    """Commits that become one, which has the first one's author."""

    commits: tuple[Commit, ...]
    message: str


def unfolded(commits: Sequence[Commit]) -> list[Fold]:
    """Makes each commit a fold of its own."""
    return [Fold(commits=(commit,), message=commit.message) for commit in commits]


def autosquash(commits: Sequence[Commit]) -> list[Fold]:
    """Moves each fixup up to its target. One with no target among the commits stays as it is."""
    folds: list[Fold] = []
    place: dict[str, int] = {}
    for position, commit in enumerate(commits):
        target = _find_target(commit, commits[:position]) if commit.subject.startswith(FIXUP_PREFIXES) else None
        if target is None:
            place[commit.id] = len(folds)
            folds.append(Fold(commits=(commit,), message=commit.message))
            continue
        place[commit.id] = place[target.id]
        fold = folds[place[commit.id]]
        folds[place[commit.id]] = Fold(commits=(*fold.commits, commit), message=_amend_message(fold.message, commit))
    return folds


def squash_spans(commits: Sequence[Commit], *, keep_messages: bool) -> list[Fold]:
    """Makes one commit of all from a target to its last fixup. That keeps the order, so it cannot conflict."""
    position = {commit.id: index for index, commit in enumerate(commits)}
    spans: list[list[Fold]] = []
    end = -1
    for fold in autosquash(commits):
        if position[fold.commits[0].id] > end:
            spans.append([])
        spans[-1].append(fold)
        end = max(end, position[fold.commits[-1].id])
    return [
        Fold(
            commits=tuple(
                sorted((commit for fold in span for commit in fold.commits), key=lambda commit: position[commit.id])
            ),
            message=join_messages(span, keep_messages=keep_messages),
        )
        for span in spans
    ]


def join_messages(folds: Sequence[Fold], *, keep_messages: bool) -> str:
    """Returns the first message, followed by the others where the policy allows a body."""
    return "\n\n".join(fold.message.strip("\n") for fold in (folds if keep_messages else folds[:1])) + "\n"


def _find_target(fixup: Commit, earlier: Sequence[Commit]) -> Commit | None:
    """Finds the fixup's target as git does: by the exact subject, then an id, then the start of a subject."""
    wanted = fixup.subject
    while wanted.startswith(FIXUP_PREFIXES):
        wanted = wanted.partition(" ")[2].lstrip()
    matches = (
        *(commit for commit in earlier if commit.subject == wanted),
        *(commit for commit in earlier if len(wanted) >= 4 and commit.id.startswith(wanted)),
        *(commit for commit in earlier if commit.subject.startswith(wanted)),
    )
    return matches[0] if matches else None


def _amend_message(message: str, fixup: Commit) -> str:
    """Returns the message as it is once the fixup has been folded in."""
    body = fixup.message.strip("\n").partition("\n")[2].strip("\n")
    if not body or fixup.subject.startswith("fixup! "):
        return message
    return f"{body}\n" if fixup.subject.startswith("amend! ") else f"{message.rstrip()}\n\n{body}\n"
