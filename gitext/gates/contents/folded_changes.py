"""Works out what a commit changes once its fixups are folded in, and sorts that into tests, changelogs and code."""

from __future__ import annotations

import re
from collections import Counter

from gitext.gates.messages.fixups import Fold
from gitext.gates.messages.header import split_header
from gitext.git import cherry_pick, diffs, history
from gitext.git.diffs import ABSENT, Change, TreeEntry
from gitext.git.history import Commit
from gitext.git.repository import Repository
from gitext.project.config.model import RulesConfig
from gitext.project.globs import Globs
from gitext.project.project import Project
from gitext.value import Value

_PROSE = (".md", ".markdown", ".rst", ".adoc")
_RUST_TEST = re.compile(rb"\s*(#\[(\w+::)*(rs)?test\b|assert(_\w+)?!)")
_RUST_TEST_MODULE = b"#[cfg(test)]"


class Brought(Value):
    """What one commit brings, with its fixups."""

    type: str
    code: bool
    test: bool
    changelog: bool


class Folded(Value):
    """A commit with its fixups folded in."""

    commit: Commit
    """The first of its commits."""
    before: str
    after: str
    """The trees without it and with it."""
    test_changes: tuple[Change, ...]
    test_files: tuple[str, ...]
    """Those of them that hold tests and are still there."""
    brought: Brought


def type_of(fold: Fold) -> str:
    """Returns the type in the fold's message, such as `fix`, in lower case."""
    return split_header(fold.message.lstrip("\n").partition("\n")[0])[0].lower()


class ChangeSorter:
    """Sorts the files that commits change into tests, changelogs and code."""

    def __init__(self, project: Project, rules: RulesConfig) -> None:
        self._repo = project.repo
        self._tests = Globs(rules.tests, project.cache)
        self._support = Globs(rules.test_support, project.cache)
        self._changelogs = Globs(rules.changelogs, project.cache)

    def sort(self, folds: list[Fold]) -> list[Folded]:
        repo = self._repo
        ends = [(_tree_before(repo, fold.commits[0]), _tree_after(repo, fold)) for fold in folds]
        changed = diffs.between_each(repo, ends)
        return [self._sort_fold(fold, *pair, changed.get(pair, [])) for fold, pair in zip(folds, ends, strict=True)]

    def _sort_fold(self, fold: Fold, before: str, after: str, changed: list[Change]) -> Folded:
        tests, changelogs, code = [], [], []
        for change in changed:
            if self._tests.matches(change.path) or self._support.matches(change.path):
                tests.append(change)
            elif self._changelogs.matches(change.path):
                changelogs.append(change)
            elif not change.path.lower().endswith(_PROSE):
                code.append(change)
        # A file that is deleted, moved or only given another mode holds nothing new.
        old_blobs = {change.old.id for change in changed}
        written = [change for change in tests if change.new.mode != ABSENT and change.new.id not in old_blobs]
        return Folded(
            commit=fold.commits[0],
            before=before,
            after=after,
            test_changes=tuple(tests) if written else (),
            test_files=tuple(change.path for change in written if self._tests.matches(change.path)),
            brought=Brought(
                type=type_of(fold),
                code=bool(code),
                test=bool(written) or any(map(self._adds_rust_test, code)),
                changelog=any(map(self._adds_line, changelogs)),
            ),
        )

    def _adds_line(self, change: Change) -> bool:
        return bool(_count_lines(self._content(change.new)) - _count_lines(self._content(change.old)))

    def _adds_rust_test(self, change: Change) -> bool:
        """Says whether the change adds a Rust unit test, which lives in the file that it tests."""
        if not change.path.endswith(".rs"):
            return False
        return bool(_rust_test_lines(self._content(change.new)) - _rust_test_lines(self._content(change.old)))

    def _content(self, entry: TreeEntry) -> bytes:
        found = self._repo.find(entry.id, content=True) if entry.is_regular_file else None
        return found.content if found else b""


def _count_lines(content: bytes) -> Counter[bytes]:
    return Counter(line.strip() for line in content.splitlines() if line.strip())


def _rust_test_lines(content: bytes) -> Counter[bytes]:
    code, _, test_module = content.partition(_RUST_TEST_MODULE)
    found = [line for line in _count_lines(code).elements() if line.startswith(b"#[")]
    return Counter(filter(_RUST_TEST.match, [*found, *_count_lines(test_module).elements()]))


def _tree_before(repo: Repository, commit: Commit) -> str:
    return repo.tree_of(commit.parents[0]) if commit.parents else history.empty_tree(repo)


def _tree_after(repo: Repository, fold: Fold) -> str:
    tree = fold.commits[0].tree
    for fixup in fold.commits[1:]:
        picked = cherry_pick.pick(repo, tree, fixup)
        # As in a landing, a fixup that cannot move up takes the commits in between along.
        tree = fixup.tree if picked.conflicts else picked.tree
    return tree
