"""A change that a reviewer has rejected neither lands nor reaches a protected branch, under the default config."""

from tests.workflow.landing.stories import branch

REVIEWER = {"GIT_AUTHOR_EMAIL": "reviewer@example.com"}


def review(checkout, verdict, commit):
    checkout.gitext("verdict", verdict, commit, "--note", "It drops a line", env=REVIEWER)


def test_a_rejected_commit_lands_once_its_reviewer_approves(repo):
    work = branch(repo, "work")
    review(repo, "reject", work.tip())
    work.git("commit", "-q", "--amend", "-m", "feat: put it another way")
    work.commit({"more.txt": "more"}).gitext("verdict", "approve", "main..HEAD")

    refusal = work.finish(check=False).error

    assert refusal["code"] == work.finish("--dry-run", check=False).error["code"] == "VERDICT_REJECTED"
    assert work.json("verify", "main..HEAD", check=False).error["code"] == "VERDICT_REJECTED"
    review(repo, "approve", refusal["remediation"].split()[-1])
    assert work.finish().result["commits"] == 2


def test_a_rejection_follows_a_commit_through_a_replay_that_changed_its_diff(repo, tmp_path):
    branch(repo, "start", {"a.txt": "1\n2\n3\n4\n"}).finish()
    remote = repo.publish(tmp_path / "remote.git")
    work = branch(repo, "work", {"a.txt": "one\n2\n3\n4\n"})
    original = work.tip()
    branch(repo, "near", {"a.txt": "1\n2\n3\nfour\n"}).finish()
    work.finish()

    review(repo, "reject", original)

    assert repo.json("push", check=False).error["code"] == "VERDICT_REJECTED"
    assert "It drops a line" in repo.run("git", "push", check=False).stderr
    assert remote.subjects()[-1] == "feat: add start"


def test_a_rejection_that_only_the_remote_has_stops_the_default_branch_but_no_other(repo, tmp_path):
    remote = repo.publish(tmp_path / "remote.git")
    work = branch(repo, "work")
    work.gitext("push")
    reviewer = remote.clone(tmp_path / "reviewer")
    review(reviewer, "reject", "origin/wt/work")
    reviewer.gitext("sync")
    work.finish()

    assert repo.json("push", check=False).error["code"] == "VERDICT_REJECTED"
    repo.git("push", "-q", "origin", "main:topic")
    remote.gitext("init", "--server")
    assert "It drops a line" in repo.run("git", "push", "--no-verify", check=False).stderr


def test_a_rejected_commit_that_landed_under_an_override_can_be_pushed(repo, tmp_path):
    remote = repo.publish(tmp_path / "remote.git")
    work = branch(repo, "work")
    review(repo, "reject", work.tip())
    work.gitext("override", "--reason", "the reviewer has left", "--", "git-repo", "worktree", "finish")

    repo.gitext("push")

    assert remote.read("work.txt", "main") == "work"
