import os
import signal
import subprocess
import sys

import psutil
import pytest

from gitext.git import command_line
from gitext.git.objects import ObjectReader
from gitext.git.process import GitError
from gitext.git.repository import Repository
from tests.scratch import wait_until

# Stands in for a container's first process: it inherits each orphan, and says how many there were.
WITHOUT_INIT = """
import ctypes, os, subprocess, sys
ctypes.CDLL(None).prctl(36, 1)
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
orphans = 0
try:
    while os.wait():
        orphans += 1
except ChildProcessError:
    print(orphans)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")
def test_commands_and_hooks_leave_no_zombie_where_nothing_would_collect_it(repo):
    branch = repo.worktree("a").write({"a": ""})
    branch.git("add", "a")

    for command in (
        ["git", "commit", "-m", "feat: add a"],
        ["git-repo", "status"],
        ["git-repo", "--version"],
    ):
        assert branch.run(sys.executable, "-c", WITHOUT_INIT, *command).stdout == "0\n", command
    # The lander must outlive whoever starts it.
    assert branch.run(sys.executable, "-c", WITHOUT_INIT, "git-repo", "worktree", "finish").stdout == "1\n"


def test_both_ways_to_see_the_ancestors_agree():
    script = (
        "from gitext.git.command_line import _ancestors_by_psutil, ancestors\n"
        "for way in ancestors, _ancestors_by_psutil: print(next(way()))"
    )
    shell = ["sh", "-c", '"$0" -c "$1"; :', sys.executable, script, "odd ) words"]

    usual, by_psutil = subprocess.check_output(shell, text=True).splitlines()

    assert usual == by_psutil
    assert "'odd ) words'" in usual
    assert next(command_line.ancestors())[0] == os.getppid()


def test_more_look_ups_than_a_pipe_holds_are_answered_in_order(plain, project):
    plain.commit({"large": "x" * 200_000, "odd\nname": "odd"})
    names = ["HEAD:large", "HEAD:missing\nname", "HEAD:odd\nname", f"HEAD:{'long' * 2000}"] * 100

    contents = list(project.repo.read_each_up_to(names, 1 << 20))

    assert contents == [b"x" * 200_000, None, b"odd", None] * 100
    assert list(project.repo.read_each_up_to(names[:3], 3)) == [None, None, b"odd"]


def test_a_look_up_after_an_interrupted_one_gets_its_own_answer(plain, project, monkeypatch):
    def interrupt(*_arguments, **_options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ObjectReader, "_read_answer", interrupt)
        project.repo.resolve("HEAD^{tree}")

    assert project.repo.resolve("HEAD") == plain.tip()


def test_look_ups_go_on_after_a_name_that_git_dies_of(plain, project):
    with pytest.raises(GitError, match="no upstream"):
        project.repo.find("HEAD@{upstream}")

    assert project.repo.resolve("HEAD") == plain.tip()


def test_look_ups_go_on_after_a_signal_has_ended_their_git(plain, project):
    project.repo.close()
    others = set(psutil.Process().children())
    project.repo.resolve("HEAD")
    (reader,) = set(psutil.Process().children()) - others
    reader.send_signal(signal.SIGTERM)
    wait_until(lambda: reader.status() == psutil.STATUS_ZOMBIE)

    assert project.repo.resolve("HEAD") == plain.tip()


@pytest.mark.parametrize("name", ["HEAD:README.md\0", "HEAD:a\0info HEAD^{tree}", "HEAD:\ud800"])
def test_a_name_that_no_file_can_have_is_missing_and_shifts_no_answer(plain, project, name):
    assert project.repo.resolve(name) is None
    assert project.repo.resolve("HEAD") == plain.tip()


@pytest.mark.parametrize("condition", ["onbranch:main", "gitdir:**/.git"])
def test_each_worktree_has_the_settings_that_are_included_for_it(plain, tmp_path, condition):
    plain.git("worktree", "add", "-b", "other", tmp_path / "other")
    plain.write({".git/signing": "[commit]\ngpgSign = true\n"}).git("config", f"includeIf.{condition}.path", "signing")
    other = Repository.discover(str(tmp_path / "other"))

    assert not other.is_enabled("commit.gpgsign")
    assert other.at(str(plain.path)).is_enabled("commit.gpgsign")
    other.close()
