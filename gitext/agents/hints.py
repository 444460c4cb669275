"""Names gitext's command, once a session, when an agent does the same job with raw git or a forge's tool."""

from __future__ import annotations

from collections.abc import Sequence

from gitext.agents.shell.model import Effect, ForgeMerge, GitCall
from gitext.agents.tool_rules import START_A_WORKTREE, ToolCallFacts
from gitext.git.command_line import Options

TEXTS = {
    "worktree-add": "A worktree from gitext also gets the project's setup, its ignored files and ports of its own: "
    + START_A_WORKTREE,
    "merge": "Work reaches the default branch through the checks and the queue: git repo worktree finish NAME",
    "request-merge": "gitext waits for green CI, and merges exactly the head that was checked: git repo pr merge",
}


def find_kinds(effects: Sequence[Effect], facts: ToolCallFacts) -> tuple[str, ...]:
    """Lists the keys of the hints that a line earns."""
    kinds = []
    switched_to: dict[str, str] = {}
    for effect in effects:
        if isinstance(effect, ForgeMerge) and _find_root(effect.folder, facts):
            kinds.append("request-merge")
        if not isinstance(effect, GitCall) or not (root := _find_root(effect.work_tree, facts)):
            continue
        options = Options(effect.arguments, "-m -F -s -X --message -b -B -c -C")
        if options.has("-h --help"):
            continue
        if effect.command == "worktree" and options.operands[:1] == ["add"]:
            kinds.append("worktree-add")
        elif effect.command in ("checkout", "switch") and options.after_dashes is None:
            switched_to[root] = next(iter([*options.values("-b -B -c -C"), *options.operands]), "")
        elif effect.command == "merge" and _lands_work(
            options, switched_to.get(root) or facts.find_branch(root), facts
        ):
            kinds.append("merge")
    return tuple(dict.fromkeys(kinds))


def _find_root(folder: str | None, facts: ToolCallFacts) -> str:
    return facts.place(folder).root if folder else ""


def _lands_work(merge: Options, branch: str | None, facts: ToolCallFacts) -> bool:
    """Tells whether a merge brings a branch into the default one. Catching up with the upstream does not."""
    upstreams = (f"/{branch}", "@{u}", "@{upstream}", "FETCH_HEAD")
    brings_work = any(not name.endswith(upstreams) for name in merge.all_operands)
    return brings_work and branch == facts.default_branch and facts.main_is_shared
