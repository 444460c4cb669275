"""What the story does not reach."""

import os
import shutil

import pytest

from gitext.checks import location
from gitext.checks.landing_worktree import claim
from tests.every_repository.kinds import KINDS
from tests.every_repository.site import Site
from tests.scratch import Checkout


@pytest.fixture
def adopted(tmp_path, monkeypatch, tool):
    def build(*names):
        site = Site(tmp_path, [KINDS[name] for name in names], monkeypatch, tool)
        site.build()
        site.main.gitext("init")
        return site.main

    return build


def test_a_worktree_is_ignored_without_init_and_no_ignore_file_lies_above_it(plain):
    work = plain.worktree("work")

    assert plain.git("status", "--porcelain") == ""
    assert [path.name for path in work.path.parent.iterdir()] == ["work"]


def test_nothing_lands_behind_the_back_of_a_main_checkout_that_cannot_be_found(adopted, tmp_path):
    main = adopted("separate-git-dir")
    main.git("worktree", "add", "-q", tmp_path / "work")
    main.gitext("worktree", "adopt", tmp_path / "work")
    work = Checkout(tmp_path / "work").commit({"src/b.txt": "two"})
    main = Checkout(main.path.rename(tmp_path / "moved"))

    assert work.finish(check=False).error["code"] == "MAIN_CHECKOUT_UNKNOWN"

    main.gitext("init")
    work.finish()
    assert (main.read("src/b.txt"), main.git("status", "--porcelain")) == ("two", "")


def test_a_copy_of_a_repository_restores_into_itself(repo, tmp_path):
    repo.worktree("work").write({"notes.txt": "mine"})
    repo.gitext("worktree", "remove", "work", "--force")
    copy = Checkout(shutil.copytree(repo.path, tmp_path / "copy", symlinks=True))

    copy.gitext("worktree", "restore", "work")

    assert copy.read(".worktrees/work/notes.txt") == "mine"
    assert not (repo.path / ".worktrees" / "work").exists()


def test_a_checks_paths_match_names_in_utf8_whatever_the_locale(plain, tmp_path, monkeypatch, tool):
    KINDS["latin1"].plan(Site(tmp_path, [], monkeypatch, tool))
    config = '[checks.size]\nrun = "grep -q good größe/日本"\npaths = ["größe/**"]\n'
    repo = plain.commit({"größe/日本": "good"}).adopt(config)
    repo.worktree("harmless").commit({"other": ""}).finish()

    refused = repo.worktree("harmful").commit({"größe/日本": "bad"}).finish(check=False)

    assert refused.error["code"] == "CHECK_FAILED"


def test_a_title_typed_in_latin1_keeps_its_letters(plain, tmp_path, monkeypatch, tool):
    KINDS["latin1"].plan(Site(tmp_path, [], monkeypatch, tool))
    typed = os.fsdecode("Größe".encode("latin-1"))

    added = plain.json("lessons", "add", "size", "--title", typed, "--paths", "*", "--mistake", "Big.", "--fix", "Cut.")

    assert added.result["title"] == "Größe"


def test_another_accounts_landing_worktree_is_left_alone(project, plain, monkeypatch):
    with claim(project, plain.tip()) as theirs:
        monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)

    location.remove_landing_worktrees(project)

    assert Checkout(theirs.root).tip() == plain.tip()


def test_a_branch_whose_name_starts_with_a_dash_is_adopted_pushed_and_landed(repo, tmp_path):
    remote = repo.publish(tmp_path / "remote.git")
    repo.git("worktree", "add", "-q", "--detach", tmp_path / "by hand")
    work = Checkout(tmp_path / "by hand")
    work.git("update-ref", "refs/heads/--force", "HEAD")
    work.git("symbolic-ref", "HEAD", "refs/heads/--force")
    work.commit({"a.txt": "one"}).gitext("worktree", "adopt", ".")

    work.gitext("push", "--no-wait")
    assert remote.tip("refs/heads/--force") == work.tip()

    work.finish()
    assert repo.read("a.txt") == "one"


def test_an_open_worktree_lands_from_within_after_its_repository_moved(repo, tmp_path):
    repo.worktree("work").commit({"a.txt": "one"})
    moved = Checkout(repo.path.rename(tmp_path / "moved"))
    work = Checkout(moved.path / ".worktrees" / "work")

    moved.gitext("doctor", "--fix")
    work.finish()

    assert moved.read("a.txt") == "one"
