"""Reads the values of `.repo/env.toml` from Python.

    from gitext import env

    token = env.current["NPM_TOKEN"]

Importing this reads nothing. The file is read at the first look-up, and a value is opened when it is asked for.
"""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator, Mapping
from typing import Literal

from gitext.errors import GitextError, UsageError
from gitext.project.sealed import cipher, env_file
from gitext.project.sealed.model import ENV_PATH, GIVEN_VARIABLE, SCOPE_VARIABLE, SCOPES, EnvFile

__all__ = ["Env", "GitextError", "Scope", "current"]

Scope = Literal["global", "local", "dev", "prod"]


class Env(Mapping[str, str]):
    """One scope's values. A name that it lacks raises KeyError; a value that cannot be opened, GitextError."""

    def __init__(self, scope: Scope | None = None, start: str | os.PathLike[str] = ".") -> None:
        """Reads the nearest file at or above `start`. With no scope, GITEXT_ENV names it at each read."""
        self._scope = scope
        self._start = start

    @property
    def scope(self) -> str:
        scope = self._scope or os.environ.get(SCOPE_VARIABLE) or "local"
        if scope not in SCOPES:
            advice = f"Give one of them, or set {SCOPE_VARIABLE} to one."
            raise UsageError("ENV_SCOPE_UNKNOWN", f"{scope} is not one of {', '.join(SCOPES)}.", remediation=advice)
        return scope

    def __getitem__(self, name: str) -> str:
        entry = self._file.view(self.scope)[name]
        # A child of `env run` has the values but not the key's variable.
        if name in os.environ and os.environ.get(GIVEN_VARIABLE) == cipher.given_mark(self._file, self.scope):
            return os.environ[name]
        return self._opener.value(entry)

    def __contains__(self, name: object) -> bool:
        return name in self._file.view(self.scope)

    def __iter__(self) -> Iterator[str]:
        return iter(self._file.view(self.scope))

    def __len__(self) -> int:
        return len(self._file.view(self.scope))

    @functools.cached_property
    def _file(self) -> EnvFile:
        """Finds and reads the file without git, which a deployed copy lacks.

        The search ends at a checkout's root, as a worktree may lie inside another checkout.
        """
        folder = os.path.realpath(self._start)
        while folder != os.sep and not any(os.path.lexists(f"{folder}/{mark}") for mark in (ENV_PATH, ".git")):
            folder = os.path.dirname(folder)
        return env_file.read(folder)

    @functools.cached_property
    def _opener(self) -> cipher.Opener:
        return cipher.Opener(self._file)


current = Env()
