"""How a landing ended stays with its worktree, and reaches its owner once."""

from tests.scratch import wait_until
from tests.workflow.landing.queued import find_status, wait_for_outcome
from tests.workflow.landing.stories import branch

CHECK = "[checks.test]\nrun = 'test ! -e broken'\n"


def read_inbox(repo):
    return repo.json("inbox", "list", "--all").result["messages"]


def test_a_conflict_shows_until_the_tip_changes(repo):
    late = branch(repo, "late", {"a\x1b[2J.txt": "two"})
    branch(repo, "early", {"a\x1b[2J.txt": "one"}).finish()
    late.finish(check=False)

    shown = repo.gitext("status").stdout

    assert shown.splitlines()[1].endswith("  conflict")
    assert "late: wt/late was not landed: it and " in shown
    assert "both changed a\\x1b[2J.txt." in shown
    late.commit({"b.txt": "more"})
    assert find_status(repo, "late")["outcome"] is None


def test_an_unwatched_failure_reaches_its_owner_once(plain):
    repo = plain.adopt(CHECK)
    bad = branch(repo, "bad", {"broken": ""}, "--owner", "bot")
    bad.finish("--no-wait")

    outcome = wait_for_outcome(repo, "bad")

    assert (outcome["state"], outcome["code"], outcome["tip"]) == ("failed", "CHECK_FAILED", bad.tip())
    assert "| The check test failed" in repo.gitext("inbox", "drain", "--owner", "bot").stdout
    assert (find_status(repo, "bad")["outcome"], read_inbox(repo)) == (outcome, [])


def test_the_inbox_does_not_repeat_what_finish_told_the_owner(plain):
    repo = plain.adopt(CHECK)
    branch(repo, "good", None, "--owner", "bot")
    branch(repo, "mine", {"broken": "1"})
    branch(repo, "theirs", {"broken": "2"}, "--owner", "bot")

    for name in ("good", "mine", "theirs", "theirs"):
        repo.finish(name, check=False)

    assert [(message["owner"], message["event"]) for message in read_inbox(repo)] == [("bot", "landing-failed")]


def test_a_landed_worktree_shows_as_such_until_it_is_cleaned_up(repo):
    branch(repo, "work").finish("--no-wait")

    outcome = wait_for_outcome(repo, "work")

    assert outcome["state"] == "landed"
    assert "work has landed. To clean up: " in repo.gitext("status").stdout
    assert [message["event"] for message in read_inbox(repo)] == ["landed"]
    repo.run("sh", "-c", outcome["remediation"].replace("git repo ", "git-repo "))
    assert (repo.json("status").result["worktrees"], read_inbox(repo)) == ([], [])
    assert repo.json("queue", "stats").result["landed"] == 1


def test_a_landing_that_a_trigger_tells_of_gets_no_second_message(plain):
    repo = plain.adopt("[commands.cheer]\nrun = 'true'\n[triggers.cheer]\non = 'landed'\ncommand = 'cheer'\n")
    branch(repo, "work").finish("--no-wait")

    wait_until(lambda: read_inbox(repo))

    assert [message["trigger"] for message in read_inbox(repo)] == ["cheer"]


def test_a_landing_that_was_undone_no_longer_shows(repo):
    branch(repo, "work").finish("--no-wait")
    wait_for_outcome(repo, "work")

    repo.gitext("undo")

    assert find_status(repo, "work")["outcome"] is None
