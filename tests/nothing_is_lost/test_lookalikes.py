"""Patch ids ignore white space and line numbers, so a change that only looks like a landed one must not vanish."""

from tests.plans.work.backlog import second_clone

BLOCK = "a\nb\nc\n{}\nd\ne\nf\n"


def blocks(first, second):
    return {"code.txt": BLOCK.format(first) + BLOCK.format(second)}


def test_the_same_edit_in_another_place_lands(repo):
    repo.worktree("start").commit(blocks("old", "old")).finish()
    upper = repo.worktree("upper").commit(blocks("new", "old"))
    lower = repo.worktree("lower").commit(blocks("old", "new"))
    upper.finish()

    repo.gitext("worktree", "prune")
    lower.finish()

    assert repo.read("code.txt", "main") == blocks("new", "new")["code.txt"]


def test_the_same_line_with_other_indentation_is_a_conflict(repo):
    outside = repo.worktree("outside").commit({"code.py": "if ready:\n    prepare()\nlaunch()\n"})
    inside = repo.worktree("inside").commit({"code.py": "if ready:\n    prepare()\n    launch()\n"})
    outside.finish()

    assert inside.finish(check=False).error["code"] == "CONFLICT"


def test_a_change_that_was_made_reverted_and_made_again_stays(repo):
    once = repo.worktree("once").commit({"a.txt": "one"}, "feat: add it once")
    twice = repo.worktree("twice").commit({"a.txt": "one"}).commit({"a.txt": None}).commit({"a.txt": "one"})
    once.finish()

    twice.finish()

    assert repo.read("a.txt", "main") == "one"


def test_push_replays_a_landing_that_looks_like_a_teammates(repo, tmp_path):
    repo.worktree("start").commit(blocks("old", "old")).finish()
    remote, other = second_clone(repo, tmp_path)
    repo.worktree("upper").commit(blocks("new", "old")).finish()
    other.worktree("lower").commit(blocks("old", "new")).finish()

    repo.gitext("push")
    other.gitext("push")

    assert remote.read("code.txt", "main") == blocks("new", "new")["code.txt"]
