"""Turns this repository's hook files back on for a command that Gemini CLI runs with an empty core.hooksPath.

Git reads GIT_CONFIG_PARAMETERS after the host's GIT_CONFIG_KEY_n. The file that it includes holds for this repository
alone, so any other that the command visits stays as the host wants it, and so do the host's other settings.
"""

from __future__ import annotations

import os

from gitext.agents.git_rules import may_run_hooks
from gitext.agents.places import Places
from gitext.agents.shell.interpreter import follow_line
from gitext.agents.shell.model import GitCall
from gitext.git import hooks
from gitext.project.project import Project
from gitext.setup import stamp
from gitext.setup.shims import write_if_changed

# Gemini's permission rules judge the added line too, so commands that only look around are spared it.
_START_NO_GIT = frozenset({
    "[", "basename", "cat", "chmod", "cp", "cut", "date", "diff", "dirname", "du", "echo", "false", "file", "grep",
    "head", "jq", "ln", "ls", "mkdir", "mv", "nl", "printf", "pwd", "realpath", "rg", "rm", "rmdir", "sed", "sleep",
    "sort", "stat", "tail", "tee", "test", "touch", "tr", "tree", "true", "uniq", "wc", "which",
})  # fmt: skip


def restore_for_line(project: Project, line: str, folder: str) -> str | None:
    """Returns the shell line with the hooks turned on for it, or None if it needs no change."""
    installed = stamp.read(project)
    # Hooks in git's config do not depend on core.hooksPath.
    if installed is None or installed.method == "config" or not _may_need_hooks(project, line, folder):
        return None
    setting = _write_config(project, installed).replace("'", "'\\''")
    escaped = "".join(f"\\{letter}" if letter in '"$`\\' else letter for letter in setting)
    # The line itself stays whole. With `-c` after each git, it would slip past the user's rule that denies `git push`.
    prefix = f"export GIT_CONFIG_PARAMETERS=\"'include.path={escaped}'\"\n"
    return None if line.startswith(prefix) else prefix + line


def _may_need_hooks(project: Project, line: str, folder: str) -> bool:
    """Tells whether the line could start a git that runs hooks. Any script or unknown program could, and gitext too."""
    trail = follow_line(line, folder, {}, Places(project))
    # A line with no program in it may be one that the grammar could not read.
    if trail.is_cut_short or not trail.programs or trail.programs - _START_NO_GIT - {"git"}:
        return True
    return any(may_run_hooks(effect) for effect in trail.effects if isinstance(effect, GitCall))


def _write_config(project: Project, installed: stamp.Installation) -> str:
    """Writes the git config that selects the hooks' folder in each of this repository's checkouts. Returns its path."""
    common_dir = project.repo.common_dir
    folder = project.state("redirect") if installed.method == "redirect" else os.path.join(common_dir, "hooks")
    write_if_changed(project.state("shims", "hooks-path"), f"[core]\nhooksPath = {hooks.quote_config_value(folder)}\n")
    # The git directories of submodules are below these, and `*` matches no slash.
    conditions = [hooks.quote_gitdir_condition(common_dir, pattern) for pattern in ("", "/worktrees/*")]
    path = project.state("shims", "hooks-on")
    write_if_changed(path, "".join(f"[includeIf {condition}]\npath = hooks-path\n" for condition in conditions))
    return path
