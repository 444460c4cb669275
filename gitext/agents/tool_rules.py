"""Says what a coding agent's tool call may not do.

In doubt a call is allowed, as git's own hooks and the server stand behind these rules.
"""

from __future__ import annotations

import os
from typing import Literal, Protocol

from gitext.agents.shell.model import GitextCall, Write
from gitext.errors import Refusal
from gitext.git.command_line import Options
from gitext.project.registry import REFERENCES_FOLDER
from gitext.value import Value

Zone = Literal["main-checkout", "worktree", "git-directory", "above", "elsewhere"]
Role = Literal["reviewer", "implementer"]

START_A_WORKTREE = 'cd "$(git repo worktree add NAME)"'

# What the hooks and the records are made of, within the common git directory.
_GUARDED_STATE = (
    "hooks",
    "hooks.before-gitext",
    "config",
    "gitext",
    "refs",
    "packed-refs",
    "reftable",
    "HEAD",
    "objects",
)


class Place(Value):
    """Where a path is. The zone "above" is a folder that holds the main checkout or the worktrees."""

    zone: Zone
    root: str = ""
    relative: str = ""

    @property
    def is_reference(self) -> bool:
        """Whether it is among the read-only checkouts that a worktree has of sibling repositories."""
        top, *below = self.relative.split("/")
        return self.zone == "git-directory" and top == "worktrees" and below[1:2] == [REFERENCES_FOLDER]


class ToolCallFacts(Protocol):
    """What the rules need to know of the repository. Each fact is looked up only when a rule asks."""

    @property
    def main_is_shared(self) -> bool: ...

    @property
    def default_branch(self) -> str: ...

    @property
    def role(self) -> Role | None: ...

    @property
    def may_approve(self) -> bool: ...

    def place(self, path: str, *, follow: bool = True) -> Place: ...

    def exists(self, path: str) -> bool: ...

    def is_ignored(self, place: Place) -> bool: ...

    def find_excluding_plan(self, place: Place) -> str | None:
        """Returns the worktree's plan, if its paths leave this file out."""

    def is_protected(self, branch: str) -> bool: ...

    def find_branch(self, folder: str | None) -> str | None: ...


def judge_write(write: Write, facts: ToolCallFacts) -> Refusal | None:
    """Refuses a write to git's own state or the shared main checkout, or one that the role or the plan forbids."""
    # Removing a symbolic link leaves its target alone.
    place = facts.place(write.path, follow=not write.removes)
    if place.is_reference:
        return refuse_reference_change(f"{os.path.normpath(write.path)} was left alone")
    if place.zone == "git-directory":
        top = place.relative.partition("/")[0]
        is_stale_lock = write.removes and place.relative.endswith(".lock")
        is_spare = place.relative.startswith(("gitext/cache", "gitext/logs", "gitext/drafts")) and (
            write.removes or "drafts" in place.relative
        )
        if (top in _GUARDED_STATE or (write.removes and top in ("", "*"))) and not (is_stale_lock or is_spare):
            return refuse_hook_bypass(f"Changing {write.path} by hand")
        return None
    if write.only_mode:
        return None
    is_whole = write.removes and (place.zone == "above" or (place.zone == "main-checkout" and not place.relative))
    if is_whole or (place.zone == "main-checkout" and facts.main_is_shared):
        relation = "holds" if is_whole else "is in"
        return Refusal(
            "MAIN_CHECKOUT_SHARED",
            f"{os.path.normpath(write.path)} was left alone: it {relation} the main checkout, which others share.",
            remediation=f"Make the change in a worktree of your own: {START_A_WORKTREE}",
        )
    if place.zone not in ("main-checkout", "worktree"):
        return None
    if facts.role == "reviewer" and not facts.is_ignored(place):
        return Refusal(
            "REVIEWER_WRITES",
            f"A reviewer does not write product files, so {place.relative} was left alone.",
            remediation="Give your findings to the implementer.",
        )
    if (plan := facts.find_excluding_plan(place)) and not facts.is_ignored(place):
        return Refusal(
            "PLAN_PATHS",
            f"{place.relative} is outside the paths of the plan {plan}, so it could not land.",
            remediation=f"If the plan must grow, add the path and have it approved again: git repo plan show {plan}",
        )
    return None


def judge_gitext(call: GitextCall, facts: ToolCallFacts) -> Refusal | None:
    """Refuses the commands of gitext that only a person may run."""
    options = Options(call.arguments, "--reason --note --if-revision --paths --after --priority")
    command = options.operands[:2]
    if (
        not command
        or options.has("-h --help --dry-run")
        or (call.folder and facts.place(call.folder).zone == "elsewhere")
    ):
        return None
    if command[0] == "uninstall":
        return refuse_hook_bypass("Uninstalling gitext")
    if command[0] == "override":
        doing = "override a gate"
    elif command[0] == "away" and len(command) > 1:
        doing = "hand their approvals to an agent"
    elif _approves_plan(command, options) and not facts.may_approve:
        doing = "approve a plan"
    elif command == ["worktree", "finish"] and options.has("--accept-config"):
        doing = "accept a config"
    else:
        return None
    return Refusal(
        "AGENT_NOT_ALLOWED", f"Only a person may {doing}.", remediation="Ask the person you work for to do it."
    )


def _approves_plan(command: list[str], options: Options) -> bool:
    if command == ["plan", "add"]:
        return options.has("--approve")
    return command in (["plan", "approve"], ["roadmap", "approve"]) and not options.has("--withdraw")


def refuse_reference_change(outcome: str) -> Refusal:
    return Refusal(
        "REFERENCE_READ_ONLY",
        f"{outcome}: a reference is a pinned copy of another repository, and only for reading.",
        remediation="If that repository must change too, say so: git repo plan note ID TEXT --as issue",
    )


def refuse_hook_bypass(doing: str) -> Refusal:
    return Refusal(
        "HOOKS_BYPASSED",
        f"{doing} would skip or disable the repository's hooks and records.",
        remediation="Fix what a hook refuses. If the hooks themselves are broken: git repo doctor --fix",
    )
