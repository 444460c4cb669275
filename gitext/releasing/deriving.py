"""Works out from the default branch's history where a release stands, and what the next one holds."""

from __future__ import annotations

import re
import time

from gitext.config.loading import CONFIG_PATH
from gitext.config.release import ReleaseConfig
from gitext.errors import EnvironmentFailure, UsageError
from gitext.git import history, tags
from gitext.git.refs import TAGS
from gitext.policy import versions
from gitext.policy.versions import Version
from gitext.project import Project
from gitext.releasing import changelog, manifests
from gitext.value import Value


class Prepared(Value):
    """A release commit that has landed. `commit` is where it joined the default branch."""

    version: Version
    commit: str


class Draft(Value):
    version: Version
    notes: str
    files: dict[str, str]
    """The files that it changes, with their new content."""


class History:
    """The default branch since its last release."""

    def __init__(self, project: Project, config: ReleaseConfig, tip: str) -> None:
        self._repo, self._config, self.tip = project.repo, config, tip
        prefixes = ("v", "") if config.tag_prefix is None else (config.tag_prefix,)
        released = [
            (version, prefix)
            for name in tags.merged_into(self._repo, tip)
            for prefix in prefixes
            if name.startswith(prefix) and (version := versions.parsed(name.removeprefix(prefix)))
        ]
        self.last, self._prefix = max(released, default=((0, 0, 0), prefixes[0]))
        self.last_tag = self.tag(self.last) if released else None
        self._since = [TAGS + self.last_tag] if self.last_tag else []

    def tag(self, version: Version) -> str:
        return self._prefix + versions.written(version)

    def subject(self, version: Version) -> str:
        return f"{self._config.subject} {versions.written(version)}"

    def changes(self, end: str) -> list[versions.Entry]:
        return versions.entries(history.commits(self._repo, [end], self._since))

    def untagged(self) -> Prepared | None:
        # A forge adds the number of the pull request to a squashed commit's subject.
        subject = re.compile(rf"{re.escape(self._config.subject)} ({versions.PATTERN})\b")
        for commit in reversed(history.commits(self._repo, [self.tip], self._since)):
            version = (found := subject.match(commit.subject)) and versions.parsed(found[1])
            if version and version > self.last:
                line = history.commit_ids(self._repo, [self.tip], self._since, "--first-parent")
                holders = {commit.id, *history.commit_ids(self._repo, [self.tip], [commit.id], "--ancestry-path")}
                return Prepared(version=version, commit=[it for it in line if it in holders][-1])
        return None

    def draft(self, wanted: Version | None) -> Draft | None:
        changes, untagged, others = self.changes(self.tip), self.untagged(), self._config.files
        if wanted and wanted <= self.last:
            message = f"{versions.written(wanted)} is not after the last release, {self.last_tag or '0.0.0'}."
            raise UsageError("USAGE", message, remediation="git repo release --dry-run")
        if not (changes or wanted or untagged):
            return None
        # A manifest that is ahead of the tags names the version that is being worked on.
        declared = versions.parsed(manifests.current(self._read, others) or "") or self.last
        version = wanted or max(versions.following(self.last, changes), declared)
        number, notes = versions.written(version), versions.section(changes)
        old_log = self._read(self._config.changelog) or ""
        replacing = versions.written(untagged.version) if untagged else None
        heading = f"{number} - {time.strftime('%Y-%m-%d')}"
        files = manifests.updated(self._read, number, others)
        files[self._config.changelog] = changelog.with_section(old_log, heading, notes, replacing=replacing)
        changed = {path: text for path, text in files.items() if text != self._read(path)}
        if links := [path for path in changed if self._repo.is_link(self.tip, path)]:
            raise EnvironmentFailure(
                "MANIFEST_INVALID",
                f"{links[0]} is a symbolic link, which a release would replace with a file.",
                remediation=f"Under [release] in {CONFIG_PATH}, name the file that it points to, and land that.",
            )
        return Draft(version=version, notes=notes, files=changed)

    def _read(self, path: str) -> str | None:
        content = self._repo.read_file(self.tip, path)
        return None if content is None else content.decode("utf-8-sig", errors="surrogateescape")
