"""The name of an abandoned worktree can be used again, and its work stays."""


def test_a_reused_name_starts_afresh_and_the_earlier_worktree_comes_back_whole(repo):
    earlier = repo.worktree("login").commit({"first.txt": "1"}).write({"draft.txt": "unsaved"})
    tip = earlier.tip()
    repo.gitext("worktree", "remove", "login", "--force")

    added = repo.json("worktree", "add", "login").result

    assert (added["branch"], added["earlier_branch"]) == ("wt/login-2", "wt/login")
    assert repo.json("worktree", "restore", "wt/login", check=False).error["code"] == "CANNOT_RESTORE"
    earlier.commit({"second.txt": "2"}).finish()
    assert [path.name for path in repo.path.glob("*.txt")] == ["second.txt"]

    repo.gitext("worktree", "restore", "wt/login")

    assert (earlier.tip(), earlier.read("draft.txt")) == (tip, "unsaved")


def test_earlier_work_that_was_never_committed_comes_back_by_its_id(repo):
    earlier = repo.worktree("login").write({"draft.txt": "unsaved"})
    repo.gitext("worktree", "remove", "login", "--force")
    repo.worktree("login")
    repo.gitext("worktree", "remove", "login")

    repo.gitext("worktree", "restore", repo.json("worktree", "list", "--trash").result["worktrees"][-1]["id"])

    assert earlier.read("draft.txt") == "unsaved"


def test_without_a_prefix_a_branch_of_the_users_is_not_taken_for_abandoned(plain):
    repo = plain.adopt('[worktree]\nbranch_prefix = ""\n')
    repo.git("branch", "login")

    refusal = repo.json("worktree", "add", "login", check=False).error

    assert refusal["remediation"].endswith("worktree add login --branch login")
