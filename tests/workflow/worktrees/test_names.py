import pytest

from gitext.errors import UsageError
from gitext.project import registry


def refused(repo, *words):
    return repo.json("worktree", *words, check=False).error


def branches(repo):
    return repo.git("branch", "--format=%(refname:short)").split()


@pytest.mark.parametrize("name", ["", "/a", "a/", "a//b", "../a", "a/../b", "a/.git", "a.lock/b", "a/b.", "a~b"])
def test_a_name_cannot_leave_its_folder_or_break_a_ref(name):
    with pytest.raises(UsageError):
        registry.check_name(name)


def test_a_name_with_slashes_goes_through_a_worktrees_whole_life(repo):
    work = repo.worktree("feat/login").commit({"a.txt": "a"})
    twin = repo.worktree("feat+login")
    repo.worktree("fix/login")
    assert work.path == repo.path / ".worktrees/feat/login"
    assert refused(repo, "add", "feat", "--branch", "other")["code"] == "WORKTREE_EXISTS"
    assert refused(repo, "add", "feat/login/more", "--branch", "other")["code"] == "WORKTREE_EXISTS"

    repo.gitext("worktree", "remove", ".worktrees/feat/login")
    repo.gitext("worktree", "remove", "feat+login")
    assert not work.path.parent.exists()
    assert "beside the branch wt/feat/login" in refused(repo, "add", "feat")["message"]
    repo.gitext("worktree", "restore", "feat/login")

    assert not twin.path.exists()
    assert repo.finish("feat/login").result["removed"]
    assert (repo.read("a.txt"), branches(repo)) == ("a", ["main", "wt/fix/login"])


def test_worktrees_from_before_the_prefix_changed_go_on_beside_new_ones(repo):
    repo.worktree("old").commit({"old.txt": "old"})
    repo.worktree("config").configure('[worktree]\nbranch_prefix = ""\n').finish()
    repo.worktree("parent").commit({"parent.txt": "parent"})
    child = repo.worktree("child", "--base", "parent").commit({"child.txt": "child"})

    assert branches(repo) == ["child", "main", "parent", "wt/old"]
    assert refused(repo, "add", "main")["code"] == refused(repo, "restore", "main")["code"] == "NO_BRANCH_OF_ITS_OWN"
    assert child.finish(check=False).error["code"] == "PARENT_UNFINISHED"
    repo.finish("wt/old", "parent", "child")
    assert branches(repo) == ["main"]


def test_a_branch_that_existed_is_taken_whole_and_never_deleted(plain, tmp_path):
    repo = plain.adopt(f'[worktree]\nsetup = "test -e {tmp_path}/works"\n')
    repo.publish(tmp_path / "remote.git")
    teammate = repo.clone(tmp_path / "teammate")
    teammate.git("switch", "-qc", "feat/ABC-12")
    teammate.commit({"a.txt": "a"}).git("push", "-q", str(tmp_path / "remote.git"), "feat/ABC-12")
    repo.git("branch", "develop")

    for branch in ("develop", "feat/ABC-12", "new"):
        failed = repo.gitext("worktree", "add", "x", "--branch", branch, check=False)
        assert (failed.status > 0, branches(repo)) == (True, ["develop", "main"])
    (tmp_path / "works").touch()
    repo.gitext("worktree", "add", "x", "--branch", "feat/ABC-12")
    assert "is checked out in" in refused(repo, "add", "y", "--branch", "feat/ABC-12")["message"]
    assert refused(repo, "add", "y", "--branch", "origin/topic")["code"] == "INVALID_NAME"

    repo.gitext("worktree", "finish", "--all")
    assert (repo.read("a.txt"), branches(repo)) == ("a", ["develop", "feat/ABC-12", "main"])
    assert repo.git("rev-parse", "--abbrev-ref", "feat/ABC-12@{upstream}") == "origin/feat/ABC-12"


def test_adopting_is_advised_only_for_a_worktree_that_was_made_by_hand(repo):
    repo.worktree("feat/login")
    repo.git("worktree", "add", "-q", ".worktrees/manual")

    for name in ("login", repo.path.name):
        assert refused(repo, "path", name)["remediation"].endswith("worktree list")
    assert "worktree adopt" in refused(repo, "path", "manual")["remediation"]
