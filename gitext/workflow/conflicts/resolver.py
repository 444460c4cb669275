"""Applies the rules to a merge on which git gave up, and stores what they settle. No ref and no file changes."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence

from gitext.git import fast_import
from gitext.git.cherry_pick import Merge
from gitext.project.config.loading import is_config
from gitext.project.config.model import BASELINE_PATH, Config
from gitext.project.known_files import GO_MANIFEST
from gitext.project.project import Project
from gitext.project.records.kinds import ResolvedFile
from gitext.value import Value
from gitext.workflow.conflicts.generated import find_command


class Resolved(Value):
    """A merge after the rules. As in git's own result, the files in `conflicts` hold markers."""

    tree: str
    conflicts: tuple[str, ...]
    files: tuple[ResolvedFile, ...] = ()


class Resolver:
    def __init__(
        self,
        project: Project,
        config: Config,
        *,
        checked_by: Sequence[Config] | None = None,
        regenerates: bool = False,
        after_undo: bool = False,
    ) -> None:
        """`config` is the target's, and `checked_by` are those whose checks will run on the result: by default, it.

        With `regenerates`, the caller answers for the generated files. Without it, they stay conflicts.
        `after_undo` says that the arriving side was built on commits which the landed side no longer has.
        """
        self._project = project
        self._config = config
        self._checked_by = (config,) if checked_by is None else checked_by
        self._regenerates = regenerates
        self._after_undo = after_undo

    def resolve(self, merged: Merge, base: str | None, ours: str, theirs: str) -> Resolved:
        """Settles what the rules can. `ours` is the commit or tree that has landed, and `theirs` the arriving one."""
        # A merged config would be one that nobody wrote, and that the branch was not judged by.
        conflicts = [conflict for conflict in merged.contents if not is_config(conflict.path)]
        if not (conflicts and self._is_allowed):
            return Resolved(tree=merged.tree, conflicts=merged.conflicts)
        from gitext.workflow.conflicts import single_file

        files, contents = [], {}
        for conflict in conflicts:
            if single_file.has_own_handling(self._project, merged.tree, conflict.path):
                continue
            if conflict.path == BASELINE_PATH:
                settled = single_file.settle_baseline(self._project, base, ours, theirs)
            elif find_command(self._config, conflict.path) and posixpath.basename(conflict.path) != GO_MANIFEST:
                settled = single_file.keep_landed_side(self._project, conflict) if self._regenerates else None
            else:
                settled = single_file.settle_by_rule(
                    self._project, conflict, self._checked_by, after_undo=self._after_undo
                )
            if settled:
                files.append(ResolvedFile(path=conflict.path, rule=settled.rule))
                contents[conflict.path] = fast_import.FileContent(mode=conflict.mode, content=settled.content)
        return Resolved(
            tree=fast_import.write_tree(self._project.repo, merged.tree, contents) if contents else merged.tree,
            conflicts=tuple(path for path in merged.conflicts if path not in contents),
            files=tuple(files),
        )

    @property
    def _is_allowed(self) -> bool:
        """Whether the rules are on, and the user has not chosen another way to merge all files."""
        return self._config.landing.resolve and self._project.repo.setting("merge.default", "text") == "text"
