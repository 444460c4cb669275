"""Commands that cross, and names and commits that turn up a second time."""

import contextlib
import subprocess

from gitext import locks
from gitext.gates.guard import kept_refs
from gitext.git import refs
from tests.scratch import wait_until


def pause(folder):
    """A shell command that says it has begun, and waits to be let go."""
    return f"touch {folder}/begun; until test -e {folder}/go; do sleep 0.05; done"


def test_a_branch_keeps_its_own_commits_after_one_stacked_on_it_was_undone(repo):
    lower = repo.worktree("lower").commit({"one.txt": "1"})
    upper = repo.worktree("upper", "--base", "wt/lower").commit({"upper.txt": "u"})
    upper.gitext("override", "--reason", "both at once", "--", "git-repo", "worktree", "finish")
    repo.gitext("undo")

    lower.commit({"two.txt": "2"}).finish()

    assert sorted(path.name for path in repo.path.glob("*.txt")) == ["one.txt", "two.txt"]


def test_finish_does_not_call_a_name_landed_once_its_work_has_left(repo, tmp_path):
    repo.publish(tmp_path / "remote.git")
    repo.worktree("change").commit({"a.txt": "one"}).finish()
    repo.finish("change")
    repo.git("reset", "-q", "--hard", "origin/main")

    refusal = repo.finish("change", check=False)

    assert refusal.status == 1
    assert refusal.error["remediation"] == "git repo worktree restore change"


def test_a_slow_finish_spares_a_new_worktree_of_the_same_name(plain, tmp_path):
    repo = plain.adopt(f'[checks.test]\nrun = "{pause(tmp_path)}"\n')
    first = repo.worktree("change").commit({"a.txt": "one"})
    finishing = repo.start("git-repo", "worktree", "finish", "change")
    wait_until((tmp_path / "begun").exists)
    # gitext's own `worktree remove` would withdraw the branch.
    repo.git("worktree", "remove", first.path)
    repo.git("branch", "-m", "wt/change", "earlier")
    newcomer = repo.worktree("change", "--base", "earlier")

    (tmp_path / "go").touch()
    finishing.wait()

    assert newcomer.path.exists()


def test_undo_waits_for_a_push_that_is_under_way(repo, tmp_path):
    remote = repo.publish(tmp_path / "remote.git")
    remote.write({"hooks/pre-receive": f"#!/bin/sh\nif grep -q refs/heads/main; then {pause(tmp_path)}; fi\n"})
    (remote.path / "hooks/pre-receive").chmod(0o755)
    repo.worktree("change").commit({"a.txt": "one"}).finish()
    pushing = repo.start("git-repo", "push")
    wait_until((tmp_path / "begun").exists)

    undoing = repo.start("git-repo", "--json", "undo")
    with contextlib.suppress(subprocess.TimeoutExpired):
        undoing.process.wait(1)
    (tmp_path / "go").touch()
    pushing.wait()

    assert undoing.wait(check=False).error["code"] == "ALREADY_PUBLISHED"
    assert repo.tip("main") == remote.tip("main")


def test_a_batch_outlives_a_gc_that_prunes_everything_during_its_checks(plain, tmp_path):
    collect = f"git -C {plain.path} gc --quiet --prune=now"
    repo = plain.adopt(f'max_parallel_checks = 1\n[checks.test]\nrun = "{collect} && test ! -e broken"\n')
    names = ["first", "second", "broken", "last"]
    for name in names:
        repo.worktree(name).commit({name: name})

    with locks.Lock(str(repo.path / ".git/gitext/locks/landing")):
        running = [repo.start("git-repo", "--json", "worktree", "finish", name) for name in names]
        wait_until(lambda: len(list(repo.path.glob(".git/gitext/queue/*.request"))) == len(names))

    outcomes = [process.wait(check=False) for process in running]
    assert [outcome.status for outcome in outcomes] == [0, 0, 1, 0], outcomes
    repo.git("fsck", "--strict")


def test_a_file_staged_in_a_conflicted_worktree_outlives_remove_and_gc(repo):
    ours = repo.worktree("ours").commit({"a.txt": "ours"})
    repo.worktree("theirs").commit({"a.txt": "theirs"}).finish()
    ours.run("git", "merge", "main", check=False)
    ours.write({"new.txt": "only staged"}).git("add", "new.txt")

    repo.gitext("worktree", "remove", "ours", "--force")
    repo.git("gc", "-q", "--prune=now")
    repo.gitext("worktree", "restore", "ours")

    assert ours.read("new.txt") == "only staged"
    repo.git("fsck", "--strict")


def test_an_autostash_outlives_remove_and_gc(repo):
    ours = repo.worktree("ours").commit({"a.txt": "ours"})
    repo.worktree("theirs").commit({"a.txt": "theirs"}).finish()
    ours.write({"README.md": "An edit.\n"}).run("git", "rebase", "--autostash", "main", check=False)

    repo.gitext("worktree", "remove", "ours", "--force")
    repo.git("gc", "-q", "--prune=now")
    repo.gitext("worktree", "restore", "ours")
    ours.git("rebase", "--abort")

    assert ours.read("README.md") == "An edit.\n"


def test_a_worktree_restored_after_gc_leaves_the_repository_sound(repo):
    amended = repo.worktree("amended").commit({"a.txt": "draft"}).commit({"a.txt": "final"}, "feat: add a", "--amend")
    amended.finish()

    repo.git("gc", "-q", "--prune=now")
    repo.gitext("worktree", "restore", "amended")

    repo.git("fsck", "--strict")


def test_gc_never_sees_half_of_a_landing_worktrees_index(plain):
    repo = plain.adopt('[checks.test]\nrun = "true"\n')
    repo.worktree("first").commit({"a.txt": "one"}).finish()
    (index,) = repo.path.glob(".git/worktrees/gitext-landing-*/index")
    before = index.read_bytes()

    with index.open("rb") as being_read:
        repo.worktree("second").commit({"b.txt": "two"}).finish()

        assert being_read.read() == before != index.read_bytes()


def test_two_finishes_may_keep_the_same_commit_at_once(plain, project, monkeypatch):
    swap = refs.swap

    def lose_the_race(repo, updates, reason):
        plain.git("update-ref", kept_refs.ref_for(plain.tip()), "HEAD")
        swap(repo, updates, reason)

    monkeypatch.setattr(refs, "swap", lose_the_race)

    assert plain.tip(kept_refs.keep(project, plain.tip())) == plain.tip()
