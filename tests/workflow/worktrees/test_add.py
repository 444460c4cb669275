import os
import signal

from tests.scratch import wait_until
from tests.workflow.landing.stories import branch


def test_add_prints_only_the_path_and_starts_from_unpushed_commits(plain, tmp_path):
    repo = plain.commit({".gitignore": ".env\nmade\n"}).adopt(
        '[worktree]\nsetup = "echo hi; touch made"\ncopy = [".env"]'
    )
    repo.write({".env": "KEY=1"}).publish(tmp_path / "remote.git")
    branch(repo, "first").finish()

    added = repo.gitext("worktree", "add", "second")

    path = repo.path / ".worktrees/second"
    assert added.stdout == f"{path}\n"
    assert repo.tip()[:10] in added.stderr
    assert {".env", "made", "first.txt"} <= set(os.listdir(path))
    assert repo.git("status", "--porcelain") == ""
    assert [it["branch"] for it in repo.json("worktree", "list").result["worktrees"]] == ["wt/second"]


def test_many_adds_at_once_all_succeed(plain):
    names = [f"w{number}" for number in range(10)]
    started = [plain.start("git-repo", "worktree", "add", name) for name in [*names, "w0"]]

    assert sorted(running.wait(check=False).status for running in started) == [0] * 10 + [1]
    assert all((plain.path / ".worktrees" / name / "README.md").exists() for name in names)


def test_a_failed_add_leaves_nothing_behind(plain):
    repo = plain.configure('[worktree]\nsetup = "exit 3"').write({"README.md": "edited"})

    failure = repo.json("worktree", "add", "work", "--carry", check=False).error
    assert failure["code"] == "SETUP_FAILED"
    assert repo.json("worktree", "add", "work", "--base=--help", check=False).status == 2
    assert repo.json("worktree", "add", "../up", check=False).error["code"] == "INVALID_NAME"
    assert (repo.git("branch", "--list", "wt/*"), len(repo.git("worktree", "list").splitlines())) == ("", 1)
    assert repo.git("status", "--porcelain") == " M README.md"

    repo.run("sh", "-c", failure["remediation"])
    assert repo.read(".worktrees/work/README.md") == "edited"


def test_a_killed_add_is_finished_by_a_rerun(plain, tmp_path):
    repo = plain.configure(f'[worktree]\nsetup = "test -e {tmp_path}/again || (touch {tmp_path}/again; sleep 60)"')
    running = repo.start("git-repo", "worktree", "add", "work")
    wait_until((tmp_path / "again").exists)
    os.killpg(running.process.pid, signal.SIGKILL)
    running.wait(check=False)

    assert repo.worktree("work").read("README.md") == "A project.\n"


def test_carry_moves_staged_unstaged_and_untracked_changes(plain):
    repo = plain.commit({".gitignore": "*.log\n", "gone.txt": "old", "both.txt": "old"}).adopt()
    repo.write({"both.txt": "staged", "new.txt": "staged"}).git("add", ".")
    repo.write({"both.txt": "edited", "gone.txt": None, "deep/un [tracked]*": "new", "run.log": "ignored"})
    before = repo.git("status", "--porcelain")

    work = repo.worktree("work", "--carry")

    assert work.git("status", "--porcelain") == before
    assert (work.read("both.txt"), work.read("both.txt", ":0")) == ("edited", "staged")
    assert (repo.git("status", "--porcelain"), repo.read("run.log")) == ("", "ignored")
