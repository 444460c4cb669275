import os
import shlex

import pytest

from tests.workflow.landing.stories import branch

CONFIG = "workflow = 'pull-request'\n[checks.test]\nrun = 'test ! -e broken'\n"


@pytest.fixture
def hosted(plain, tmp_path, forge, request):
    repo = plain.adopt(CONFIG)
    remote = repo.publish(tmp_path / "remote.git")
    return repo, remote, forge(repo, remote, kind=getattr(request, "param", "github"))


@pytest.mark.parametrize(
    ("hosted", "method", "delete_branch"),
    [("github", "squash", False), ("github", "rebase", True), ("gitlab", "merge", False)],
    indirect=["hosted"],
)
def test_a_branch_is_proposed_updated_merged_and_cleaned_up(hosted, tmp_path, method, delete_branch):
    repo, remote, mock = hosted
    start = repo.tip()
    work = branch(repo, "work", {"a.txt": "one"})
    number = work.finish().result["pull_request"]["number"]
    assert (remote.tip("wt/work"), repo.tip()) == (work.tip(), start)

    teammate = remote.clone(tmp_path / "teammate")
    teammate.commit({"theirs.txt": "theirs"}).git("push", "-q")
    assert work.commit({"a.txt": "two"}).finish().result["pull_request"]["number"] == number
    assert (remote.tip("wt/work"), work.read("theirs.txt"), len(mock.pulls)) == (work.tip(), "theirs", 1)
    assert remote.notes("landings", "wt/work")[0]["proposed"]
    remote.clone(tmp_path / "ci", "--depth=1", "--branch=wt/work").gitext("verify", f"{remote.tip()}..HEAD")

    mock.merge(number, method=method, delete_branch=delete_branch)
    teammate.git("pull", "-q")
    teammate.commit({"a.txt": "edited again"}).git("push", "-q")
    finished = work.finish().result

    assert (finished["pull_request"]["state"], finished["removed"]) == ("merged", True)
    assert (repo.tip(), repo.read("a.txt")) == (remote.tip(), "edited again")
    assert remote.git("branch", "--list", "wt/*") == repo.git("branch", "--list", "wt/*") == ""


def test_a_squashed_proposal_stays_one_commit_and_its_worktree_can_be_kept(hosted):
    repo, remote, mock = hosted
    work = branch(repo, "work").commit({"b.txt": "b"}, "wip", "--no-verify")
    work.finish("--squash")
    work.commit({"c.txt": "c"}, "wip", "--no-verify")
    number = work.finish("--squash", "--keep").result["pull_request"]["number"]
    assert remote.subjects("main..wt/work") == ["feat: add work"]

    mock.merge(number, method="squash")

    assert not work.finish().result["removed"]
    assert (work.tip(), work.read("c.txt")) == (remote.tip(), "c")


def test_a_commit_made_after_the_merge_is_kept_and_proposed_next(hosted):
    repo, remote, mock = hosted
    work = branch(repo, "work", {"a.txt": "one"}).commit({"a.txt": "two"})
    first = work.finish().result["pull_request"]["number"]
    work.commit({"a.txt": "three"}, "feat: come late")
    mock.merge(first, method="squash")

    assert not work.finish().result["removed"]
    assert (work.subjects("main..HEAD"), repo.read("a.txt")) == (["feat: come late"], "two")

    second = work.finish().result["pull_request"]
    assert (second["number"] != first, second["title"]) == (True, "feat: come late")
    assert remote.read("a.txt", "wt/work") == "three"


def test_a_failing_branch_and_a_closed_pull_request_are_refused(hosted):
    repo, remote, mock = hosted
    work = branch(repo, "work", {"broken": "", "a.txt": "a"})
    assert work.finish(check=False).error["code"] == "CHECK_FAILED"
    assert (remote.git("branch", "--list", "wt/*"), len(mock.pulls)) == ("", 0)

    mock.close(work.commit({"broken": None}).finish().result["pull_request"]["number"])
    assert work.finish(check=False).error["code"] == "PULL_REQUEST_CLOSED"
    assert work.read("a.txt") == "a"

    work.git("branch", "-m", "wt/work", "anew")
    assert work.finish().result["pull_request"]["head_branch"] == "anew"


def test_prune_recognises_what_the_forge_merged(hosted):
    repo, _, mock = hosted
    merged = branch(repo, "merged", {"a.txt": "one"}).commit({"a.txt": "two"})
    mock.merge(merged.finish().result["pull_request"]["number"], method="squash", delete_branch=True)
    branch(repo, "open").finish()

    pruned = repo.json("worktree", "prune").result

    assert ([it["name"] for it in pruned["removed"]], list(pruned["kept"])) == (["merged"], ["open"])
    assert repo.git("branch", "--list", "wt/merged") == ""


def test_a_child_targets_its_parent_until_that_is_merged(hosted):
    repo, remote, mock = hosted
    parent = branch(repo, "parent").commit({"parent.txt": "more"})
    child = branch(repo, "child", None, "--base", "wt/parent")
    assert child.finish(check=False).error["code"] == "PARENT_UNFINISHED"

    parent.commit({"parent.txt": "better"}, "feat: say it better", "--amend")
    child.finish("--stack")
    assert [pull.base for pull in mock.pulls] == ["main", "wt/parent"]
    assert remote.tip("wt/child^") == remote.tip("wt/parent")

    mock.merge(1, method="squash")
    base_at_edit = []
    mock.before_answer = lambda request: base_at_edit.append(mock.tip("wt/parent")) if request.body else None
    parent.finish()
    assert (mock.pulls[1].base, list(map(bool, base_at_edit)), mock.tip("wt/parent")) == ("main", [True], "")

    assert child.finish().result["pull_request"]["number"] == 2
    assert (remote.subjects("main..wt/child"), child.read("parent.txt")) == (["feat: add child"], "better")


def test_work_whose_request_was_closed_is_proposed_anew_under_another_name(hosted):
    repo, _, mock = hosted
    work = branch(repo, "work")
    mock.close(work.finish().result["pull_request"]["number"])

    hint = work.finish(check=False).error["remediation"]
    work.run("sh", "-c", hint.partition(": ")[2])

    assert work.finish().result["pull_request"]["state"] == "open"


def test_a_child_follows_its_parent_through_a_squash_on_the_forge(hosted):
    repo, remote, mock = hosted
    parent = branch(repo, "parent", {"a.txt": "one"})
    child = branch(repo, "child", None, "--base", "wt/parent")
    parent.commit({"a.txt": "two"}, "feat: say it better", "--amend").commit({"a.txt": "three"})
    mock.merge(parent.finish().result["pull_request"]["number"], method="squash")

    child.gitext("worktree", "update")

    assert (child.tip("HEAD^"), child.read("a.txt")) == (remote.tip(), "three")
    assert child.finish().result["commits"] == 1


@pytest.mark.skipif(not os.environ.get("GITEXT_TEST_LONG"), reason="set GITEXT_TEST_LONG")
def test_a_child_that_the_forge_closed_with_its_base_is_proposed_anew(hosted):
    repo, _, mock = hosted
    branch(repo, "parent").commit({"parent.txt": "more"})
    child = branch(repo, "child", None, "--base", "wt/parent")
    child.finish("--stack")
    mock.close(2)
    assert child.finish(check=False).error["code"] == "PULL_REQUEST_CLOSED"

    mock.merge(1, method="squash", delete_branch=True)
    proposed = child.finish().result

    assert (proposed["pull_request"]["number"], proposed["pull_request"]["base"], proposed["commits"]) == (3, "main", 1)


def test_the_hint_to_squash_keeps_the_title_the_body_and_auto(hosted):
    repo, _remote, _mock = hosted
    work = branch(repo, "work").commit({"b.txt": "b"}, "wip", "--no-verify").commit({"c.txt": "c"})

    for body, repeated in [("It's short.", "It's short."), ("Two\nlines.", "BODY")]:
        hint = work.finish("--auto", "--title", "feat: do it", "--body", body, check=False).error["remediation"]
        options = ["--title", "feat: do it", "--body", repeated, "--auto", "--squash"]
        assert shlex.split(hint.partition(" finish work ")[2]) == options
