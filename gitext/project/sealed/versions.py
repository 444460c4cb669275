"""Reads `.repo/env.toml` as commits hold it, and works out from those which keys open a value. It needs no key."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from gitext.git import history
from gitext.git.repository import Repository
from gitext.project.sealed import env_file
from gitext.project.sealed.model import ENV_PATH, SCOPES, BadContent, EnvEntry, EnvFile, Recipient


class Versions:
    """Reads the file at commits, and parses each version once."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._parsed: dict[str, EnvFile | None] = {}

    def at(self, commit: str) -> EnvFile | None:
        """Returns the file at a commit, or None if it has none or one that is not valid."""
        blob = self._repo.resolve(f"{commit}:{ENV_PATH}")
        if blob and blob not in self._parsed:
            content = self._repo.read_up_to(blob, env_file.MAX_BYTES)
            try:
                self._parsed[blob] = None if content is None else env_file.parse(ENV_PATH, content)
            except BadContent:
                self._parsed[blob] = None
        return self._parsed[blob] if blob else None

    def at_each(self, commits: Iterable[str]) -> list[EnvFile]:
        return [file for commit in commits if (file := self.at(commit))]

    def reached_by(self, tips: Sequence[str], hidden: Sequence[str] = ()) -> list[EnvFile]:
        """Lists each version that a commit wrote which `tips` reach and `hidden` do not."""
        return self.at_each(history.commits_touching(self._repo, ENV_PATH, tips, hidden))


class Audiences:
    """Turns the checksum in a value's `for` back into recipients. An age file does not say whom it is for."""

    def __init__(self, files: Iterable[EnvFile]) -> None:
        self._readers = {file.audience(scope): file.readers(scope) for file in files for scope in SCOPES}

    def readers(self, file: EnvFile, entry: EnvEntry) -> list[Recipient]:
        """Lists those for whom a value was sealed.

        A value that was sealed by hand has no checksum, and is taken to be for those whom its file lists.
        """
        if entry.audience in ("", file.audience(entry.scope)):
            return file.readers(entry.scope)
        return self._readers.get(entry.audience, [Recipient(name="an unknown key", key="", scopes=())])

    def unlisted_readers(self, file: EnvFile, entry: EnvEntry) -> list[Recipient]:
        """Lists those who can open the value although the file does not let them read its scope."""
        listed = file.reader_keys(entry.scope)
        return [reader for reader in self.readers(file, entry) if reader.key not in listed]
