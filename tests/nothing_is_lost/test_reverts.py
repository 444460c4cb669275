"""An equal patch on the default branch excuses a commit only while its effect is still there."""

import pytest

from tests.plans.work.backlog import second_clone


def settings(flag, neighbour="size = 1", far="name = a"):
    return {"settings": f"flag = {flag}\n{neighbour}\n" + "\n" * 10 + f"{far}\n"}


def land(repo, *versions):
    for number, files in enumerate(versions):
        repo.worktree("other").commit(files, f"feat: make version {number}").finish()


@pytest.fixture
def mine(repo):
    land(repo, settings("off"))
    return repo.worktree("mine").commit(settings("on"), "feat: switch it on")


def test_a_change_that_was_reverted_on_main_is_unlanded_and_lands(repo, mine):
    land(repo, settings("on"), settings("off"))

    assert repo.json("worktree", "prune").result["removed"] == []
    assert repo.json("status").result["worktrees"][0]["ahead"] == 1
    assert mine.finish().result["commits"] == 1
    assert repo.read("settings") == settings("on")["settings"]


def test_remove_keeps_a_branch_whose_squash_was_reverted(repo, mine):
    mine.commit({"a.txt": "one"})
    land(repo, settings("on") | {"a.txt": "one"}, {"a.txt": None})

    assert repo.json("worktree", "remove", "mine").result["kept_ref"] == "refs/heads/wt/mine"


@pytest.mark.parametrize(
    "later",
    [
        [settings("off"), settings("off", "size = 2")],
        [settings("on", "size = 2"), settings("off", "size = 2")],
        [settings("off", "size = 2")],
    ],
)
def test_a_revert_among_other_edits_is_a_conflict_that_the_hint_does_not_drop(repo, mine, later):
    land(repo, settings("on"), *later)

    refusal = mine.finish(check=False).error
    mine.run("sh", "-c", refusal["remediation"], check=False)

    assert refusal["code"] == "CONFLICT"
    assert "flag = on" in mine.read("settings")


def test_a_change_that_main_took_further_has_landed(repo, mine):
    land(repo, settings("on"), settings("always"))

    assert mine.finish().result["commits"] == 0
    assert repo.read("settings") == settings("always")["settings"]


def test_a_file_that_main_has_moved_does_not_come_back(repo):
    mine = repo.worktree("mine").commit({"a.txt": "one"})
    land(repo, {"a.txt": "one"}, {"a.txt": None, "b.txt": "one"})

    assert mine.finish().result["commits"] == 0
    assert repo.git("ls-files", "*.txt") == "b.txt"


def test_two_commits_that_were_reverted_as_one_both_land(repo, mine):
    mine.commit(settings("always"))
    land(repo, settings("on"), settings("always"), settings("off"))

    assert mine.finish().result["commits"] == 2
    assert repo.read("settings") == settings("always")["settings"]


def test_a_branch_that_reverted_itself_does_not_land_twice(repo, mine):
    mine.commit(settings("off")).commit({"a.txt": "one"})
    land(repo, settings("on"), settings("off"))

    assert mine.finish().result["commits"] == 1
    assert repo.read("settings") == settings("off")["settings"]


def test_push_replays_a_landing_that_a_teammate_made_and_reverted(repo, mine, tmp_path):
    remote, other = second_clone(repo, tmp_path)
    mine.finish()
    land(other, settings("on"), settings("off"))
    other.gitext("push")

    repo.gitext("push")

    assert remote.read("settings", "main") == settings("on")["settings"]


def test_a_pull_that_drops_a_landing_for_its_reverted_twin_keeps_it(repo, mine, tmp_path):
    _, other = second_clone(repo, tmp_path)
    landed = mine.finish().result["commit"]
    land(other, settings("on"), settings("off"))
    other.gitext("push")

    repo.git("pull", "-q", "--rebase")

    assert repo.git("for-each-ref", "--contains", landed, "refs/gitext-kept-*")


def test_the_hint_of_a_conflicting_push_keeps_a_commit_whose_twin_was_reverted(repo, mine, tmp_path):
    remote, other = second_clone(repo, tmp_path)
    mine.finish()
    land(other, settings("on"), settings("off", "size = 2"))
    other.gitext("push")

    repo.run("sh", "-c", repo.json("push", check=False).error["remediation"].partition("run: ")[2], check=False)
    repo.write(settings("on", "size = 2")).git("add", "settings")
    repo.git("rebase", "--continue", env={"GIT_EDITOR": "true"})
    repo.gitext("push")

    assert remote.read("settings", "main") == settings("on", "size = 2")["settings"]
