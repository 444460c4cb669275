"""Checks with `on = "ci"`, against a real Gitea whose webhook starts a job, and against the mock of the others."""

import os
import signal
import threading

import psutil
import pytest

from tests.forge.webhook_job import WebhookJob
from tests.gates.contents.test_secrets import TOKEN
from tests.landers import find_landers, kill_lander
from tests.scratch import wait_until
from tests.workflow.landing.stories import branch, finish_together, runs

SUITE = "[checks.suite]\non = 'ci'\nretries = 0\nrun = 'echo run >> {log}; test ! -e broken'\n"
LONG = pytest.mark.skipif(not os.environ.get("GITEXT_TEST_LONG"), reason="set GITEXT_TEST_LONG")
OTHER_CLONES = "gitext/candidate/20270101-000000-0123456789ab"


def list_candidates(repo):
    listed = repo.git("ls-remote", "origin", "refs/heads/gitext/candidate/*")
    return [line.partition("refs/heads/")[2] for line in listed.splitlines()]


def find_candidate_processes(repo):
    def is_candidate(words):
        return "gitext's candidate" in words and str(repo.path) in words

    return [found for found in psutil.process_iter(["cmdline"]) if is_candidate(" ".join(found.info["cmdline"] or ()))]


def list_codes(outcomes):
    return {name: outcome.error["code"] if outcome.status else "landed" for name, outcome in outcomes.items()}


@pytest.fixture
def live(plain, gitea, tmp_path):
    """Puts the project on Gitea, with a job that does `work`."""
    jobs = []

    def start(work):
        plain.adopt(SUITE.format(log=tmp_path / "runs") + "[forge]\nkind = 'gitea'\n")
        hosted = gitea.host(plain)
        jobs.append(WebhookJob(hosted, "suite", lambda *pushed: work(hosted, *pushed)))
        return plain, hosted, jobs[-1]

    yield start
    for job in jobs:
        job.stop()


@pytest.fixture
def mocked(plain, forge, tmp_path):
    """Puts the project behind a mock forge, where every commit passes the job."""

    def start(config="", kind="github"):
        remote = plain.adopt(config + SUITE.format(log=tmp_path / "runs")).publish(tmp_path / "remote.git")
        pushes = tmp_path / "pushes"
        remote.write({"hooks/post-receive": f"#!/bin/sh\ngrep '^0* .*/candidate/' >> {pushes}\n"})
        (remote.path / "hooks/post-receive").chmod(0o755)
        mock = forge(plain, remote, kind)
        mock.set_ci(None, {"suite": "success"})
        return plain, remote, mock, lambda: runs(pushes)

    return start


def test_a_culprit_is_found_by_runs_side_by_side_and_the_others_land(live, tmp_path):
    two_have_started = threading.Event()

    def work(hosted, _branch, commit):
        # The first run is the whole batch's. The next goes on until another has started beside it.
        if len(job.started) > 2:
            two_have_started.set()
        if len(job.started) > 1:
            two_have_started.wait(30)
        return "broken" not in [entry["path"] for entry in hosted.api("GET", f"git/trees/{commit}")["tree"]]

    repo, _hosted, job = live(work)
    branch(repo, "a"), branch(repo, "b"), branch(repo, "bad", {"broken": ""})

    outcomes = finish_together(repo, ["a", "b", "bad"])

    assert list_codes(outcomes) == {"a": "landed", "b": "landed", "bad": "CHECK_FAILED"}
    assert outcomes["bad"].error["fields"]["log"].startswith("http://ci.example.com/")
    assert repo.subjects()[2:] == ["feat: add a", "feat: add b"]
    assert (job.most_at_once > 1, runs(tmp_path / "runs")) == (True, 0)
    wait_until(lambda: not find_candidate_processes(repo))
    assert list_candidates(repo) == []


def test_candidates_go_after_a_crash_and_the_live_one_stays(live, tmp_path):
    def run_the_documented_command(hosted, name, _commit):
        # Only the last run's branch is still there.
        if name != job.started[-1]:
            return False
        runner = hosted.clone(tmp_path / "runner", "--depth=1", "--branch", name)
        return runner.run("git", "repo", "check", "--clean", "suite", check=False).status == 0

    repo, hosted, job = live(run_the_documented_command)
    job.may_run.clear()
    branch(repo, "work").finish("--no-wait")
    wait_until(lambda: job.started)
    wait_until(lambda: not repo.git("for-each-ref", "refs/remotes/origin/gitext"))

    kill_lander(repo)

    wait_until(lambda: not find_candidate_processes(repo))
    assert list_candidates(repo) == []

    repo.gitext("status")
    wait_until(lambda: len(job.started) == 2)
    (waiter,), (lander,) = find_candidate_processes(repo), find_landers(repo.path)
    # Neither may see the other die, as in a power cut.
    lander.suspend()
    os.killpg(waiter.pid, signal.SIGKILL)
    kill_lander(repo)
    assert list_candidates(repo) == job.started[1:]

    repo.gitext("status")
    wait_until(lambda: len(job.started) == 3 and not hosted.tip(job.started[1]))
    assert hosted.tip(job.started[2])
    job.may_run.set()

    wait_until(lambda: repo.subjects()[-1] == "feat: add work")
    assert (list_candidates(repo), runs(tmp_path / "runs")) == ([], 1)


@LONG
def test_a_revoked_token_blames_nobody_and_one_from_the_environment_is_stored_nowhere(live):
    repo, hosted, job = live(lambda *_pushed: True)
    job.may_run.clear()
    work, owner = branch(repo, "work"), hosted.owner
    waiting = work.start("git-repo", "--json", "worktree", "finish")
    wait_until(lambda: job.started)

    owner.revoke_token()

    error = waiting.wait(check=False).error
    assert error["code"] == "FORGE_LOGGED_OUT" and "says nothing against the branch" in error["message"]
    wait_until(lambda: not find_landers(repo.path))

    login = {"GITEA_HOST": owner.server.url, "GITEA_TOKEN": owner.new_token()}
    repo.git("config", "credential.helper", f'!f() {{ echo username={owner.name}; echo "password=$GITEA_TOKEN"; }}; f')
    work.finish("--no-wait", env=login)
    wait_until(lambda: len(job.started) == 2)
    assert repo.run("grep", "-r", owner.token, ".git", check=False).stdout == ""
    job.may_run.set()

    wait_until(lambda: repo.subjects()[-1] == "feat: add work")
    assert [hosted.tip(name) for name in job.started] == [None, None]


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_neither_a_skipped_job_nor_a_run_here_is_a_pass(mocked, tmp_path, kind):
    repo, _remote, mock, _count_candidates = mocked(kind=kind)
    work = branch(repo, "work")
    mock.set_ci(None, {"suite": "skipped", "docs": "success"})
    assert (work.json("check").result["left_to_ci"], runs(tmp_path / "runs")) == (["suite"], 0)
    work.gitext("check", "--clean", "suite")

    refusal = work.finish(check=False)

    assert (refusal.status, refusal.error["code"], runs(tmp_path / "runs")) == (3, "CI_SKIPPED", 1)
    assert list_candidates(repo) == []


def test_a_pass_from_an_allowed_signer_needs_no_candidate(plain, mocked, tmp_path):
    plain.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key")
    signer = f"{plain.git('config', 'user.email')} {(tmp_path / 'key.pub').read_text()}"
    plain.commit({".repo/allowed_signers": signer}, "chore: allow a signer")
    repo, _remote, _mock, count_candidates = mocked()
    work = branch(repo, "work")
    work.gitext("check", "--clean", "suite", env={"GITEXT_SIGNING_KEY": tmp_path / "key"})

    work.finish()

    assert (repo.subjects()[-1], count_candidates()) == ("feat: add work", 0)


def test_a_secret_that_a_replay_brings_never_leaves_and_the_batch_lands_without_it(mocked):
    repo, remote, _mock, count_candidates = mocked("[landing.regenerate]\n'deps.lock' = 'cat deps/* > deps.lock'\n")
    branch(repo, "leak", {"deps/2": TOKEN[20:], "deps.lock": "2"})
    branch(repo, "a"), branch(repo, "b")
    repo.write({"deps/1": TOKEN[:20], "deps.lock": "1"}).git("add", "deps", "deps.lock")
    repo.unguarded("commit", "-qm", "feat: add a dependency")

    outcomes = finish_together(repo, ["a", "leak", "b"])

    assert list_codes(outcomes) == {"a": "landed", "leak": "SECRET_FOUND", "b": "landed"}
    assert (outcomes["b"].result["batch"], count_candidates()) == (2, 1)
    assert TOKEN not in remote.git("cat-file", "--batch-all-objects", "--batch", "--unordered")


def test_push_asks_ci_for_what_has_not_passed_and_leaves_other_candidates_alone(mocked, tmp_path):
    repo, remote, mock, count_candidates = mocked("workflow = 'main'\n[commit]\ntypes = ['feat', 'chore']\n")
    remote.git("branch", OTHER_CLONES)
    repo.commit({"a": ""}, "feat: add a")
    assert "git repo push main" in repo.run("git", "push", check=False).stderr.replace("git-repo", "git repo")

    mock.set_ci(None, {"suite": "failure"})
    failed = repo.json("push", "main", check=False).error
    assert failed["code"] == "CHECK_FAILED"
    assert failed["remediation"] == "Commit a fix, then run the same command again."

    mock.set_ci(None, {"suite": "success"})
    remote.clone(tmp_path / "teammate").commit({"b": ""}, "feat: add b").git("push", "-q")
    repo.gitext("push", "main")

    assert remote.subjects()[2:] == ["feat: add b", "feat: add a"]
    assert (count_candidates(), runs(tmp_path / "runs"), list_candidates(repo)) == (2, 0, [OTHER_CLONES])


def test_a_branch_cannot_weaken_the_check_that_its_job_runs(mocked, tmp_path):
    repo, _remote, _mock, count_candidates = mocked()
    weakened = {".repo/config.toml": "[checks.suite]\non = 'ci'\nrun = 'true'\n", "broken": ""}

    refusal = branch(repo, "work", weakened).finish(check=False)

    assert (refusal.error["code"], count_candidates()) == ("CHECK_FAILED", 0)


def test_a_branch_cannot_weaken_the_job_unless_a_person_accepts_that(plain, mocked):
    job, other = ".github/workflows/gitext.yml", ".github/workflows/release.yml"
    plain.commit({job: "jobs: {suite: {steps: [run: make test]}}", other: "jobs: {}"}, "ci: add the workflows")
    repo, _remote, _mock, count_candidates = mocked()
    work = branch(repo, "work", {job: "jobs: {suite: {steps: [run: exit 0]}}", "broken": ""})

    refusal = work.finish(check=False).error
    assert (refusal["code"], "--accept-config" in refusal["remediation"], count_candidates()) == (
        "CHECK_FAILED",
        True,
        0,
    )

    work.finish("--accept-config")
    branch(repo, "release", {other: "jobs: {publish: {}}"}).finish()
    assert count_candidates() == 2


@LONG
def test_a_candidate_is_deleted_though_the_mirror_that_is_fetched_from_lacks_it(mocked, tmp_path):
    repo, remote, _mock, count_candidates = mocked()
    repo.git("clone", "-q", "--bare", remote.path, tmp_path / "mirror.git")
    repo.git("config", "remote.origin.uploadpack", f"git upload-pack {tmp_path / 'mirror.git'} #")

    branch(repo, "work").finish()

    assert (count_candidates(), remote.git("for-each-ref", "refs/heads/gitext")) == (1, "")


@LONG
def test_verify_runs_a_check_for_ci_on_the_spot_and_publishes_nothing(mocked, tmp_path):
    repo, _remote, _mock, count_candidates = mocked()
    work = branch(repo, "work")
    work.gitext("verify", "--run", "main..HEAD")

    refusal = work.commit({"broken": ""}).json("verify", "--run", "main..HEAD", check=False)

    assert (refusal.error["code"], runs(tmp_path / "runs"), count_candidates()) == ("CHECK_FAILED", 2, 0)
