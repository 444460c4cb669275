"""`doctor`."""

import shutil

import pytest

from tests.scratch import GIT_VERSION
from tests.setup.hooked import assert_in_force, write_hook


def problems(repo, *options):
    outcome = repo.json("doctor", *options, check=False)
    assert outcome.status == 1
    return [finding["text"] for finding in outcome.error["fields"]["findings"] if finding["status"] == "problem"]


def test_doctor_proves_the_hooks_without_setting_off_anyone_elses(plain, home):
    write_hook(plain.path / ".git/hooks/pre-push")
    assert problems(plain) == ["The hooks are not installed."]
    plain.adopt()

    assert plain.gitext("doctor").stdout.count("hook fires") == 3
    assert not (home / "log").exists()


def test_a_broken_shim_is_found_and_repaired(repo):
    repo.write({".git/gitext/shims/commit-msg": "exit 0\n"})

    assert "The commit-msg hook does not work" in problems(repo)[0]
    assert "fixed" in repo.gitext("doctor", "--fix").stdout
    assert_in_force(repo)


def test_the_probes_variable_lets_nothing_through(repo, tmp_path):
    refused = repo.run("git", "commit", "--allow-empty", "-nm", "x", env={"GITEXT_PROBE": str(tmp_path)}, check=False)

    assert refused.status != 0


@pytest.mark.skipif(GIT_VERSION < (2, 54), reason="config hooks need git 2.54")
def test_a_hook_that_the_user_disabled_is_named_and_left_so(repo):
    repo.git("config", "hook.gitext-commit-msg.enabled", "false")

    assert "hook.gitext-commit-msg.enabled" in problems(repo, "--fix")[0]


def test_a_move_around_the_guard_and_a_stale_worktree_are_found_and_settled(repo):
    shutil.rmtree(repo.worktree("gone").path)
    repo.unguarded("commit", "--allow-empty", "-m", "feat: slip past")
    tip = repo.tip()
    repo.gitext("init")

    moved, stale = problems(repo)
    assert f"to {tip[:12]}" in moved
    assert "gone" in stale

    repo.gitext("doctor", "--fix")
    repo.gitext("doctor")
    assert repo.tip() == tip


def test_a_broken_config_is_reported_with_its_fault(repo):
    repo.write({".repo/config.toml": "workflw = 1\n"})

    assert "workflw" in problems(repo)[0]
