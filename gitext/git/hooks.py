"""Finds where git looks for hooks, includes gitext's hook settings in git's config, and asks git to run a hook."""

from __future__ import annotations

from gitext.git.process import Finished
from gitext.git.repository import ANY_STATUS, Repository

CONFIG_HOOKS_SINCE = (2, 54)
_NO_SUCH_KEY = 5

NO_GUARD_IN_CONFIG = ("-c", "hook.gitext-reference-transaction.enabled=false")


def hooks_paths(repo: Repository) -> list[str]:
    """Lists each core.hooksPath that holds for all worktrees and outlasts this command. The last one wins."""
    if "core.hookspath" not in repo.settings:
        return []
    fields = repo.run("config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath", ok=(0, 1)).fields
    scoped = zip(fields[::2], fields[1::2], strict=True)
    return [path for scope, path in scoped if scope not in ("command", "worktree")]


def add_include(repo: Repository, path: str) -> None:
    repo.run("config", "--local", "--add", "include.path", path)
    repo.forget_settings()


def remove_include(repo: Repository, path: str) -> None:
    repo.run("config", "--local", "--fixed-value", "--unset-all", "include.path", path, ok=(0, _NO_SUCH_KEY))
    repo.forget_settings()


def quote_config_value(value: str) -> str:
    """Quotes a value or a subsection's name as a git config file spells it."""
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


def quote_gitdir_condition(git_dir: str, pattern: str = "") -> str:
    """Spells the condition of an `includeIf` that holds in this git directory, or with a final slash in all below.

    `pattern` is added as it is, so its wildcards count.
    """
    literal = "".join(f"\\{letter}" if letter in "*?[\\" else letter for letter in git_dir)
    return quote_config_value(f"gitdir:{literal}{pattern}")


def run_hook(
    repo: Repository, event: str, arguments: list[str], *, settings: dict[str, str], env: dict[str, str]
) -> Finished:
    options = [word for key, value in settings.items() for word in ("-c", f"{key}={value}")]
    return repo.run(*options, "hook", "run", event, "--", *arguments, env=env, ok=ANY_STATUS)
