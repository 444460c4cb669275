"""A change that a reviewer has rejected neither lands nor reaches a protected branch, under the default config."""

from tests.landing.stories import branch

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
