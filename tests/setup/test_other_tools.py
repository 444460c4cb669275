"""gitext beside the real hook tools, whichever was installed first."""

import pytest

from tests.scratch import Checkout
from tests.setup.hooked import LOGGER, assert_in_force, take_log, write_hook

PRE_COMMIT_CONFIG = """\
repos:
  - repo: local
    hooks:
      - {id: log, name: log, language: system, stages: [commit-msg], entry: sh -c 'echo theirs "$0" >>"$HOME/log"'}
"""
LEFTHOOK_CONFIG = """\
commit-msg:
  commands:
    log:
      run: echo theirs {1} >>"$HOME/log"
"""
TOOLS = {
    "pre-commit": ({".pre-commit-config.yaml": PRE_COMMIT_CONFIG}, ["install", "-t", "commit-msg"]),
    "prek": ({".pre-commit-config.yaml": PRE_COMMIT_CONFIG}, ["install", "-t", "commit-msg"]),
    "lefthook": ({"lefthook.yml": LEFTHOOK_CONFIG}, ["install"]),
    "husky": ({".husky/commit-msg": 'echo theirs "$1" >>"$HOME/log"\n'}, []),
}


def assert_theirs_runs_once(repo, home):
    (home / "log").write_text("")
    repo.git("commit", "--allow-empty", "-m", "feat: pass both")
    assert take_log(home) == ["theirs .git/COMMIT_EDITMSG"]


@pytest.mark.parametrize("theirs_first", [True, False])
@pytest.mark.parametrize("name", TOOLS)
def test_both_run_in_either_order_and_theirs_outlasts_gitext(plain, tool, home, name, theirs_first):
    files, arguments = TOOLS[name]
    install = [tool(name), *arguments]
    plain.commit(files).configure("").git("switch", "-qc", "topic")
    if theirs_first:
        plain.run(*install)
    plain.gitext("init")

    # The first time, or again, as `npm install` does.
    plain.run(*install)

    assert_theirs_runs_once(plain, home)
    assert_in_force(plain)
    (home / "log").write_text("")
    plain.gitext("doctor")
    assert take_log(home) == []
    plain.gitext("uninstall")
    assert_theirs_runs_once(plain, home)


def test_lefthook_can_install_again_and_again(plain, tool, home):
    plain.commit(TOOLS["lefthook"][0]).adopt().git("switch", "-qc", "topic")

    for _ in range(3):
        plain.run(tool("lefthook"), "install")
        assert_theirs_runs_once(plain, home)

    assert_in_force(plain)


def test_a_worktree_that_lacks_huskys_folder_still_has_gitexts_hooks(repo, tool, tmp_path):
    repo.run(tool("husky"))
    repo.gitext("lint-message", "--range", "HEAD..HEAD")
    repo.git("worktree", "add", "-q", tmp_path / "linked")

    assert_in_force(Checkout(tmp_path / "linked"))


def test_a_plain_hook_survives_gitext_and_then_pre_commit(plain, tool, home):
    plain.commit(TOOLS["pre-commit"][0]).configure("").git("switch", "-qc", "topic")
    write_hook(plain.path / ".git/hooks/commit-msg", LOGGER)
    plain.gitext("init")
    plain.run(tool("pre-commit"), "install", "-t", "commit-msg")

    plain.commit({"a": ""})
    plain.gitext("uninstall")
    plain.commit({"b": ""})

    calls = [line.replace(".legacy", "") for line in take_log(home)]
    assert calls == ["commit-msg .git/COMMIT_EDITMSG", "theirs .git/COMMIT_EDITMSG"] * 2


@pytest.mark.parametrize("theirs_first", [True, False])
def test_large_files_are_pushed(plain, tool, tmp_path, theirs_first):
    remote = plain.configure("").publish(tmp_path / "remote")
    if theirs_first:
        plain.run(tool("git-lfs"), "install", "--local")
    plain.gitext("init")
    # Before git 2.54 this sets up the filters, and then declines to replace gitext's pre-push.
    plain.run(tool("git-lfs"), "install", "--local", check=False)
    plain.git("switch", "-qc", "topic")
    plain.commit({".gitattributes": "*.bin filter=lfs -text\n", "large.bin": "large"})

    plain.git("push", "-q", "origin", "topic")

    assert [path.read_text() for path in remote.path.glob("lfs/objects/*/*/*")] == ["large"]
