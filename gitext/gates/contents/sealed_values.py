"""Refuses commits through which a removed key could open a sealed value.

`env key remove` reseals the values that it sees. This rule is for those that it did not see, on another branch:

    fork --- remove bob --- (main)
        \\
         seal TOKEN --- reseal (feature)

Bob opens TOKEN in the first commit of the feature, whatever the second does, and also after a rebase onto main.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gitext.errors import Refusal
from gitext.gates.rewrite_hints import override_if_guarded
from gitext.git import history, refs
from gitext.git.history import Commit
from gitext.project.project import Project
from gitext.project.sealed.model import ENV_PATH, SCOPES, EnvFile
from gitext.project.sealed.versions import Audiences, Versions
from gitext.text import counted, shell_word
from gitext.value import Value

_MAX_FINDINGS = 50
_RESEAL = "git repo env key reseal && git commit --all --amend --allow-empty --no-edit"


class Exposure(Value):
    """A value that `reader` can open in `commit`, and should not."""

    commit: str
    value: str
    reader: str


def judge_sealed_values(
    project: Project, commits: Sequence[Commit], editing: Sequence[Commit], onto: str | None
) -> None:
    """Raises a Refusal for exposed values. `editing` are those of the commits that change the file."""
    judged = _Range(project, commits, onto)
    found: dict[tuple[str, str], Exposure] = {}
    for exposure in (*judged.new_values(editing), *judged.values_left_behind()):
        found.setdefault((exposure.value, exposure.reader), exposure)
    if found:
        raise _refusal(project, list(found.values())[:_MAX_FINDINGS])


def removes_reader(project: Project, before: str, after: str) -> bool:
    """Says whether a key loses a scope between the two commits."""
    versions = Versions(project.repo)
    old, new = versions.at(before), versions.at(after)
    return bool(old and new and any(old.reader_keys(scope) - new.reader_keys(scope) for scope in SCOPES))


class _Range:
    def __init__(self, project: Project, commits: Sequence[Commit], onto: str | None) -> None:
        self.repo = project.repo
        self.versions = Versions(project.repo)
        own = {commit.id for commit in commits}
        parents = {parent for commit in commits for parent in commit.parents}
        self.tips = sorted(own - parents)
        self.starts = sorted(parents - own)
        self.settled = sorted({*self.starts, *filter(None, [onto, project.default_tip(), project.upstream_tip()])})
        self.audiences = Audiences(self.versions.reached_by([*self.tips, *self.settled]))

    def new_values(self, editing: Sequence[Commit]) -> Iterator[Exposure]:
        """Judges each value in the commit that first holds it, because every commit stays readable."""
        for commit in editing:
            file = self.versions.at(commit.id)
            if file is None:
                continue
            inherited = {entry.text for parent in self.versions.at_each(commit.parents) for entry in parent.entries}
            entries = [entry for entry in file.entries if entry.is_sealed and entry.text not in inherited]
            removed = self._removed_elsewhere(commit.id) if entries else set()
            for entry in entries:
                listed = file.reader_keys(entry.scope)
                for reader in self.audiences.readers(file, entry):
                    if reader.key not in listed or (entry.scope, reader.key) in removed:
                        yield Exposure(commit=commit.id, value=entry.label, reader=reader.name)

    def values_left_behind(self) -> Iterator[Exposure]:
        """Finds the values that a removal did not reseal. A fault that the range starts from is not its own."""
        before = {
            (entry, reader.key)
            for file in self.versions.at_each(self.starts)
            for entry in file.outdated()
            for reader in self.audiences.unlisted_readers(file, entry)
        }
        for tip in self.tips:
            if file := self.versions.at(tip):
                yield from (
                    Exposure(commit=tip, value=entry.label, reader=reader.name)
                    for entry in file.outdated()
                    for reader in self.audiences.unlisted_readers(file, entry)
                    if (entry, reader.key) not in before
                )

    def _removed_elsewhere(self, commit: str) -> set[tuple[str, str]]:
        """Gives each scope and key that settled history has taken away since the commit forked from it."""
        removed = set()
        for other in self.settled:
            fork = history.merge_base(self.repo, commit, other)
            current = self.versions.at(other)
            if current and fork not in (commit, other):
                former = [*self.versions.at_each([fork] if fork else []), *self.versions.reached_by([other], [commit])]
                removed |= _grants(former) - _grants([current])
        return removed


def _grants(files: Sequence[EnvFile]) -> set[tuple[str, str]]:
    """Lists each scope with each key that may read it."""
    return {(scope, key) for file in files for scope in SCOPES for key in file.reader_keys(scope)}


def _refusal(project: Project, found: list[Exposure]) -> Refusal:
    values = {exposure.value for exposure in found}
    return Refusal(
        "ENV_REMOVED_READER",
        f"A key that was removed could open {counted(len(values), 'value')} of {ENV_PATH} in these commits.",
        details=[
            *(f"{exposure.commit[:12]} {exposure.value} is sealed for {exposure.reader}" for exposure in found),
            "If a value has been pushed already, also replace it where it was issued.",
        ],
        fields={"findings": found},
        remediation=_remedy(project, found[0].commit),
    )


def _remedy(project: Project, commit: str) -> str:
    repo, default = project.repo, project.default_branch
    local, upstream = project.default_tip(), project.upstream_tip()
    has_landed = bool(local and history.is_ancestor(repo, commit, local))
    is_behind = bool(upstream and not (local and history.is_ancestor(repo, upstream, local)))
    tracking = refs.upstream_of(repo, default) if has_landed or is_behind else None
    base = shell_word(tracking.removeprefix("refs/remotes/") if tracking else default)
    # After the first rebase, only the lines that the second one reseals can conflict, and it reseals them again.
    rebases = [f"git rebase {base}", f"git rebase -X theirs --exec '{_RESEAL}' {base}"]
    commands = (override_if_guarded(project, commit, rebase, "reseal") for rebase in rebases)
    return f"Reseal each commit, where the branch is checked out: {' && '.join(commands)}"
