"""`worktree add --pr`."""

import pytest

from tests.scratch import Checkout


@pytest.fixture
def ran(tmp_path):
    """The file to which every command and hook of these stories adds its name."""
    (tmp_path / "ran").touch()
    return tmp_path / "ran"


def test_nothing_of_a_fork_runs_until_a_person_trusts_it(plain, tmp_path, forge, ran):
    config = f"[worktree]\nsetup = 'echo setup >> {ran}'\nteardown = 'echo teardown >> {ran}'\ncopy = ['.env']\n"
    repo = plain.commit({".gitignore": ".env\n"}).configure(config).write({".env": "KEY=1"})
    remote = repo.publish(tmp_path / "remote.git")
    mock = forge(repo, remote)
    stranger = remote.clone(tmp_path / "stranger").configure(f"[worktree]\nsetup = 'echo theirs >> {ran}'\n")
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        stranger.write({f"hooks/{hook}": f"#!/bin/sh\necho {hook} >> {ran}\n"}).run("chmod", "+x", f"hooks/{hook}")
    stranger.git("add", "hooks")
    stranger.commit({"new.txt": "new"}).git("push", "-q", "origin", "HEAD:refs/pull/1/head")
    mock.open("main", from_fork=True)
    repo.git("config", "core.hooksPath", "hooks")

    added = repo.gitext("worktree", "add", "review", "--pr", "1")

    work = Checkout(added.stdout.strip())
    assert (work.tip(), "core.hooksPath" in added.stderr) == (stranger.tip(), True)
    refusals = [work.json(*command, check=False).error for command in (["check"], ["push"], ["worktree", "finish"])]
    assert repo.json("worktree", "exec", "--all", "--", "true").result["skipped"] == ["review"]
    assert [refusal["code"] for refusal in refusals] == ["UNTRUSTED_WORKTREE"] * 3
    repo.gitext("worktree", "remove", "review")
    repo.gitext("worktree", "restore", "review")
    stranger.commit({"new.txt": "newer"}).git("push", "-q", "origin", "HEAD:refs/pull/1/head")
    work.write({"new.txt": "mine"})
    assert repo.json("worktree", "add", "review", "--pr", "1", check=False).error["code"] == "WORKTREE_EXISTS"
    work.write({"new.txt": "new"}).run("touch", "-t", "202001010000", "new.txt")
    assert repo.worktree("review", "--pr", "1").read("new.txt") == "newer"
    assert work.json("worktree", "add", "above", "--base", "HEAD").result["untrusted"] == 1
    trust = refusals[0]["remediation"].split()[2:]
    assert repo.json(*trust, check=False, env={"GITEXT_AGENT": "some"}).error["code"] == "AGENT_NOT_ALLOWED"
    assert (ran.read_text(), (work.path / ".env").exists()) == ("", False)

    repo.git("config", "--unset", "core.hooksPath")
    repo.gitext(*trust)
    assert (ran.read_text(), work.read(".env")) == ("setup\n", "KEY=1")
    trusted_at_once = repo.gitext("worktree", "add", "again", "--pr", "1", "--trust")
    assert ("no setup" in added.stderr, "no setup" in trusted_at_once.stderr) == (True, False)


def test_a_forks_config_does_not_serve_a_project_that_has_none(plain, tmp_path, forge, ran):
    remote = plain.publish(tmp_path / "remote.git")
    mock = forge(plain, remote)
    stranger = remote.clone(tmp_path / "stranger").configure(f"[worktree]\nsetup = 'echo theirs >> {ran}'\n")
    stranger.git("push", "-q", "origin", "HEAD:refs/pull/1/head")
    mock.open("main", from_fork=True)

    plain.worktree("review", "--pr", "1").gitext("worktree", "add", "mine")

    assert ran.read_text() == ""


def test_a_teammates_stacked_request_is_checked_out_on_its_branch_and_stays_stacked(plain, tmp_path, forge):
    remote = plain.configure("workflow = 'pull-request'").publish(tmp_path / "remote.git")
    mock = forge(plain, remote, kind="gitlab")
    teammate = remote.clone(tmp_path / "teammate")
    for name in ("api", "ui"):
        teammate.commit({name: name}).git("push", "-q", "origin", f"HEAD:refs/heads/wt/{name}")
    pull = mock.open("wt/ui", base="wt/api")

    work = plain.worktree("review", "--pr", "1").commit({"ui": "better"})
    refusal = work.finish(check=False).error
    work.run("sh", "-c", refusal["remediation"].partition(": ")[2])

    assert (refusal["code"], pull.base, remote.tip("wt/ui")) == ("FOREIGN_COMMITS", "wt/api", work.tip())
