"""Stacked requests, their text and `worktree add --pr`, on a real Gitea."""

import os

import pytest

from tests.plans.texts import fast, save
from tests.scratch import wait_until
from tests.workflow.landing.stories import branch

pytestmark = pytest.mark.skipif(not os.environ.get("GITEXT_TEST_LONG"), reason="set GITEXT_TEST_LONG")

CONFIG = "workflow = 'pull-request'\n[forge]\nkind = 'gitea'\n"


@pytest.fixture
def repo(plain):
    return plain.commit({".gitea/pull_request_template.md": "- [ ] Tested\n"}).adopt(CONFIG)


def test_a_stack_is_merged_from_the_bottom_by_each_method(repo, gitea):
    hosted = gitea.host(repo)
    first = branch(repo, "first").commit({"first.txt": "more"})
    second = branch(repo, "second", None, "--base", "wt/first")
    third = branch(repo, "third", None, "--base", "wt/second")
    top = branch(repo, "top", None, "--base", "wt/third")
    top.finish("--stack")

    def shown(number):
        pull = hosted.api("GET", f"pulls/{number}")
        return (
            pull["state"],
            pull["base"]["label"],
            [file["filename"] for file in hosted.api("GET", f"pulls/{number}/files")],
        )

    assert shown(2) == ("open", "wt/first", ["second.txt"])
    hosted.merge(1, "squash")
    first.finish()
    assert (shown(2)[:2], hosted.tip("wt/first")) == (("open", "main"), None)

    top.finish("--stack")
    assert [shown(2), shown(3)] == [("open", "main", ["second.txt"]), ("open", "wt/second", ["third.txt"])]
    # The child may hear of the merge first, and the forge may delete the branch itself.
    hosted.merge(2, "rebase")
    third.finish()
    second.finish()
    assert shown(3) == ("open", "main", ["third.txt"])
    hosted.merge(3, "merge", delete_branch=True)
    assert top.finish().result["pull_request"]["number"] == 4
    assert shown(4) == ("open", "main", ["top.txt"])


def test_a_child_follows_its_amended_parent_and_outlives_the_deletion_of_its_base(repo, gitea):
    hosted = gitea.host(repo)
    parent = branch(repo, "parent")
    child = branch(repo, "child", None, "--base", "wt/parent")
    child.finish("--stack")
    parent.commit({"parent.txt": "better"}, "feat: say it better", "--amend")
    assert child.finish(check=False).error["code"] == "PARENT_UNFINISHED"
    child.finish("--stack")
    assert child.tip("HEAD^") == hosted.tip("wt/parent")

    hosted.merge(1, "squash")
    repo.unguarded("push", "-q", "origin", ":wt/parent")
    wait_until(lambda: (pull := hosted.api("GET", "pulls/2"))["state"] == "closed" or pull["base"]["label"] == "main")
    proposed = child.finish().result

    assert (proposed["pull_request"]["state"], proposed["pull_request"]["base"]) == ("open", "main")
    assert (proposed["commits"], child.read("parent.txt")) == (1, "better")


def test_the_text_is_written_set_and_left_alone(repo, gitea):
    hosted = gitea.host(repo)
    plan = save(repo, fast())
    repo.gitext("plan", "approve", plan)
    work = branch(repo, "work", {"src/a.txt": "a"}, "--plan", plan)
    repo.gitext("plan", "tick", plan, "1", "2")

    def shown():
        pull = hosted.api("GET", "pulls/1")
        return pull["title"], pull["body"]

    work.finish("--draft")
    assert shown()[1].startswith(f"Plan `{plan}`")
    work.commit({"src/b.txt": "b"}, "feat: add more").finish("--title", "feat: do both")
    assert shown()[0] == "WIP: feat: do both"
    assert shown()[1].endswith("It works.\n\n- feat: add work\n- feat: add more\n\n- [ ] Tested")

    hosted.api("PATCH", "pulls/1", body=shown()[1].replace("[ ]", "[x]"))
    work.commit({"src/c.txt": "c"}).finish()
    assert shown()[1].endswith("- feat: add more\n\n- [x] Tested")
    work.finish("--body", "Mine.")
    assert shown() == ("WIP: feat: do both", "Mine.")


def test_a_request_from_a_fork_is_checked_out(repo, gitea, tmp_path):
    hosted, stranger = gitea.host(repo), gitea.user()
    theirs = hosted.fork(stranger).clone(tmp_path / "theirs").commit({"new.txt": "new"})
    theirs.git("push", "-q")
    hosted.api("POST", "pulls", by=stranger, head=f"{stranger.name}:main", base="main", title="From a fork")

    assert repo.json("worktree", "add", "none", "--pr", "9", check=False).error["code"] == "NO_PULL_REQUEST"
    assert repo.json("worktree", "add", "review", "--pr", "1").result["untrusted"] == 1
    assert repo.tip("wt/review") == theirs.tip()
    assert "+new" in repo.gitext("worktree", "diff", "review").stdout
