"""The environment of checks and setup: nothing in it leads to another checkout."""

from __future__ import annotations

import os

from gitext import files
from gitext.checks.slots import PARENT_VARIABLE
from gitext.git import process, worktrees
from gitext.sealed import GIVEN_VARIABLE, KEY_VARIABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitext.project import Project

_DROPPED = (
    *process.LOCAL_VARIABLES,
    *("GIT_EXEC_PATH", "GIT_REFLOG_ACTION", "GITEXT_OVERRIDE", "OLDPWD", KEY_VARIABLE, GIVEN_VARIABLE),
    # Bytecode kept elsewhere would outlive the cleaning.
    "PYTHONPYCACHEPREFIX",
)
_SET_BY_COMMIT = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE", "GIT_EDITOR")
_PATH_VARIABLES = (
    *("PATH", "PYTHONPATH", "PYTHONHOME", "MYPYPATH", "VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT"),
    *("UV_PROJECT", "UV_PYTHON", "NODE_PATH", "GOWORK", "CARGO_TARGET_DIR", "RUBYLIB", "BUNDLE_GEMFILE"),
    *("PERL5LIB", "CLASSPATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"),
)
_OWN_ENVIRONMENTS = (".venv", "venv")
_STEERING = ("HOME", "PWD", "ENV", "BASH_ENV", "SHELLOPTS", "LD_PRELOAD", "DYLD_INSERT_LIBRARIES")


def is_reserved(name: str) -> bool:
    """Whether a branch that could set the variable could swap the programs of its own gate."""
    return name in (*_DROPPED, *_PATH_VARIABLES, *_STEERING) or name.startswith("GITEXT_")


class Surroundings:
    """One worktree among the repository's others."""

    def __init__(self, project: Project, root: str) -> None:
        self.root = os.path.realpath(root)
        self._common_dir = project.repo.common_dir
        roots = {self.root, *(os.path.realpath(checkout.path) for checkout in worktrees.checkouts(project.repo))}
        # Worktrees lie inside the main checkout, so the longest root is the one that a path belongs to.
        self._roots = sorted(roots, key=len, reverse=True)

    def other_checkout(self, path: str) -> str | None:
        """The other checkout that the path leads into, if any."""
        resolved = os.path.realpath(os.path.join(self.root, path))
        owner = next((root for root in self._roots if files.is_within(resolved, root)), None)
        return None if owner == self.root else owner

    def environment(self) -> dict[str, str]:
        dropped = (*_DROPPED, *(_SET_BY_COMMIT if "GIT_INDEX_FILE" in os.environ else ()))
        variables = {name: value for name, value in os.environ.items() if name not in dropped}
        for name in _PATH_VARIABLES:
            entries = variables.pop(name).split(os.pathsep) if name in variables else []
            if kept := [entry for entry in entries if not self.other_checkout(entry)]:
                variables[name] = os.pathsep.join(kept)
        # Git puts its own folder first for hooks and extensions, and it may hold another `git-repo`.
        inherited = variables.get("PATH", os.defpath).split(os.pathsep)
        path = [entry for entry in inherited if entry != os.environ.get("GIT_EXEC_PATH")]
        existing = [name for name in _OWN_ENVIRONMENTS if os.path.isfile(f"{self.root}/{name}/pyvenv.cfg")]
        if existing:
            variables["VIRTUAL_ENV"] = f"{self.root}/{existing[0]}"
        # These go on PATH before they exist, for a command that makes one and then uses it.
        own = [f"{self.root}/{(existing or _OWN_ENVIRONMENTS)[0]}/bin", f"{self.root}/node_modules/.bin"]
        return variables | {"PATH": os.pathsep.join(own + path), "PWD": self.root, PARENT_VARIABLE: self._common_dir}
