"""Which of a commit's runs speak for it."""

import pytest

from gitext.forge.github_jobs import jobs_of_runs
from gitext.forge.model import Job, for_branch

both = pytest.mark.parametrize("kind", ["github", "gitlab"])


def state(clone, *options):
    return clone.json("ci", "status", *options).result["state"]


@both
def test_a_later_run_for_a_tag_does_not_hide_a_failure_on_main(plain, bare, forge, kind):
    mock = forge(plain, bare, kind)
    plain.git("tag", "-a", "-m", "One", "v1")
    on_main = mock.add_run(plain.tip(), "main", {"test": "failure"})
    on_tag = mock.add_run(plain.tip(), "v1", {"test": "success"})
    assert plain.json("ci", "wait", check=False).error["code"] == "CI_FAILED"

    on_main.jobs, on_tag.jobs = {"test": "success"}, {"publish": "failure"}
    assert state(plain) == "failure"


@both
def test_a_pass_on_another_branch_does_not_count_once_the_commit_is_on_main(plain, bare, forge, kind):
    mock = forge(plain, bare, kind)
    plain.commit({"a.txt": "one"})
    plain.git("push", "-q", "origin", "HEAD:refs/heads/topic")
    mock.add_run(plain.tip(), "topic", {"test": "success"})
    assert (state(plain), state(plain, "--offline")) == ("success", "success")

    plain.git("push", "-q", "origin", "main")
    assert (state(plain, "--offline"), state(plain)) == ("none", "none")

    on_main = mock.add_run(plain.tip(), "main", {"test": "pending"})
    assert state(plain) == "pending"
    on_main.jobs = {"test": "success"}
    mock.add_run(plain.tip(), "other", {"test": "cancelled"})
    assert (state(plain), state(plain, "--offline")) == ("success", "success")


def test_a_failure_that_another_system_shared_is_fetched_before_the_forges_pass_counts(plain, bare, forge, tmp_path):
    runner = bare.clone(tmp_path / "runner")
    runner.gitext("ci", "record", "--name", "hardware", "--status", "failure")
    forge(plain, bare).set_ci(None, "success")

    assert plain.json("ci", "wait", check=False).error["code"] == "CI_FAILED"


def test_push_waits_for_the_run_of_the_branch_that_it_pushed(repo, tmp_path, forge):
    mock = forge(repo, repo.publish(tmp_path / "remote.git"))
    repo.git("switch", "-q", "-c", "topic")
    repo.commit({"a.txt": "one"})
    mock.add_run(repo.tip(), "other", {"test": "success"})

    assert repo.json("push", "--timeout", "0", check=False).error["code"] == "CI_TIMEOUT"


def test_a_gitlab_child_pipeline_counts_at_any_depth(plain, bare, forge):
    mock = forge(plain, bare, "gitlab")
    parent = mock.add_run(plain.tip(), "main", {"generate": "success"})
    child = mock.add_run(plain.tip(), "main", {"build": "success"}, parent)
    grandchild = mock.add_run(plain.tip(), "main", {"test": "pending"}, child)
    assert state(plain) == "pending"

    grandchild.jobs = {"test": "failure"}

    (failed,) = plain.json("ci", "wait", check=False).error["fields"]["jobs"]
    assert (failed["name"], failed["log"]) == ("test", "the log")


def test_neither_a_forks_main_nor_a_status_for_another_push_makes_main_green():
    run = {"id": 1, "workflow_id": 1, "event": "pull_request", "status": "completed", "conclusion": "success"}
    from_fork = run | {"head_branch": "main", "repository": {"id": 1}, "head_repository": {"id": 2}}
    jobs = jobs_of_runs([], [from_fork], may_fail=None, needs_approval=None)

    assert for_branch([*jobs, Job(name="status", state="success")], "main") == []
