"""Reads a git command line up to its subcommand: where it acts, what it sets, and what its aliases stand for."""

from __future__ import annotations

import os
import shlex

from gitext.agents.shell.file_reads import find_git_reads
from gitext.agents.shell.model import UNKNOWN, Call, GitCall, Write
from gitext.agents.shell.trail import CallingShell
from gitext.git.command_line import Options, parse_global_options

# Git runs these itself, whatever alias has their name.
_BUILT_IN = frozenset({
    "add", "am", "apply", "branch", "checkout", "clean", "clone", "commit", "config", "diff", "fetch", "init", "log",
    "ls-files", "merge", "mv", "notes", "pull", "push", "rebase", "reset", "restore", "rev-parse", "rm", "show",
    "stash", "status", "switch", "tag", "update-ref", "worktree",
})  # fmt: skip


def follow_git(shell: CallingShell, call: Call, aliases_followed: int = 0) -> str | None:
    """Notes the git command that the call runs, and returns what it prints if that can be told."""
    options = parse_global_options(call.words[1:])
    if not options.operands or options.has("--help -h --version"):
        return None
    command, *arguments = options.operands
    there = call
    for folder in options.values("-C"):
        there = there.replace(folder=None if UNKNOWN in folder or "*" in folder else there.path(folder or "."))
    settings = _read_settings(options, call.variables)
    if command in ("repo", "ext"):
        return shell.start_program(there.replace(words=("git-repo", *arguments)))
    alias = (
        None if command in _BUILT_IN else settings.get(f"alias.{command}") or shell.trail.surroundings.alias(command)
    )
    if alias and aliases_followed < 10:
        if alias.startswith("!"):
            root = there.folder and shell.trail.surroundings.top_level(there.folder)
            return shell.spawn(there.replace(folder=root), f'{alias[1:]} "$@"', [alias, *arguments])
        before = call.words[: len(call.words) - len(options.operands)]
        try:
            expanded = shlex.split(alias)
        except ValueError:
            # Git refuses such an alias too.
            return None
        return follow_git(shell, call.replace(words=(*before, *expanded, *arguments)), aliases_followed + 1)
    shell.trail.makes_folders |= command in ("clone", "init", "worktree")
    git = GitCall(
        command=command,
        arguments=tuple(arguments),
        folder=there.folder,
        work_tree=_find_work_tree(options, there),
        settings=tuple(settings),
        variables=call.variables.copy(),
        stdin=call.stdin,
    )
    shell.trail.effects += [git, *_find_writes(there, git), *find_git_reads(git)]
    return _predict_output(shell, git)


def _read_settings(options: Options, variables: dict[str, str]) -> dict[str, str]:
    """Returns the config that the command sets for itself, by option or by variable."""
    pairs = [setting.partition("=")[::2] for setting in options.values("-c --config-env")]
    pairs += [
        (key, variables.get(name.replace("KEY", "VALUE"), ""))
        for name, key in variables.items()
        if name.startswith("GIT_CONFIG_KEY_")
    ]
    pairs += [word.partition("=")[::2] for word in variables.get("GIT_CONFIG_PARAMETERS", "").replace("'", "").split()]
    return {key.lower(): value for key, value in pairs}


def _find_work_tree(options: Options, there: Call) -> str | None:
    given = options.values("--work-tree") or list(filter(None, [there.variables.get("GIT_WORK_TREE")]))
    git_dirs = options.values("--git-dir") or list(filter(None, [there.variables.get("GIT_DIR")]))
    if given:
        return there.path(given[-1])
    # With only a git directory, git takes the current folder for the work tree, but it is that repository's refs and
    # index that change.
    git_dir = there.path(git_dirs[-1]) if git_dirs else None
    return os.path.dirname(git_dir.rstrip("/")) if git_dir and git_dir.rstrip("/").endswith("/.git") else there.folder


def _find_writes(there: Call, git: GitCall) -> list[Write]:
    options = Options(git.arguments)
    if git.command not in ("rm", "mv") or options.has("--cached -n --dry-run -h --help"):
        return []
    return [Write(path=path, removes=git.command == "rm") for path in map(there.path, options.all_operands) if path]


def _predict_output(shell: CallingShell, git: GitCall) -> str | None:
    if (git.command, git.arguments) == ("rev-parse", ("--show-toplevel",)) and git.folder:
        return shell.trail.surroundings.top_level(git.folder)
    lists_files = git.command == "ls-files" or (
        git.command in ("diff", "grep") and Options(git.arguments).has("--name-only -l")
    )
    return f"./{UNKNOWN}" if lists_files else None
