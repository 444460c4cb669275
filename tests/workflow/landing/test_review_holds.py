import os
import re
import shlex

import pytest

from gitext.workflow.landing.reviews import Review
from tests.scratch import wait_until
from tests.workflow.landing.stories import branch

REVIEWER = {"GIT_AUTHOR_EMAIL": "reviewer@example.com"}
VERDICTS = "[verify]\nverdicts = 'non-author'\nsigned_verdicts = false\n"


def waiting(repo):
    return [item["title"] for item in repo.json("status").result["waiting"]]


def held_variables(repo):
    return [path.name for path in repo.path.glob(".git/gitext/held/*environment*")]


def approve(repo, *revisions):
    return repo.gitext("verdict", "approve", *revisions, env=REVIEWER)


@pytest.mark.parametrize(
    ("review", "is_held"),
    [
        (Review(), False),
        (Review(unreviewed=("a",)), True),
        (Review(waits_for=("wt/api",)), True),
        (Review(unreviewed=("a",), rejections=("r",), is_answered=False), False),
        (Review(unreviewed=("a",), rejections=("r",)), True),
        (Review(waits_for=("wt/api",), rejections=("r",)), False),
    ],
)
def test_a_rejected_branch_is_held_only_for_a_new_change(review, is_held):
    assert review.calls_for_hold is is_held


def test_a_held_stack_lands_by_itself_with_the_variables_of_its_finish(plain, tmp_path):
    told = tmp_path / "told"
    repo = plain.adopt(
        f"pass_env = ['WHO']\n{VERDICTS}[checks.test]\nrun = 'test \"$WHO\" = author'\n"
        f"[commands.tell]\nrun = 'echo $GITEXT_RESULT $GITEXT_BRANCH >> {told}'\n"
        "[triggers.tell]\non = 'needs-person'\ncommand = 'tell'\n"
    )
    start = repo.tip()
    branch(repo, "api").commit({"api.txt": "better"}, "fixup! feat: add api")
    child = branch(repo, "ui", None, "--base", "wt/api")

    held = child.finish("--stack", check=False, env={"WHO": "author"})

    assert [entry["error"]["code"] for entry in held.error["fields"]["outcomes"]] == ["AWAITING_REVIEW"] * 2
    wait_until(lambda: told.exists() and sorted(told.read_text().split()) == ["review", "review", "wt/api", "wt/ui"])
    assert waiting(repo) == ["feat: add api", "feat: add ui"]

    assert "does not count" in repo.gitext("verdict", "approve", "api").stderr
    approve(repo, "ui")
    assert (waiting(repo), repo.tip()) == (["feat: add api"], start)

    approve(repo, "api")
    wait_until(lambda: repo.subjects(f"{start}..") == ["feat: add api", "feat: add ui"])
    repo.gitext("verify", f"{start}..main")
    assert held_variables(repo) == []


def test_a_verdict_that_arrives_by_sync_lands_a_squash_on_another_target(plain, tmp_path):
    repo = plain.adopt(VERDICTS)
    repo.git("branch", "stable")
    start, remote = repo.tip(), repo.publish(tmp_path / "remote.git")
    work = branch(repo, "work", None, "--onto", "stable").commit({"b.txt": "b"}, "fix: b")

    assert work.finish("--no-wait", "-m", "feat: add both").result["held"]
    assert work.finish(check=False).status == 3
    brief = repo.json("handoff", "work").result
    repo.run(*shlex.split(brief["share"]))
    reviewer = remote.clone(tmp_path / "reviewer")
    approve(reviewer, re.search(r"verdict approve (\S+)", brief["brief"])[1])
    reviewer.gitext("sync")
    repo.gitext("sync")

    wait_until(lambda: repo.subjects(f"{start}..stable") == ["feat: add both"])
    assert repo.tip() == start


def test_a_rejection_a_commit_a_cancel_and_a_removal_each_end_the_hold(plain):
    repo = plain.adopt(VERDICTS)
    start, work = repo.tip(), branch(repo, "work")
    work.finish("--no-wait")

    repo.gitext("verdict", "reject", "work", "--note", "It needs a test", env=REVIEWER)
    assert held_variables(repo) == []
    assert "It needs a test" in work.gitext("inbox", "drain").stdout
    assert work.finish(check=False).error["code"] == "VERDICT_REJECTED"

    work.write({"test.txt": "test"}).git("add", "--all")
    work.git("commit", "-qm", "test: cover work", env={"GIT_COMMITTER_DATE": "2020-01-01T00:00:00Z"})
    assert work.finish("--no-wait").result["held"]
    work.commit({"more.txt": "more"}, "fix: more")
    assert (waiting(repo), held_variables(repo)) == ([], [])

    work.git("reset", "-q", "--hard", "HEAD^")
    work.finish("--no-wait")
    repo.gitext("queue", "cancel", "work")
    assert held_variables(repo) == []
    assert repo.json("status").result["worktrees"][0]["outcome"]["state"] == "cancelled"

    work.finish("--no-wait")
    repo.gitext("worktree", "remove", "work")
    assert held_variables(repo) == []
    repo.gitext("worktree", "restore", "work")
    approve(repo, "work")
    queue = repo.json("queue").result
    assert (queue["held"], queue["branches"], repo.tip()) == ([], [], start)


def test_the_hinted_approval_covers_no_commit_that_was_added_since(plain):
    repo = plain.adopt(VERDICTS)
    start, work = repo.tip(), branch(repo, "work")
    hint = work.finish(check=False).error["remediation"]
    work.commit({"unread.txt": "unread"}, "fix: slip this in").finish("--no-wait")

    approve(repo, hint.split()[-1])

    assert (waiting(repo), repo.tip()) == (["feat: add work"], start)


def test_a_new_date_does_not_answer_a_rejection(plain):
    repo = plain.adopt(VERDICTS)
    work = branch(repo, "work").commit({"b.txt": "b"}, "fix: b")
    work.finish("--no-wait")
    repo.gitext("verdict", "reject", "wt/work^", env=REVIEWER)

    work.git("commit", "-q", "--amend", "--no-edit", env={"GIT_COMMITTER_DATE": "2090-01-01T00:00:00Z"})

    assert work.finish(check=False).error["code"] == "VERDICT_REJECTED"


def test_a_squash_does_not_let_its_second_author_approve_their_own_commit(plain):
    repo = plain.adopt(VERDICTS)
    start, work = repo.tip(), branch(repo, "work")
    work.write({"b.txt": "b"}).git("add", "--all")
    work.git("commit", "-qm", "fix: b", env=REVIEWER)
    work.finish("--no-wait", "-m", "feat: add both")

    approve(repo, "work")
    assert (waiting(repo), repo.tip()) == (["feat: add both"], start)

    repo.gitext("verdict", "approve", "work", env={"GIT_AUTHOR_EMAIL": "third@example.com"})
    wait_until(lambda: repo.subjects(f"{start}..") == ["feat: add both"])


def test_no_variables_outlive_a_hold_that_was_merged_by_hand_or_damaged(plain):
    repo = plain.adopt(VERDICTS)
    for name in ("merged", "damaged"):
        branch(repo, name).finish("--no-wait")
    folder = repo.path / ".git/gitext/held"
    (folder / "wt~damaged.hold").write_text("")
    (folder / ".wt~killed.environment.0123456789ab.tmp").write_text("secret")
    for path in folder.iterdir():
        os.utime(path, (0, 0))
    repo.gitext("status")
    assert held_variables(repo) == ["wt~merged.environment"]

    repo.gitext("override", "--reason", "It is urgent", "--", "git", "merge", "--ff-only", "wt/merged")
    repo.gitext("queue")

    assert (held_variables(repo), waiting(repo)) == ([], [])


def test_an_approval_that_could_not_be_read_is_tried_again(plain):
    repo = plain.adopt(VERDICTS)
    start, folder = repo.tip(), repo.path / ".git/gitext/held"
    branch(repo, "work").finish("--no-wait")
    aside = folder.rename(folder.with_name("aside"))
    approve(repo, "work")
    aside.rename(folder)
    repo.git("config", "diff.renameLimit", "no number, so every diff fails")
    assert "still waits" in repo.gitext("queue").stderr

    repo.git("config", "--unset", "diff.renameLimit")
    repo.gitext("queue")

    wait_until(lambda: repo.subjects(f"{start}..") == ["feat: add work"])
