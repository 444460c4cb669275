import os

import pytest

from tests.scratch import Checkout, wait_until
from tests.workflow.landing.stories import branch, counting_check, runs


def test_a_branch_on_the_tip_lands_unchanged_and_is_recorded_and_cleaned_up(plain, tmp_path):
    repo = plain.adopt(counting_check(tmp_path / "runs"))
    work = branch(repo, "first")
    tip = work.tip()

    landed = work.finish().result

    assert (landed["commit"], landed["removed"], repo.tip()) == (tip, True, tip)
    assert repo.read("first.txt") == "first"
    assert repo.git("status", "--porcelain") == ""
    assert not work.path.exists()
    assert repo.git("branch", "--list", "wt/*") == ""
    (record,) = repo.notes("landings", tip)
    assert (record["branch"], record["original_tip"]) == ("wt/first", tip)
    assert repo.notes("checks", record["checks"][0]["inputs"])[0]["result"] == "pass"
    assert repo.finish("first").result["removed"]
    assert runs(tmp_path / "runs") == 1


def test_a_conflicting_branch_keeps_its_worktree_while_the_other_lands(repo):
    first, second = branch(repo, "first", {"a.txt": "one"}), branch(repo, "second", {"a.txt": "two"})
    first.finish()

    refusal = second.finish(check=False)

    assert (refusal.status, refusal.error["fields"]["files"]) == (1, ["a.txt"])
    assert repo.read("a.txt", "main") == "one"
    assert second.read("a.txt") == "two"


def test_an_unready_worktree_is_refused(repo):
    work = branch(repo, "work", {"a.txt": "one"}).write({"new.txt": "new"})
    repo.git("config", "status.showUntrackedFiles", "no")
    assert work.finish(check=False).error["fields"]["files"] == ["new.txt"]

    work.write({"new.txt": None}).run("git", "rebase", "--exec", "false", "main", check=False)
    assert work.finish(check=False).error["code"] == "OPERATION_IN_PROGRESS"

    work.git("rebase", "--abort")
    work.commit({"b.txt": "b"}, "sloppy", "--no-verify").commit({"c.txt": "c"})
    assert [it["commit"] for it in work.finish(check=False).error["fields"]["commits"]] == [work.tip("HEAD^")]
    assert repo.finish(check=False).status == 2
    assert repo.finish("nothing", check=False).error["code"] == "WORKTREE_UNKNOWN"


def test_a_commit_added_meanwhile_stays_on_its_branch_in_its_worktree(plain, tmp_path):
    repo = plain.adopt(counting_check(tmp_path / "runs", f"until test -e {tmp_path}/go; do sleep 0.05; done"))
    work = branch(repo, "work")
    running = repo.start("git-repo", "--json", "worktree", "finish", "work")
    wait_until((tmp_path / "runs").exists)
    work.commit({"late.txt": "late"}, "feat: come late")
    (tmp_path / "go").touch()

    assert not running.wait().result["removed"]
    assert repo.subjects()[-1] == "feat: add work"
    assert work.finish().result["commits"] == 1
    assert repo.subjects()[-2:] == ["feat: add work", "feat: come late"]


def test_the_main_checkouts_own_files_are_kept_or_named(plain):
    repo = plain.commit({".gitignore": "*.local\n", "edited.txt": "old", "other.txt": "old"}).adopt()
    work = repo.worktree("work").write({"secret.local": "theirs"})
    work.git("add", "-f", "secret.local")
    work.commit({"edited.txt": "new", "untracked.txt": "theirs", "place/file.txt": "theirs", "same.txt": "same"})
    mine = {"edited.txt": "mine", "untracked.txt": "mine", "secret.local": "mine", "place": "mine"}
    repo.write({**mine, "other.txt": "staged", "same.txt": "same"}).git("add", "other.txt")

    assert work.finish(check=False).error["fields"]["files"] == sorted(mine)
    assert {name: repo.read(name) for name in mine} == mine

    repo.write({**dict.fromkeys(mine), "edited.txt": "old"})
    work.finish()
    assert repo.git("status", "--porcelain") == "M  other.txt"
    assert repo.read("place/file.txt") == "theirs"


def test_an_edit_that_git_was_told_to_overlook_is_not_overwritten(repo):
    work = branch(repo, "work", {"README.md": "theirs"})
    repo.git("update-index", "--assume-unchanged", "README.md")
    repo.write({"README.md": "mine"})

    assert "README.md" in work.finish(check=False).error["message"]
    assert repo.read("README.md") == "mine"
    assert not (repo.path / ".git/index.lock").exists()


def test_finish_never_removes_the_main_checkout_or_a_worktree_made_by_hand(repo, tmp_path):
    repo.git("worktree", "add", "-q", "-b", "by-hand", tmp_path / "by-hand")
    by_hand = Checkout(tmp_path / "by-hand").commit({"hand.txt": "hand"})
    repo.git("switch", "-q", "-c", "topic")

    assert not repo.commit({"topic.txt": "topic"}).finish().result["removed"]
    assert not by_hand.finish().result["removed"]
    assert repo.git("ls-tree", "--name-only", "main").split() == [".repo", "README.md", "hand.txt", "topic.txt"]

    repo.gitext("worktree", "adopt", by_hand.path)
    assert repo.finish("by-hand").result["commits"] == 0
    assert not by_hand.path.exists()


def test_nothing_lands_while_the_default_branch_is_being_rebased(repo):
    work = branch(repo, "work")
    repo.run("git", "rebase", "--exec", "false", "HEAD^", check=False)

    assert work.finish(check=False).error["code"] == "DEFAULT_BRANCH_BUSY"
    repo.git("rebase", "--abort")
    work.finish()


def test_a_branch_cannot_weaken_its_own_gate(plain):
    repo = plain.adopt("[checks.test]\nrun = 'test ! -e broken'\n")
    work = branch(repo, "work", {".repo/config.toml": "[checks.new]\nrun = 'true'\n", "broken": ""})
    assert work.finish(check=False).error["code"] == "CHECK_FAILED"
    assert work.finish("--accept-config", check=False, env={"GITEXT_AGENT": "bot"}).error["code"] == "AGENT_NOT_ALLOWED"

    work.finish("--accept-config")
    assert [record["gate"] for record in repo.notes("overrides", "main")] == ["config"]

    failing = branch(repo, "failing", {".repo/config.toml": "[checks.new]\nrun = 'false'\n"})
    assert failing.finish(check=False).error["code"] == "CHECK_FAILED"


def test_a_broken_config_never_lands_and_its_repair_does(repo):
    breaking = repo.worktree("breaking").configure("workflw = 1")
    other = branch(repo, "other")
    assert breaking.finish("--accept-config", check=False).error["code"] == "CONFIG_INVALID"

    repo.configure("workflw = 1")
    assert other.finish(check=False).status == 4
    repo.worktree("repair").configure("").finish()
    other.finish()


def test_the_commit_that_adopts_gitext_lands_through_its_own_checks(plain):
    plain.write({".repo/config.toml": "[checks.test]\nrun = 'test ! -e broken'\n"}).gitext("init")
    assert branch(plain, "broken", {"broken": ""}).finish(check=False).error["code"] == "CHECK_FAILED"

    adopting = plain.worktree("adopt", "--carry")
    adopting.git("add", "--all")
    adopting.git("commit", "-m", "chore: adopt gitext")
    assert [check["name"] for check in adopting.finish().result["checks"]] == ["test"]


def test_an_overridden_finish_skips_the_gates_on_record(plain):
    repo = plain.adopt("[checks.test]\nrun = 'false'\n")
    branch(repo, "urgent")

    repo.gitext("override", "--reason", "outage", "--", "git-repo", "worktree", "finish", "urgent")

    assert [(it["gate"], it["reason"]) for it in repo.notes("overrides", "main")] == [("finish", "outage")]


def test_a_dry_run_changes_nothing(repo):
    work, before = branch(repo, "work"), repo.git("for-each-ref")

    assert work.finish("--dry-run").result["commits"] == 1
    assert repo.git("for-each-ref") == before


def test_a_bare_repository_with_worktrees_beside_it(repo, tmp_path):
    bare = repo.clone(tmp_path / "bare.git", "--bare")
    bare.git("worktree", "add", "-q", tmp_path / "main", "main")
    bare.gitext("init")

    branch(bare, "first").finish()
    branch(Checkout(tmp_path / "main"), "second").finish()

    assert Checkout(tmp_path / "main").git("status", "--porcelain") == ""
    assert sorted(os.listdir(tmp_path / "main"))[-2:] == ["first.txt", "second.txt"]


def test_a_sparse_checkout_stays_sparse_while_checks_see_everything(plain):
    repo = plain.commit({"in/a": "a", "out/b": "b"}).adopt("[checks.test]\nrun = 'test -e out/b'\n")
    work = branch(repo, "work", {"in/a": "new", "out/b": "new"})
    repo.git("sparse-checkout", "set", "--sparse-index", "in")
    sparse = branch(repo, "sparse", {"in/c": "c"})

    work.finish()
    sparse.finish()

    assert (repo.read("in/a"), repo.read("in/c"), repo.read("out/b", "main")) == ("new", "c", "new")
    assert not (repo.path / "out").exists()
    assert repo.git("status", "--porcelain") == ""


def test_a_submodule_commit_that_exists_only_in_the_worktree_is_refused(plain, tmp_path):
    library = Checkout.create(tmp_path / "library").commit({"lib.txt": "one"})
    plain.git("submodule", "add", "-q", library.path, "library")
    repo = plain.adopt("[checks.test]\nrun = 'test -e library/lib.txt'\n")
    work = repo.worktree("work")
    work.git("submodule", "update", "-q", "--init")
    inside = Checkout(work.path / "library").commit({"lib.txt": "two"})
    work.git("commit", "-qam", "feat: update the library")
    assert work.finish(check=False).error["code"] == "SUBMODULE_UNPUBLISHED"

    inside.git("push", "-q", "origin", "HEAD:refs/heads/two")
    assert work.finish().result["removed"]
    assert repo.tip("main:library") == library.tip("two")


def test_the_default_branch_is_followed_when_it_is_renamed(repo):
    work = branch(repo, "work")
    repo.unguarded("branch", "-m", "main", "trunk")

    assert work.finish().result["default_branch"] == "trunk"
    assert repo.read("work.txt") == "work"


@pytest.mark.parametrize("relocate", ["mv", "cp -a"])
def test_a_moved_or_copied_repository_finishes_its_own_worktrees(repo, tmp_path, relocate):
    original = branch(repo, "work")
    Checkout(tmp_path).run(*relocate.split(), repo.path, tmp_path / "elsewhere")
    elsewhere = Checkout(tmp_path / "elsewhere")

    assert elsewhere.finish("work").result["removed"]
    assert elsewhere.read("work.txt") == "work"
    assert original.path.exists() == (relocate == "cp -a")
