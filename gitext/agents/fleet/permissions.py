"""Refuses a headless agent whose host would deny it every commit, and says what to allow.

Only the host can tell what its settings add up to. So they are searched for anything that might grant a permission, and
an agent is refused only if there is nothing of the kind.
"""

from __future__ import annotations

import glob
import os
import re
import shlex
from collections.abc import Sequence

from gitext import files
from gitext.errors import EnvironmentFailure

CODEX_RUNNER = (
    'codex exec --sandbox workspace-write --add-dir "$(git rev-parse --path-format=absolute --git-common-dir)"'
    ' --add-dir "$(git rev-parse --absolute-git-dir)" -'
)
COPILOT_RUNNER = 'copilot --allow-tool="write, shell(git:*), shell(git-repo:*)"'
GEMINI_POLICY = """\
[[rule]]
toolName = ["write_file", "replace"]
decision = "allow"
priority = 100
[[rule]]
toolName = "run_shell_command"
commandPrefix = ["git", "git-repo"]
decision = "allow"
priority = 100"""

_GEMINI_SYSTEM_FOLDERS = ("/etc/gemini-cli", "/Library/Application Support/GeminiCli")
_GEMINI_SYSTEM_VARIABLES = ("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH")


def refuse_unpermitted(host: str, checkout: str, asked: Sequence[str] = ()) -> None:
    """Judges the host's own headless command, as it would run in a worktree of this checkout.

    `asked` are the plans and options of the refused run. The hint repeats them, or it would work on every plan.
    """
    if host == "codex" and not _may_codex_commit(checkout):
        cause = "its sandbox keeps the git directory read-only"
        warning = "An agent that may write there can also change git's hooks and config, which run outside the sandbox."
        raise _ask_for_runner(host, cause, CODEX_RUNNER, asked).with_details(warning)
    if host == "copilot" and not _may_copilot_commit():
        cause = "it has no leave to edit files or run git, and nobody to ask"
        advice = "Add the commands of your tests to that list."
        raise _ask_for_runner(host, cause, COPILOT_RUNNER, asked).with_details(advice)
    if host == "gemini" and not _may_gemini_commit(checkout):
        raise _ask_for_gemini_policy(checkout)


def _may_codex_commit(checkout: str) -> bool:
    # `writable_roots` is not enough: it cannot name the git directory of a worktree that is yet to be added.
    folders = [os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex"), f"{checkout}/.codex", "/etc/codex"]
    is_widened = _has_setting(folders, "*.toml", "danger-full-access|permissions|git_writes|approvals_reviewer")
    # A command that a rule allows runs outside the sandbox.
    return is_widened or _has_setting(folders, "rules/*.rules", r"\bgit\b")


def _may_copilot_commit() -> bool:
    folder = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
    return bool(os.environ.get("COPILOT_ALLOW_ALL")) or _has_setting([folder], "*.json", "(?i)approv|permission|allow")


def _may_gemini_commit(checkout: str) -> bool:
    folders = [_locate_gemini_folder(), f"{checkout}/.gemini", *_GEMINI_SYSTEM_FOLDERS]
    return (
        any(name in os.environ for name in _GEMINI_SYSTEM_VARIABLES)
        or _has_setting(folders, "policies/*.toml", "allow")
        or _has_setting(folders, "*.json", '"allowed"|"core"|[pP]olicyPaths')
    )


def _locate_gemini_folder() -> str:
    return os.path.join(os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~"), ".gemini")


def _has_setting(folders: list[str], names: str, pattern: str) -> bool:
    """Tells whether the pattern is in a file of those `names`, a glob. One that cannot be read might hold it."""
    paths = (os.path.join(folder, name) for folder in folders for name in glob.glob(names, root_dir=folder))
    return any(not os.access(path, os.R_OK) or re.search(pattern, files.read_loosely(path)) for path in paths)


def _ask_for_runner(host: str, cause: str, runner: str, asked: Sequence[str]) -> EnvironmentFailure:
    setting = f"[agents.runners]\n{host} = '{runner}'"
    return EnvironmentFailure(
        "AGENT_UNPERMITTED",
        f"The agent {host} could not commit, as {cause}. No plan was taken.",
        details=["To allow it for good, land this in .repo/config.toml:", *setting.splitlines()],
        remediation=f"To allow it for one run: git repo work {shlex.join([*asked, '--', 'sh', '-c', runner])}",
        fields={"agent": host, "file": ".repo/config.toml", "setting": setting},
    )


def _ask_for_gemini_policy(checkout: str) -> EnvironmentFailure:
    path = os.path.join(_locate_gemini_folder(), "policies", "gitext.toml")
    return EnvironmentFailure(
        "AGENT_UNPERMITTED",
        "The agent gemini could not commit, as no policy lets it edit files or run git. No plan was taken.",
        details=[
            "These rules allow that, in every project. Add the commands of your tests.",
            *GEMINI_POLICY.splitlines(),
        ],
        remediation=f"Save those rules as {path}, and have Gemini trust {checkout}",
        fields={"agent": "gemini", "file": path, "setting": GEMINI_POLICY},
    )
