"""Works out from the default branch's history where a release stands, and what the next one holds."""

from __future__ import annotations

import re
import time
from functools import cached_property

from gitext.errors import EnvironmentFailure, Refusal, UsageError
from gitext.gates.messages.presets import PRESETS
from gitext.git import history, remotes
from gitext.git.history import Commit
from gitext.git.refs import TAGS
from gitext.git.subtrees import without_subtree_commits
from gitext.project.config.loading import CONFIG_PATH
from gitext.project.project import Project
from gitext.text import counted, excerpt, shell_word
from gitext.value import Value
from gitext.workflow import versions
from gitext.workflow.release import changelog, refusals
from gitext.workflow.release.changelog import Changelog
from gitext.workflow.release.edited_tree import EditedTree
from gitext.workflow.release.release_tags import ReleaseTags
from gitext.workflow.release.version_places import PastRelease, VersionPlaces
from gitext.workflow.versions import ZERO, ChangelogEntry, Version


class ReleaseCommit(Value):
    """A release commit that has landed. `commit` is where it joined the default branch."""

    version: Version
    commit: str


class ReleaseDraft(Value):
    """A release that has been worked out and not yet committed."""

    version: Version
    notes: str
    files: dict[str, str]
    """The files that it changes, with their new content."""


class ReleaseHistory:
    """The default branch since its last release."""

    def __init__(self, project: Project, tip: str) -> None:
        config = project.gate_config()
        self._repo, self._config, self.tip = project.repo, config.release, tip
        self._types = {
            *PRESETS["conventional"].types,
            *(config.commit.types or ()),
            self._config.subject.partition(":")[0],
        }
        if any(history.is_ancestor(self._repo, commit, tip) for commit in remotes.shallow_boundary(self._repo)):
            raise Refusal(
                "HISTORY_INCOMPLETE",
                "This clone is shallow, so the last release and the commits since cannot be read.",
                remediation=f"git fetch --unshallow --tags {shell_word(project.remote or 'REMOTE')}",
            )
        self.tags = ReleaseTags(self._repo, tip, self._config.tag_prefix)
        self.last = self.tags.last.version if self.tags.last else ZERO
        self.last_tag = self.tags.last.name if self.tags.last else None
        self._since = [TAGS + self.last_tag] if self.last_tag else []

    def format_subject(self, version: Version) -> str:
        """Writes the subject of the version's release commit."""
        return f"{self._config.subject} {version}"

    def list_changes(self, end: str) -> list[ChangelogEntry]:
        """Lists the changes for the changelog, from the last release up to `end`."""
        return versions.list_changes(self._commits if end == self.tip else self._list_commits_up_to(end))

    def fits(self, prepared: ReleaseCommit, wanted: Version | None) -> bool:
        """Says whether the commit may be tagged: its version is the right one, is free, and is in every place."""
        if wanted not in (None, prepared.version) or self.tags.find_tag(prepared.version):
            return False
        if not wanted and versions.derive_next(self.last, self.list_changes(prepared.commit)) > prepared.version.final:
            return False
        declared = self._find_places(EditedTree(self._repo, prepared.commit)).read_declared()
        return all(version == prepared.version for version in declared.values())

    @cached_property
    def untagged(self) -> ReleaseCommit | None:
        """The latest release commit that has landed and has no tag yet, if there is one."""
        # A forge adds the number of the pull request to a squashed commit's subject.
        subject = re.compile(rf"{re.escape(self._config.subject)} ({versions.PATTERN})(?: \(\S*[#!][0-9]+\))?")
        for commit in reversed(versions.drop_reverted(self._commits)):
            version = versions.parse(found[1]) if (found := subject.fullmatch(commit.subject)) else None
            if version and version > self.last:
                line = history.commit_ids(self._repo, [self.tip], self._since, "--first-parent")
                holders = {commit.id, *history.commit_ids(self._repo, [self.tip], [commit.id], "--ancestry-path")}
                return ReleaseCommit(version=version, commit=[step for step in line if step in holders][-1])
        return None

    def draft_release(self, wanted: Version | None) -> ReleaseDraft | None:
        """Works out the next version and the edits that release it. Returns None if there is nothing to release."""
        changes = self.list_changes(self.tip)
        if wanted and wanted <= self.last:
            message = f"{wanted} is not after the last release, {self.last_tag or '0.0.0'}."
            raise UsageError("USAGE", message, remediation="git repo release --dry-run")
        if not (changes or wanted or self.untagged or self._untyped):
            return None
        tree = EditedTree(self._repo, self.tip)
        places = self._find_places(tree)
        self._require_spelling(places, wanted)
        places.require_complete()
        version = wanted or self._derive_version(places, changes)
        self._require_free(version, is_chosen=wanted is not None)
        places.set_version(version)
        self._add_section(tree, version, changes, is_chosen=wanted is not None)
        changed = tree.list_edits()
        if links := list(filter(tree.is_link, changed)):
            raise EnvironmentFailure(
                "MANIFEST_INVALID",
                f"{links[0]} is a symbolic link, which a release would replace with a file.",
                remediation=f"Under [release] in {CONFIG_PATH}, name the file that it points to, and land that.",
            )
        return ReleaseDraft(version=version, notes=versions.format_notes(changes), files=changed)

    def _require_free(self, version: Version, *, is_chosen: bool) -> None:
        """Refuses a version that has a tag on any branch, and a derived one below such a version."""
        highest = self.tags.find_highest_final()
        blocking = self.tags.find_tag(version)
        if not is_chosen and highest and highest.version > version:
            blocking = blocking or highest
        if blocking:
            likely = versions.derive_next((highest or blocking).version, self.list_changes(self.tip))
            cause = f"{version} cannot be next, as {blocking.name} exists outside the default branch."
            raise refusals.needs_version(cause, None if self.tags.find_tag(likely) else likely)

    @cached_property
    def _commits(self) -> list[Commit]:
        return self._list_commits_up_to(self.tip)

    def _list_commits_up_to(self, end: str) -> list[Commit]:
        """Lists the commits since the last release, less a subtree's, which speak of another project's versions."""
        return without_subtree_commits(self._repo, history.commits(self._repo, [end], self._since))

    @cached_property
    def _untyped(self) -> list[Commit]:
        """The commits that do not say their kind. They do not count in a first release, which promises nothing."""
        return versions.list_untyped(self._commits, self._types) if self.last_tag else []

    @cached_property
    def _releases(self) -> list[PastRelease]:
        return [
            PastRelease(version=tag.version, tree=EditedTree(self._repo, TAGS + tag.name))
            for tag in self.tags.list_last_two()
        ]

    def _find_places(self, tree: EditedTree) -> VersionPlaces:
        return VersionPlaces(tree, self._config, self._releases, self.untagged.version if self.untagged else None)

    def _require_spelling(self, places: VersionPlaces, wanted: Version | None) -> None:
        """Refuses if tags of another spelling may be the project's releases."""
        declared = set(places.read_declared().values())
        if self.last_tag and (declared == {self.last} or self._config.tag_prefix is not None):
            return
        recent = {commit.id for commit in self._commits}
        rivals = [tag for tag in self.tags.others if tag.version > self.last]
        if self.tags.own:
            rivals = [tag for tag in rivals if self._repo.resolve(f"{TAGS}{tag.name}^{{commit}}") in recent]
        if not rivals:
            return
        rival = next((tag for tag in rivals if tag.version in declared), rivals[0])
        if self._config.tag_prefix is None:
            details = [f'If that tag is of something else, set tag_prefix = "{self.tags.prefix}".']
            cause = f"It is not clear whether {rival.name} is the last release."
            raise refusals.needs_setting(cause, "tag_prefix", rival.prefix, details)
        if not (wanted or self.untagged or self.tags.own):
            cause = f"No version tag has the `tag_prefix` under [release], though there is {rival.name}."
            raise refusals.needs_version(cause, None)

    def _derive_version(self, places: VersionPlaces, changes: list[ChangelogEntry]) -> Version:
        """Derives the next version from the commits and the manifests, and refuses where they do not settle it."""
        derived = versions.derive_next(self.last, changes)
        if self.untagged:
            return self.untagged.version if self.untagged.version.final >= derived else derived
        if self.last.is_prerelease:
            raise refusals.needs_version(f"The last release, {self.last_tag}, is a pre-release.", derived)
        if not self.last.is_semantic or str(self.last).isdigit():
            raise refusals.needs_version(f"Commits cannot tell what follows {self.last_tag}.", None)
        # A manifest that is ahead of the tags names the version that is being worked on.
        declared = places.read_declared()
        ahead = max(declared.values(), default=ZERO)
        if ahead.final > self.last:
            details = [f"{path}: {version}" for path, version in declared.items()]
            if len(set(declared.values())) > 1:
                details.append("List a file that has a version of its own in `ignore` under [release].")
                raise refusals.needs_version("The project's files disagree.", max(derived, ahead.final), details)
            if ahead.is_prerelease and not ahead.is_development:
                raise refusals.needs_version(f"The project is at the pre-release {ahead}.", ahead, details)
            return max(derived, ahead.final if ahead.is_prerelease else ahead)
        if self._untyped:
            cause = (
                f"The kind of change is unknown for {counted(len(self._untyped), 'commit')} since {self.last_tag}, "
                "which may add or break something."
            )
            details = [f"{commit.id[:10]} {excerpt(commit.subject)}" for commit in self._untyped[-5:]]
            raise refusals.needs_version(cause, derived, details)
        return derived

    def _add_section(
        self, tree: EditedTree, version: Version, changes: list[ChangelogEntry], *, is_chosen: bool
    ) -> None:
        """Adds the version's section to the changelog, unless the settings leave that alone."""
        path = changelog.find_path(tree, self._config, self.last if self.last_tag else None)
        if path is None:
            return
        log = Changelog(tree.read(path))
        if not log.can_take_a_section(path):
            cause = f"A section cannot be added to {path}, as its versions are not Markdown headings."
            details = ["To have the sections written to another file, name that in `changelog`."]
            raise refusals.needs_setting(cause, "ignore", [*self._config.ignore, path], details)
        if not (is_chosen or self.untagged) and log.newest and log.newest > self.last:
            is_released = not self.last_tag and log.is_dated(log.newest)
            if log.newest != version or is_released:
                likely = versions.derive_next(log.newest, changes) if log.is_dated(log.newest) else log.newest
                raise refusals.needs_version(f"{path} has a section for {log.newest}, which has no tag.", likely)
        text = log.with_section(
            version,
            changes,
            date=time.strftime("%Y-%m-%d"),
            tag=self.tags.format_name(version),
            replacing=self.untagged.version if self.untagged else None,
            outdated=self.list_changes(self.untagged.commit) if self.untagged else (),
            placeholder=Changelog(self._releases[0].tree.read(path)).read_unreleased_lines() if self._releases else (),
        )
        tree.write(path, text)

    def find_unlisted_changes(self, commit: str) -> list[ChangelogEntry]:
        """Lists the changes up to a commit that its changelog lacks."""
        tree = EditedTree(self._repo, commit)
        path = changelog.find_path(tree, self._config, self.last if self.last_tag else None)
        return [change for change in self.list_changes(commit) if path and change.text not in tree.read(path)]
