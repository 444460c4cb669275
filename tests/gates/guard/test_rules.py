"""The rule alone, for each workflow."""

from types import SimpleNamespace

import pytest

from gitext.gates.guard.rules import judge_move
from gitext.git.refs import RefUpdate

GUARDED, REWRITTEN, DELETED = "DEFAULT_BRANCH_GUARDED", "PUBLISHED_HISTORY_REWRITTEN", "DEFAULT_BRANCH_DELETED"
NOTHING_SPECIAL = {
    "reaches_upstream_tip": False,
    "advances_to_published": False,
    "drops_published": False,
    "changes_beyond_upstream": None,
}


@pytest.mark.parametrize(
    ("old", "new", "facts", "gated", "on_main"),
    [
        ("a", "a", {}, None, None),
        (None, "a", {}, None, None),
        ("a", None, {}, DELETED, DELETED),
        ("a", "b", {}, GUARDED, None),
        ("a", "b", {"drops_published": True}, GUARDED, REWRITTEN),
        ("a", "b", {"reaches_upstream_tip": True}, None, None),
        ("a", "b", {"advances_to_published": True}, None, None),
        ("a", "b", {"changes_beyond_upstream": ()}, None, None),
        ("a", "b", {"changes_beyond_upstream": ("extra.txt",)}, GUARDED, None),
    ],
)
def test_what_each_workflow_allows(old, new, facts, gated, on_main):
    answers = SimpleNamespace(**{name: lambda fact=fact: fact for name, fact in (NOTHING_SPECIAL | facts).items()})
    update = RefUpdate(ref="refs/heads/main", old=old, new=new)

    refusals = [judge_move(update, workflow, answers) for workflow in ("worktree", "pull-request", "main")]

    assert [refusal and refusal.code for refusal in refusals] == [gated, gated, on_main]
