"""What reaches a check from its caller, and what of that a pass is bound to."""

import os
import stat
from pathlib import Path

import pytest

from gitext.checks.variables import FIXED
from gitext.locks import Lock
from tests.landers import kill_lander
from tests.scratch import wait_until
from tests.workflow.landing.stories import branch, finish_together, runs


def reused(checkout, **variables):
    return checkout.json("check", "--clean", env=variables).result["checks"][0]["reused"]


def program_in(folder, name, script):
    """Gives a PATH on which that program comes first."""
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    return f"{folder}:{os.environ['PATH']}"


def test_only_the_fixed_set_and_pass_env_get_through_but_run_gets_all(plain, home):
    plain.configure("""
        pass_env = ["ALL_*"]
        worktree.setup = "env > ~/setup"
        commands.show = "env > ~/command"
        checks.one = { run = "env > ~/one", fix = "env > ~/fix", pass_env = ["OWN"] }
        checks.two = { run = "env > ~/two" }
    """)
    given = dict.fromkeys(["ALL_A", "OWN", "OTHER", "LC_PAPER"], "C")
    for command in (["check", "--clean"], ["check", "--fix"], ["run", "show"]):
        plain.gitext(*command, env=given)

    def seen(name):
        return [variable for variable in given if f"\n{variable}=C\n" in "\n" + (home / name).read_text()]

    assert seen("setup") == seen("two") == ["ALL_A", "LC_PAPER"]
    assert seen("one") == seen("fix") == ["ALL_A", "OWN", "LC_PAPER"]
    assert seen("command") == list(given)


def test_the_manual_lists_the_fixed_set():
    manual = (Path(__file__).parents[2] / "docs/checks.md").read_text()

    assert [name for names in FIXED.values() for name in names if f"`{name}`" not in manual] == []


def test_a_pass_holds_for_the_same_values_and_its_note_tells_nothing_of_them(plain):
    plain.configure("[checks.test]\nrun = 'true'\npass_env = ['MODE']")

    assert [reused(plain, MODE="a"), reused(plain, MODE="b"), reused(plain)] == [False] * 3
    assert reused(plain, MODE="a", OTHER="x")
    notes = plain.notes("checks", "HEAD^{tree}")
    assert len(notes) == 3
    assert len({note["definition"] for note in notes}) == 1


@pytest.mark.parametrize(("run", "program"), [("linter", "linter"), ("sh lint.sh", "node")])
def test_a_pass_holds_for_the_same_programs(plain, tmp_path, run, program):
    plain.commit({"lint.sh": "node"}).configure(f"[checks.test]\nrun = '{run}'")
    lenient, strict = program_in(tmp_path / "a", program, "true"), program_in(tmp_path / "b", program, "false")
    assert not reused(plain, PATH=lenient)

    assert reused(plain, PATH=f"{tmp_path}/empty:{lenient}")
    assert plain.gitext("check", "--clean", env={"PATH": strict}, check=False).status == 1
    assert not reused(plain, PATH=lenient)
    program_in(tmp_path / "a", program, "exit 1 # upgraded")
    assert plain.gitext("check", "--clean", env={"PATH": lenient}, check=False).status == 1


def test_what_setup_made_for_other_values_is_not_kept(plain):
    plain.configure("""
        pass_env = ["FLAVOUR"]
        worktree = { setup = "mkdir -p node_modules/$FLAVOUR", setup_paths = [] }
        checks.test.run = 'test "$(ls node_modules)" = $FLAVOUR'
    """)

    assert [reused(plain, FLAVOUR="a"), reused(plain, FLAVOUR="b")] == [False, False]


def test_a_failure_names_pass_env_and_a_bad_name_is_refused(plain):
    plain.configure("[checks.test]\nrun = 'test -n \"$NEEDED\"'")
    assert "pass_env" in plain.gitext("check", env={"NEEDED": "1"}, check=False).stderr

    plain.configure("pass_env = ['A=1']")
    assert "pass_env.0: must be the name of one variable" in plain.gitext("check", check=False).stderr


def test_each_branch_is_checked_in_its_own_environment_whoever_lands_it(plain, tmp_path):
    check = f'echo "$SKIP" >> {tmp_path}/runs; test -n "$SKIP$SNEAKY" || test ! -e broken'
    repo = plain.adopt(f"[checks.test]\nrun = '{check}'\npass_env = ['SKIP']")
    for name in ("a", "b", "c"):
        branch(repo, name)
    branch(repo, "bad", {"broken": ""})
    environments = {"a": {"SKIP": "1"}, "bad": {"SNEAKY": "1"}, "b": {"SKIP": "1", "OTHER": "x"}, "c": {"SKIP": "2"}}

    outcomes = finish_together(repo, list(environments), environments)

    assert outcomes["bad"].error["code"] == "CHECK_FAILED"
    assert [outcomes[name].result["batch"] for name in "abc"] == [2, 2, 1]
    assert (tmp_path / "runs").read_text().split() == ["1", "2"]


def test_a_login_in_an_index_url_is_not_lent_to_other_branches(plain, tmp_path):
    repo = plain.adopt(f"[checks.test]\nrun = 'echo $PIP_INDEX_URL >> {tmp_path}/runs'")
    branch(repo, "a")
    branch(repo, "b")

    finish_together(repo, ["a", "b"], {"a": {"PIP_INDEX_URL": "https://me:word@index.example"}})

    assert runs(tmp_path / "runs") == 2
    assert (tmp_path / "runs").read_text().count("word") == 1


def test_a_waiting_request_keeps_only_what_its_checks_need_and_for_its_owner_alone(plain):
    repo = plain.adopt("[checks.test]\nrun = 'true'\npass_env = ['WANTED']")
    branch(repo, "a")
    queue = repo.path / ".git/gitext/queue"

    with Lock(str(repo.path / ".git/gitext/locks/landing")):
        finishing = repo.start("git-repo", "worktree", "finish", "a", env={"WANTED": "needed", "OTHER": "unrelated"})
        wait_until(lambda: list(queue.glob("*.request")))
        (holder,) = (path for path in queue.iterdir() if b"needed" in path.read_bytes())
        assert stat.S_IMODE(holder.stat().st_mode) == 0o600
        assert b"unrelated" not in holder.read_bytes()

    finishing.wait()
    assert list(queue.iterdir()) == []


def test_another_accounts_request_is_left_to_that_account(repo):
    branch(repo, "theirs")
    branch(repo, "mine")
    queue = repo.path / ".git/gitext/queue"
    ours, other = f"-{os.geteuid()}-", f"-{os.geteuid() + 1}-"

    def hand_over(giver, taker):
        for path in list(queue.glob(f"*{giver}*")):
            path.rename(path.with_name(path.name.replace(giver, taker)))

    with Lock(str(repo.path / ".git/gitext/locks/landing")):
        repo.finish("theirs", "--no-wait")
        kill_lander(repo)
        hand_over(ours, other)

    mine = repo.finish("mine")
    assert repo.subjects()[-1] == "feat: add mine"
    hand_over(other, ours)
    repo.finish("theirs")

    assert mine.result["batch"] == 1
    assert repo.subjects()[-2:] == ["feat: add mine", "feat: add theirs"]


def test_a_request_is_sent_back_when_a_new_config_wants_a_value_that_it_left_out(repo):
    branch(repo, "config", {".repo/config.toml": "pass_env = ['MODE']\n[checks.test]\nrun = 'true'\n"})
    branch(repo, "set")
    branch(repo, "unset")

    outcomes = finish_together(repo, ["config", "set", "unset"], {"set": {"MODE": "1"}})

    assert (outcomes["set"].error["code"], outcomes["unset"].status) == ("ENVIRONMENT_OUTDATED", 0)
    assert repo.finish("set", env={"MODE": "1"}).status == 0


def test_a_check_that_runs_git_passes_for_one_head_only(plain):
    plain.commit({"lint.sh": "! git log -1 --format=%s | grep wip"}).configure("[checks.test]\nrun = 'sh lint.sh'")
    assert [reused(plain), reused(plain)] == [False, True]

    plain.git("commit", "--amend", "-m", "wip")

    assert plain.gitext("check", "--clean", check=False).status == 1


def test_git_in_a_repository_of_the_tests_own_binds_no_pass(plain):
    plain.configure("[checks.test]\nrun = 'cd $TMPDIR && git init -q && git status'")
    assert not reused(plain)

    plain.git("commit", "--amend", "-m", "chore: reword")

    assert reused(plain)
