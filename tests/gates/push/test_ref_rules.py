"""The rule for one line of a push."""

import pytest

from gitext.gates.push import ref_rules
from gitext.git.push_updates import asks_for_dry_run
from gitext.git.refs import RefUpdate


@pytest.mark.parametrize(
    ("branch", "old", "new", "relation", "pull_request", "is_merged", "code"),
    [
        ("main", "a", "b", ref_rules.ADVANCES, False, False, None),
        ("main", "a", None, ref_rules.ADVANCES, False, False, "BRANCH_PROTECTED"),
        ("main", None, None, ref_rules.ADVANCES, False, False, "BRANCH_PROTECTED"),
        ("main", "a", "b", ref_rules.REWRITES, False, False, "BRANCH_PROTECTED"),
        ("main", "a", "b", ref_rules.UNFETCHED, False, False, "BRANCH_BEHIND"),
        ("main", "a", "b", ref_rules.ADVANCES, True, False, "PULL_REQUEST_REQUIRED"),
        ("main", None, "b", ref_rules.ADVANCES, True, False, None),
        ("main", "a", "b", ref_rules.ADVANCES, True, True, None),
        ("main", "a", "b", ref_rules.REWRITES, True, True, "BRANCH_PROTECTED"),
        ("release", "a", "b", ref_rules.ADVANCES, True, False, None),
    ],
)
def test_a_protected_branch(branch, old, new, relation, pull_request, is_merged, code):
    rules = ref_rules.RefRules(default_branch="main", needs_pull_request=pull_request)
    update = RefUpdate(ref=f"refs/heads/{branch}", old=old, new=new)

    refusal = ref_rules.judge_protected_branch(update, relation, rules, is_merged=is_merged)

    assert (refusal and refusal.code) == code


def test_patterns_cover_branches_and_free_tags():
    rules = ref_rules.RefRules(
        default_branch="main", protected=(("release/*", "!release/try"),), movable_tags=("nightly",)
    )
    protection = ref_rules.Protection(rules)
    names = ["main", "main2", "release/1", "release/try", "nightly"]

    assert [name for name in names if protection.covers_branch(f"refs/heads/{name}")] == ["main", "release/1"]
    assert [name for name in names if not protection.covers_tag(f"refs/tags/{name}")] == ["nightly"]
    assert not protection.covers_branch("refs/tags/main")


@pytest.mark.parametrize(
    ("word", "is_dry"),
    [("-n", True), ("-fn", True), ("--dry", True), ("--delete", False), ("-onotify", False), ("main", False)],
)
def test_a_dry_run_is_recognised(word, is_dry):
    assert asks_for_dry_run((word, "origin")) == is_dry
