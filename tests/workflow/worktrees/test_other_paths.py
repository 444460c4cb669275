"""A container mounts the repository at another path and hides the rest. From inside, that looks like a rename."""

import os
import shutil
import sys
from contextlib import contextmanager

import pytest

import gitext
from tests.faults.states import files_in
from tests.scratch import Checkout
from tests.workflow.landing.stories import branch


@pytest.fixture
def side(repo, tmp_path):
    """An adopted worktree outside the repository, with a staged file."""
    repo.git("worktree", "add", "-q", tmp_path / "side")
    repo.gitext("worktree", "adopt", tmp_path / "side")
    side = Checkout(tmp_path / "side").write({"wip": "staged"})
    side.git("add", "wip")
    return side


@contextmanager
def container(repo, hidden):
    mounted, aside = repo.path.rename(repo.path.with_name("mounted")), hidden.path.rename(f"{hidden.path}-hidden")
    yield Checkout(mounted)
    mounted.rename(repo.path)
    aside.rename(hidden.path)


def test_reports_in_a_container_change_no_worktree(repo, side):
    branch(repo, "work").write({"notes": "mine"})
    before = files_in(repo.path, ["gitext"])

    with container(repo, side) as inside:
        listed = inside.json("status").result["worktrees"]
        for report in ("worktree list", "worktree prune --dry-run", "worktree remove work --force --dry-run", "doctor"):
            inside.gitext(*report.split(), check=False)

    assert {it["name"]: (it["state"], it["uncommitted"]) for it in listed} == {
        "side": ("missing", []),
        "work": ("ready", ["notes"]),
    }
    assert files_in(repo.path, ["gitext"]) == before


def test_clean_ups_in_a_container_spare_what_it_cannot_see(repo, side):
    work = branch(repo, "work")
    branch(repo, "done")

    with container(repo, side) as inside:
        inside.finish("done")
        assert "cannot be seen from here" in inside.json("worktree", "prune").result["kept"]["side"]
        assert inside.json("worktree", "remove", "side", check=False).error["code"] == "WORKTREE_IN_USE"
        inside.gitext("doctor", "--fix")

    assert (side.git("status", "--porcelain"), work.git("status", "--porcelain")) == ("A  wip", "")
    assert repo.read("done.txt") == "done"
    work.finish()


def test_a_copy_of_a_repository_leaves_the_originals_worktrees_alone(repo, side, tmp_path):
    repo.run("cp", "-a", repo.path, tmp_path / "copy")

    Checkout(tmp_path / "copy").gitext("doctor", "--fix")

    assert side.git("status", "--porcelain") == "A  wip"
    assert side.git("rev-parse", "--git-common-dir") == str(repo.path / ".git")


def test_a_containers_own_gitext_leaves_the_hosts_hooks_in_force(plain, tmp_path):
    host, image = Checkout(tmp_path / "host"), Checkout(tmp_path / "image")
    shutil.copytree(os.path.dirname(gitext.__file__), host.path / "gitext")
    shutil.copytree(host.path, image.path)
    plain.configure("").run(sys.executable, "-m", "gitext", "init", env={"PYTHONPATH": str(host.path)})

    with container(plain, host) as inside:
        inside.run(sys.executable, "-m", "gitext", "status", env={"PYTHONPATH": str(image.path)})
    shutil.rmtree(image.path)

    refused = plain.run("git", "commit", "--allow-empty", "-m", "feat: skip finish", check=False)
    assert "main only moves through finish" in refused.stderr
