"""`git repo check` and the pre-commit hook."""

import os
import signal

from gitext.checks.slots import Slots
from gitext.project.config.model import Config
from tests.scratch import Checkout, wait_until


def test_check_judges_uncommitted_files_and_stores_none_of_them(plain, tally, tmp_path):
    plain.configure(f'[checks.test]\nrun = "{tally.command}; grep good new"').write({"new": "good"})

    assert plain.gitext("check").stdout.startswith("test passed in ")
    assert plain.run("git", "cat-file", "-e", plain.git("hash-object", "new"), check=False).status != 0
    assert plain.git("status", "--short") == "?? new"

    plain.git("worktree", "add", "--detach", tmp_path / "other")
    other = Checkout(tmp_path / "other").write({"new": "good"})
    assert other.gitext("check").stdout == "test passed earlier on the same content.\n"
    assert not other.json("check", "--no-cache").result["checks"][0]["reused"]
    assert tally.count == 2


def test_a_pass_in_place_serves_a_gate_only_if_the_check_opts_in(plain):
    checks = '[checks.wary]\nrun = "test -e helper"\n[checks.trusting]\nrun = "test -e helper"\ntrust_in_place = true'
    plain.commit({".gitignore": "helper\n"}).configure(checks).write({"helper": ""}).gitext("check")

    results = plain.json("check", "--clean", check=False).error["fields"]["checks"]

    assert {result["name"]: result["state"] for result in results} == {"wary": "failed", "trusting": "passed"}


def test_a_failure_takes_back_a_lucky_pass(plain):
    plain.configure("[checks.test]\nrun = '! rm ~/unlucky'").gitext("check", "--clean")

    plain.run("sh", "-c", "touch ~/unlucky")
    assert plain.gitext("check", "--clean", "--no-cache", check=False).status == 1

    assert not plain.json("check", "--clean").result["checks"][0]["reused"]


def test_inputs_that_change_during_a_run_make_it_stale(plain):
    plain.configure('[checks.test]\nrun = "echo edit >> README.md"')

    outcome = plain.json("check", check=False)

    assert (outcome.status, outcome.error["code"]) == (3, "CHECK_STALE")
    assert plain.git("for-each-ref", "refs/notes") == ""


def test_an_edit_that_is_undone_during_a_run_leaves_no_pass(plain):
    plain.configure('[checks.test]\nrun = "echo edit >> README.md; git checkout -q README.md"')

    assert "not remembered" in plain.gitext("check").stderr
    assert plain.git("for-each-ref", "refs/notes") == ""


def test_fix_runs_first_and_a_mistyped_name_gets_the_nearest(plain):
    plain.configure('[checks.format]\nrun = "grep tidy README.md"\nfix = "echo tidy > README.md"')

    assert plain.json("check", check=False).error["remediation"].endswith(" check --fix format")
    plain.gitext("check", "--fix", "format")

    mistyped = plain.json("check", "fromat", check=False)
    assert mistyped.status == 2
    assert mistyped.error["remediation"].endswith(" check format")


def test_a_nested_check_uses_its_parents_slot(plain):
    checks = '[checks.outer]\nrun = "git-repo check --clean inner"\ntimeout = 60\n[checks.inner]\nrun = "true"'

    assert plain.configure(f"max_parallel_checks = 1\n{checks}").json("check", "outer").result["checks"][0]["log"]


def commit_check(run):
    return f'workflow = "main"\nmax_parallel_checks = 1\n[checks.lint]\nrun = "{run}"\nstages = ["commit"]'


def test_a_commit_is_judged_by_what_is_staged_and_waits_for_no_slot(plain, project):
    plain.adopt(commit_check("! git diff --cached | grep +bad && ! grep bad README.md"))
    with Slots(project, Config(max_parallel_checks=1)) as slots:
        assert slots.hold(1)
        plain.write({"README.md": "bad"}).git("add", "README.md")
        refused = plain.write({"README.md": "good"}).run("git", "commit", "-m", "docs: edit", check=False)
        assert "The check lint failed, so nothing was committed." in refused.stderr

        plain.git("add", "README.md")
        plain.write({"README.md": "bad"}).git("commit", "-m", "docs: edit")

    for selection in ("--all", "README.md"):
        assert "lint failed" in plain.run("git", "commit", "-m", "docs: edit", selection, check=False).stderr
    assert (plain.read("README.md", "HEAD"), plain.read("README.md")) == ("good", "bad")
    assert plain.git("stash", "list") == ""


def test_an_interrupted_commit_check_loses_no_edit(plain, tally):
    plain.adopt(commit_check(f"{tally.command}; sleep 100"))
    plain.write({"README.md": "staged"}).git("add", "README.md")
    committing = plain.write({"README.md": "unstaged"}).start("git", "commit", "-m", "docs: edit")
    wait_until(lambda: tally.count)

    os.killpg(committing.process.pid, signal.SIGKILL)
    committing.wait(check=False)

    assert (plain.git("show", ":README.md"), plain.read("README.md")) == ("staged", "unstaged")


def test_a_check_that_commits_in_its_own_repository_leaves_the_real_one_alone(plain, tmp_path, home):
    plain.adopt(commit_check("mkdir toy; cd toy; git init -q; touch a; git add a; git commit -qm toy; touch ~/ran"))
    plain.git("worktree", "add", "-b", "side", tmp_path / "linked")

    linked = Checkout(tmp_path / "linked").commit({"b": ""}, "feat: add b")

    assert (home / "ran").exists()
    assert linked.subjects("main..") == ["feat: add b"]
    assert "a" not in linked.git("ls-files").split()
    assert plain.git("config", "core.bare") == "false"


def test_a_pass_at_a_commit_leaves_no_note_and_serves_no_other_gate(plain):
    both = '\n[checks.both]\nrun = "true"\nstages = ["commit", "finish"]\n'
    branch = plain.adopt(commit_check("true") + both).worktree("a").commit({"a": ""})

    assert branch.notes("checks", "HEAD^{tree}") == []
    assert [check["reused"] for check in branch.finish().result["checks"]] == [False]


def test_the_first_commit_is_checked_too(tmp_path):
    new = Checkout.create(tmp_path / "new").write({".repo/config.toml": commit_check("test -e wanted")})
    new.gitext("init")
    new.git("add", ".")

    assert "lint failed" in new.run("git", "commit", "-m", "chore: start", check=False).stderr
    assert new.commit({"wanted": ""}, "chore: start").subjects() == ["chore: start"]
