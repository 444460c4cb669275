"""Worktrees that land on another branch than the default one."""

import os
import signal

from tests.agents.test_obligations import Agent
from tests.landers import kill_lander
from tests.plans.texts import fast, save
from tests.scratch import Checkout, wait_until


def make_release(repo, config, tmp_path):
    """Makes the branch release/1 with a config of its own, and leaves it checked out nowhere."""
    repo.git("worktree", "add", "-q", "-b", "release/1", tmp_path / "release")
    Checkout(tmp_path / "release").configure(config)
    repo.git("worktree", "remove", tmp_path / "release")


def test_a_fix_lands_on_its_target_by_that_config_and_is_undone_and_pushed_there(plain, tmp_path):
    repo = plain.adopt('[checks.new]\nrun = "false"\n')
    remote = repo.publish(tmp_path / "remote.git")
    make_release(repo, 'default_branch = "release/1"\n[checks.old]\nrun = "test -f fix.txt"\n', tmp_path)
    repo.unguarded("push", "-q", "origin", "release/1")
    repo.git("branch", "-D", "release/1")
    repo.git("update-ref", "-d", "refs/remotes/origin/release/1")
    main = repo.tip("main")

    fix = repo.worktree("fix", "--onto", "release/1").commit({"fix.txt": "one"}, "fix: mend it")
    repo.worktree("more", "--base", "wt/fix").commit({"more.txt": "two"}, "fix: mend more")
    repo.gitext("worktree", "finish", "--all")

    assert repo.subjects("main..release/1")[1:] == ["fix: mend it", "fix: mend more"]
    assert [landing["onto"] for landing in repo.notes("landings", "release/1")] == ["release/1"]
    assert not fix.path.exists()

    assert "moving release/1 back" in repo.gitext("undo").stdout
    assert repo.json("worktree", "prune").result["kept"] == {"more": "it has unlanded commits"}
    assert "git repo push release/1" in repo.gitext("push").stdout

    teammate = remote.clone(tmp_path / "teammate", "-b", "release/1").commit({"theirs.txt": "three"}, "fix: theirs")
    teammate.git("push", "-q")
    repo.gitext("push", "release/1")

    assert remote.subjects("main..release/1")[1:] == ["fix: theirs", "fix: mend it"]
    assert repo.tip("main") == remote.tip("main") == main
    assert repo.run("git", "commit", "--allow-empty", "-m", "fix: go around", check=False).status != 0


def test_a_long_check_on_one_target_does_not_hold_up_another(plain, tmp_path):
    started, go = tmp_path / "started", tmp_path / "go"
    repo = plain.adopt('max_parallel_checks = 1\n[checks.test]\nrun = "true"\n')
    wait = f"touch {started}; until test -f {go}; do sleep 0.05; done"
    make_release(repo, f'max_parallel_checks = 1\n[checks.test]\nrun = "{wait}"\n', tmp_path)
    for name in ("slow", "dropped"):
        repo.worktree(name, "--onto", "release/1").commit({f"{name}.txt": name})
    repo.finish("slow", "--no-wait")
    wait_until(started.exists)
    repo.finish("dropped", "--no-wait")

    repo.worktree("quick").commit({"quick.txt": "quick"}).finish()

    queued = repo.json("queue").result["branches"]
    assert [(branch["name"], branch["onto"]) for branch in queued] == [("slow", "release/1"), ("dropped", "release/1")]
    repo.gitext("queue", "cancel", "dropped")
    go.touch()
    repo.gitext("queue", "run")
    assert repo.git("ls-tree", "--name-only", "release/1").split() == [".repo", "README.md", "slow.txt"]
    assert repo.git("ls-tree", "--name-only", "main").split() == [".repo", "README.md", "quick.txt"]


def test_a_target_without_a_config_goes_by_the_default_branchs_and_is_never_taken_for_it(plain, tmp_path):
    plain.git("branch", "old")
    repo = plain.adopt('[checks.test]\nrun = "test ! -f bad.txt"\n')
    remote = repo.publish(tmp_path / "remote.git")
    repo.git("branch", "--set-upstream-to=origin/main", "old")
    repo.git("worktree", "add", "-q", tmp_path / "old", "old")
    fix = repo.worktree("fix", "--onto", "old").commit({"bad.txt": "bad"})

    assert fix.json("check", check=False).error["code"] == "CHECK_FAILED"
    assert fix.finish(check=False).error["code"] == "CHECK_FAILED"

    fix.git("rm", "-q", "bad.txt")
    fix.commit({"good.txt": "good"}).finish()
    repo.gitext("push", "old")

    assert (tmp_path / "old" / "good.txt").read_text() == "good"
    assert remote.tip("old") == repo.tip("old")
    assert remote.tip("main") == repo.tip("main")


def test_a_worktree_keeps_its_target_through_the_loss_of_either(repo):
    repo.git("branch", "next")
    repo.worktree("fix", "--onto", "next").commit({"fix.txt": "one"})
    repo.git("worktree", "remove", ".worktrees/fix")
    repo.gitext("worktree", "restore", "fix")
    repo.git("branch", "-D", "next")

    refusal = repo.finish("fix", check=False).error
    repo.run(*refusal["remediation"].split())

    assert repo.finish("fix").result["default_branch"] == "next"
    assert repo.read("fix.txt", "next") == "one"


def test_only_a_lasting_branch_can_be_a_target(repo):
    repo.git("tag", "v1")
    repo.git("branch", "wt/other")
    repo.git("symbolic-ref", "refs/heads/alias", "refs/heads/main")

    for name in ("v1", "wt/other", "nowhere", "main~1", "HEAD", "--force", ""):
        assert repo.json("worktree", "add", "fix", f"--onto={name}", check=False).error["code"] == "UNKNOWN_BRANCH"

    assert repo.json("worktree", "add", "fix", "--onto", "alias").result["onto"] is None


def test_changes_are_not_carried_to_another_target_and_the_advice_takes_new_files_along(repo):
    repo.git("branch", "next")

    refused = repo.write({"new.txt": ""}).json("worktree", "add", "fix", "--onto", "next", "--carry", check=False)

    assert "git stash -u," in refused.error["remediation"]


def test_a_pull_request_is_opened_against_the_target_and_judged_by_its_config(plain, tmp_path, forge):
    repo = plain.adopt("workflow = 'pull-request'\n")
    remote = repo.publish(tmp_path / "remote.git")
    make_release(repo, "workflow = 'pull-request'\n[commit]\npreset = 'off'\n", tmp_path)
    repo.unguarded("push", "-q", "origin", "release/1")
    mock = forge(repo, remote)
    fix = repo.worktree("fix", "--onto", "release/1").commit({"fix.txt": "one"}, "Mend it")

    number = fix.finish().result["pull_request"]["number"]
    mock.merge(number, method="squash")
    repo.gitext("worktree", "prune")

    assert remote.read("fix.txt", "release/1") == "one"
    assert remote.tip("main") == repo.tip("main")
    assert not fix.path.exists()


def test_an_agent_owes_its_work_to_the_target_and_that_completes_no_plan(plain, tmp_path):
    repo = plain.adopt("[agents]\nendpoint = 'pr'\n")
    repo.publish(tmp_path / "remote.git")
    repo.git("branch", "next")
    repo.git("push", "-q", "origin", "next")
    plan = save(repo, fast())
    repo.gitext("plan", "approve", plan)
    agent = Agent(repo)
    agent.worktree("work", "--onto", "next", "--plan", plan).commit({"a.txt": "one"})
    repo.gitext("plan", "tick", plan, "1", "2")

    agent.obey("worktree finish work")
    agent.obey("push next")

    assert agent.owes() is None
    assert "status: in-progress" in repo.json("plan", "show", plan).result["text"]


def test_doctor_completes_a_move_of_a_target_that_was_killed(plain, tmp_path):
    repo = plain.commit({".gitattributes": "b.txt filter=slow\n", "a.txt": "old", "b.txt": "old"}).adopt()
    repo.git("worktree", "add", "-q", "-b", "next", tmp_path / "next")
    repo.worktree("work", "--onto", "next").commit({"a.txt": "new", "b.txt": "new"})
    repo.git("config", "filter.slow.smudge", f"if grep -q new a.txt; then touch {tmp_path}/writing; sleep 60; fi; cat")
    running = repo.start("git-repo", "worktree", "finish", "work")
    wait_until((tmp_path / "writing").exists)
    os.killpg(running.process.pid, signal.SIGKILL)
    kill_lander(repo)
    running.wait(check=False)
    repo.git("config", "--unset", "filter.slow.smudge")

    assert "A landing was interrupted" in repo.gitext("doctor", "--fix").stdout

    target = Checkout(tmp_path / "next")
    assert (target.read("b.txt"), target.read("b.txt", "next"), target.git("status", "--short")) == ("new", "new", "")
    assert len(repo.notes("landings", "next")) == 1


def test_the_commit_msg_hook_and_update_go_by_the_target(plain, tmp_path):
    repo = plain.adopt('[commit]\npreset = "conventional"\n')
    make_release(repo, '[commit]\npreset = "conventional"\n[landing]\nsquash = true\n', tmp_path)
    fix = repo.worktree("fix", "--onto", "release/1").commit({"fix.txt": "one"}, "wip")
    repo.worktree("first", "--onto", "release/1").commit({"first.txt": "two"}, "fix: first").finish()
    feature = repo.worktree("feature").commit({"feature.txt": "three"})
    assert feature.run("git", "commit", "--allow-empty", "-m", "wip", check=False).status == 1
    feature.finish()

    repo.gitext("worktree", "update", "--all")

    assert repo.subjects("release/1..wt/fix") == ["wip"]
    assert fix.read("first.txt") == "two"
    assert not (fix.path / "feature.txt").exists()


def test_the_commit_msg_hook_has_the_default_branchs_policy_on_a_target_without_a_config(plain):
    plain.git("branch", "old")
    fix = plain.adopt('[commit]\npreset = "conventional"\n').worktree("fix", "--onto", "old")

    assert "message was refused" in fix.run("git", "commit", "--allow-empty", "-m", "wip", check=False).stderr


def test_undo_takes_the_last_landing_of_a_name_that_served_two_targets(repo):
    repo.git("branch", "next")
    repo.worktree("fix", "--onto", "next", "--branch", "backport").commit({"a.txt": "old"}).finish()
    repo.worktree("later", "--onto", "next").commit({"a.txt": "later"}).finish()
    start = repo.tip("main")
    repo.worktree("fix").commit({"a.txt": "new"}).finish()

    repo.gitext("undo", "fix")

    assert (repo.tip("main"), repo.read("a.txt", "next")) == (start, "later")
    assert repo.json("undo", "fix", check=False).error["remediation"].endswith("undo wt/later --onto next")


def test_a_target_can_be_merged_forward_while_a_worktree_that_landed_there_is_kept(repo):
    repo.git("branch", "old")
    repo.worktree("fix", "--onto", "old").commit({"fix.txt": "one"}).finish("--keep")
    forward = repo.worktree("forward").commit({"new.txt": "two"})
    forward.git("merge", "-q", "--no-edit", "old")

    forward.finish()

    assert repo.read("fix.txt", "main") == "one"
