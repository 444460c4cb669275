"""A maintainer's clone, a contributor's fork and a shallow CI clone, on a real Gitea."""

import os
import sys

import pytest
from ruamel.yaml import YAML

from gitext.setup.ci_workflow import jobs
from tests.scratch import wait_until

CONFIG = "workflow = 'pull-request'\n[forge]\nkind = 'gitea'\n[checks.test]\nrun = 'test ! -e broken'\n"


def run_verify_job(clone, number, base, runner_folder):
    """Checks out a request as a runner does, and runs the generated workflow's step."""
    clone.git("fetch", "-q", "--depth=1", "origin", f"refs/pull/{number}/head")
    clone.git("switch", "-q", "--detach", "FETCH_HEAD")
    (runner_folder / "gitext").symlink_to(sys.prefix)
    workflow = YAML(typ="safe", pure=True).load(jobs.render("gitea", "./gitext.whl", "main", []))
    script = workflow["jobs"]["gitext-verify"]["steps"][-1]["run"]
    return clone.run("bash", "-ec", script, env={"RUNNER_TEMP": str(runner_folder), "BASE": base, "TIP": clone.tip()})


def test_a_maintainer_merges_the_head_that_they_read_of_a_contributors_request(gitea, plain, tmp_path):
    maintainer = plain.adopt(CONFIG)
    hosted = gitea.host(maintainer)
    hosted.protect(statuses=["gitext-verify"], approvals=1)
    fork = hosted.fork(gitea.user())
    contributor = hosted.clone(tmp_path / "contributor", by=fork.owner)
    contributor.git("remote", "add", "fork", fork.url)
    contributor.git("config", "remote.pushDefault", "fork")
    work = contributor.worktree("fix").commit({"a.txt": "one"})
    work.finish()

    # The maintainer's own branch of that name has nothing to do with the request.
    maintainer.git("branch", "wt/fix")
    assert maintainer.json("pr", "status", "--pr", "1").result["pull_request"]["head"] == work.tip()
    review = maintainer.worktree("review", "--pr", "1")
    work.commit({"a.txt": "two"}).git("push", "-q")
    unread = maintainer.json("pr", "merge", "--pr", "1", check=False).error
    assert (unread["code"], "worktree add review --pr 1" in unread["remediation"]) == ("PULL_REQUEST_MOVED", True)
    maintainer.worktree("review", "--pr", "1")

    job = run_verify_job(hosted.clone(tmp_path / "ci", "--depth=1"), 1, maintainer.tip(), tmp_path)
    assert "Verified 2 commits" in job.stdout
    hosted.status(work.tip(), "success", "gitext-verify")
    assert work.json("pr", "wait").result["ci"]["state"] == "success"
    assert review.json("pr", "merge", check=False).error["code"] == "MERGE_REFUSED"
    hosted.review(1, hosted.owner)
    assert "worktree remove review" in review.gitext("pr", "merge", "--method", "squash").stdout
    maintainer.gitext("worktree", "remove", "review")

    assert work.json("pr", "wait", "--merged").result["pull_request"]["merge_commit"] == hosted.tip("main")
    assert work.finish().result["removed"]
    assert (contributor.read("a.txt"), fork.tip("wt/fix")) == ("two", None)


@pytest.mark.skipif(not os.environ.get("GITEXT_TEST_LONG"), reason="set GITEXT_TEST_LONG")
def test_a_stack_is_merged_by_its_author_and_by_a_clone_that_never_had_it(gitea, plain, tmp_path):
    author = plain.adopt(CONFIG)
    hosted = gitea.host(author)
    other = hosted.clone(tmp_path / "other")
    parent = author.worktree("api").commit({"a.txt": "a"}, "feat: add a")
    child = author.worktree("ui", "--base", "wt/api").commit({"b.txt": "b"}, "feat: add b")
    author.finish("ui", "--stack")
    hosted.status(parent.tip(), "success")
    assert child.json("pr", "merge", check=False).error["code"] == "MERGE_REFUSED"

    parent.gitext("pr", "merge", "--method", "squash")
    assert hosted.api("GET", "pulls/2")["base"]["ref"] == "main"
    child.finish()
    hosted.status(child.tip(), "success")
    wait_until(lambda: hosted.api("GET", "pulls/2")["head"]["sha"] == child.tip())
    other.gitext("pr", "merge", "--pr", "2", "--method", "squash")

    assert other.subjects("main..origin/main") == ["feat: add a (#1)", "feat: add b (#2)"]
