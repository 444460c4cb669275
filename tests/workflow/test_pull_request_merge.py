import os

import pytest

from tests.forge.merging.mock import Merging
from tests.plans.approvals.test_gate import edit, ready
from tests.plans.texts import fast
from tests.workflow.landing.stories import branch

CONFIG = "workflow = 'pull-request'\n[forge]\nstart_timeout = 0\n"
LONG = pytest.mark.skipif(not os.environ.get("GITEXT_TEST_LONG"), reason="set GITEXT_TEST_LONG")
ON_GITLAB = pytest.param("gitlab", marks=LONG)


@pytest.fixture
def proposed(plain, tmp_path, forge):
    def propose(kind, config=CONFIG, **settings):
        remote = plain.configure(config).publish(tmp_path / "remote.git")
        mock = forge(plain, remote, kind=kind)
        plain.git("switch", "-q", "-c", "topic")
        plain.commit({"a.txt": "one"}).git("push", "-q", "origin", "topic")
        mock.open("topic", title="feat: add a")
        return mock, Merging(mock, **settings)

    return propose


def refuse(checkout, *arguments):
    return checkout.json("pr", *arguments, check=False).error


@pytest.mark.parametrize("kind", ["github", ON_GITLAB])
def test_a_merge_whose_answer_is_lost_is_recorded_once(plain, proposed, kind):
    mock, merging = proposed(kind)
    mock.set_ci(None, "success")
    merging.loses_answer = True
    busy = [(405, {"message": "Base branch was modified. Review and try the merge again."}, {})]
    mock.before_answer = lambda request: busy.pop() if busy and request.method == "PUT" else None

    assert plain.json("pr", "merge").result["pull_request"]["merge_commit"] == mock.tip("main")
    plain.gitext("pr", "merge")

    assert mock.bare.git("log", "-1", "--format=%s", "main") == "feat: add a (#1)"
    assert [landing["original_tip"] for landing in mock.bare.notes("landings", "main")] == [plain.tip()]


@LONG
@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_nothing_is_merged_but_the_checked_green_and_approved_head(plain, proposed, kind):
    mock, merging = proposed(kind, CONFIG + "[verify]\nverdicts = 'any'\nsigned_verdicts = false\n")
    start = mock.tip("main")
    assert refuse(plain, "merge")["code"] == refuse(plain, "merge", "--auto")["code"] == "VERDICT_MISSING"
    plain.gitext("verdict", "approve", "HEAD")

    for state, code in [("none", "CI_NONE"), ("failure", "CI_FAILED"), ("pending", "MERGE_REFUSED")]:
        mock.set_ci(None, state)
        assert refuse(plain, "merge", "--auto")["code"] == code
    assert refuse(plain, "merge", "--timeout", "0")["code"] == "PULL_REQUEST_TIMEOUT"
    mock.set_ci(None, "success")
    assert refuse(plain, "merge", "--method", "rebase")["code"] == "USAGE"
    for field, wrong, code in [("title", "Oops", "MESSAGE_REFUSED"), ("base", "other", "MERGE_REFUSED")]:
        right = getattr(mock.pulls[0], field)
        setattr(mock.pulls[0], field, wrong)
        assert refuse(plain, "merge")["code"] == code
        setattr(mock.pulls[0], field, right)

    merging.is_blocked, merging.reason = True, "forbidden"
    assert refuse(plain, "merge")["remediation"].endswith("pr merge --auto topic")
    if kind == "github":
        assert "not allowed for this repository" in refuse(plain, "merge", "--auto")["message"]
    merging.is_blocked = False
    late = plain.git("commit-tree", "-p", "HEAD", "-m", "feat: come late", "HEAD^{tree}")
    merging.before_merge = lambda: plain.git("push", "-q", "origin", f"{late}:topic")
    assert refuse(plain, "merge")["code"] == refuse(plain, "merge")["code"] == "PULL_REQUEST_MOVED"
    assert (mock.tip("main"), merging.state) == (start, "off")


@pytest.mark.parametrize("kind", ["gitlab", pytest.param("github", marks=LONG)])
def test_wait_tells_why_a_request_was_thrown_out_of_the_queue(plain, proposed, kind):
    mock, merging = proposed(kind, has_queue=True, requires_ci=True)
    mock.set_ci(None, "success")
    assert plain.json("pr", "merge", "--auto").result["auto_merge"]["state"] == "queued"

    merging.throw_out("the pipeline did not succeed")
    error = refuse(plain, "wait")

    assert (error["code"], "did not succeed" in error["message"]) == ("MERGE_DROPPED", True)


@LONG
@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_a_queued_merge_is_followed_to_its_end(plain, proposed, kind):
    mock, merging = proposed(kind, has_queue=True, requires_ci=True)
    mock.set_ci(None, "success")

    def run_queue(_request):
        if merging.state == "queued":
            merging.throw_out("merged")
            mock.merge(1)

    mock.before_answer = run_queue

    assert plain.json("pr", "merge").result["pull_request"]["state"] == "merged"
    assert len(mock.bare.notes("landings", "main")) == 1


@LONG
@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_a_head_that_moves_is_taken_back_from_auto_merge(plain, proposed, kind):
    mock, merging = proposed(kind, requires_ci=True)
    mock.set_ci(None, "pending")
    assert plain.json("pr", "merge", "--auto").result["auto_merge"]["state"] == merging.state == "waiting"

    plain.commit({"a.txt": "two"}).git("push", "-q", "origin", "topic")

    assert (refuse(plain, "wait")["code"], merging.state) == ("MERGE_DROPPED", "off")

    plain.gitext("pr", "merge", "--auto")
    assert "taken back" in plain.commit({"a.txt": "three"}).gitext("push", "--no-wait").stderr
    assert merging.state == "off"

    plain.gitext("pr", "merge", "--auto")
    mock.set_ci(None, "failure")
    assert (refuse(plain, "wait")["code"], merging.state) == ("CI_FAILED", "off")


def test_the_hint_for_a_bad_title_finishes_in_the_same_way(plain, tmp_path, forge):
    repo = plain.adopt(CONFIG)
    mock = forge(repo, repo.publish(tmp_path / "remote.git"))
    Merging(mock)
    mock.set_ci(None, "success")
    repo.worktree("work").commit({"a": "a"}).finish()
    mock.pulls[0].title = "Oops"

    hint = repo.finish("work", "--auto", "--keep", check=False).error["remediation"]

    assert hint.endswith("worktree finish work --keep --auto --title TITLE")
    assert repo.finish(*hint.split()[4:-1], "feat: add a").result["pull_request"]["state"] == "merged"


@LONG
def test_a_plan_holds_the_merge_back_and_answers_for_the_squash(plain, tmp_path, forge):
    repo = plain.adopt(CONFIG + "[plans]\nrequire = 'always'\n[commit]\npreset = 'strict'\n")
    remote = repo.publish(tmp_path / "remote.git")
    mock, plan = forge(repo, remote), ready(repo, fast(paths="src"))
    Merging(mock)
    mock.set_ci(None, "success")
    work = repo.worktree("work", "--plan", plan).commit({"src/a": "a\n" * 150}).commit({"src/b": "b\n" * 150})
    work.finish()
    edit(repo, plan)
    assert refuse(work, "merge")["code"] == "PLAN_APPROVAL_VOID"
    repo.gitext("plan", "approve", plan)
    repo.gitext("sync")

    # As GitLab squashes before a fast-forward: the message names no request.
    ci = remote.clone(tmp_path / "ci")
    unnamed = ci.git("commit-tree", "-p", "main", "-m", "feat: do both", "origin/wt/work^{tree}")
    ci.gitext("verify", f"main..{unnamed}")

    ci.commit({"other": "1"}).git("push", "-q")
    mock.merge(1, "squash")
    ci.gitext("verify", f"main..{mock.tip('main')}")


@LONG
def test_gitea_merges_what_finish_hands_over_and_its_squash_passes_strict(plain, gitea, tmp_path):
    repo = plain.adopt("workflow = 'pull-request'\n[commit]\npreset = 'strict'\n[forge]\nkind = 'gitea'\n")
    hosted, start = gitea.host(repo), repo.tip()
    hosted.protect(statuses=["test"])
    work = branch(repo, "work", {"a.txt": "line\n" * 150})
    assert work.finish("--auto").result["auto_merge"]["state"] == "waiting"

    work.commit({"b.txt": "line\n" * 150}).finish()
    assert hosted.api("GET", "issues/1/timeline")[-2]["type"] == "pull_cancel_scheduled_merge"
    work.gitext("pr", "merge", "--auto", "--method", "squash")
    hosted.api("DELETE", "pulls/1/merge")
    assert refuse(work, "wait")["code"] == "MERGE_DROPPED"

    work.gitext("pr", "merge", "--auto", "--method", "squash")
    hosted.status(work.tip(), "success")
    assert work.json("pr", "wait").result["pull_request"]["state"] == "merged"
    assert work.finish().result["removed"]
    hosted.clone(tmp_path / "ci", "--depth=1").gitext("verify", f"{start}..HEAD")
