import os
import shutil

import pytest

from tests.scratch import Checkout


def status(checkout):
    return checkout.git("status", "--porcelain", "--untracked-files=all")


def carry(repo):
    """Carries the changes, and checks that git sees them all in the worktree and none in the main checkout."""
    before = status(repo)
    work = repo.worktree("work", "--carry")
    assert (status(work), status(repo)) == (before, "")
    return work


def test_a_file_that_was_just_untracked_and_ignored_keeps_its_content(plain):
    plain.commit({".env": "KEY=placeholder"}).write({".env": "KEY=mine", ".gitignore": ".env\n"})
    plain.git("rm", "-q", "--cached", ".env")

    work = carry(plain)

    assert (work.read(".env"), plain.read(".env")) == ("KEY=mine", "KEY=placeholder")


def test_bytes_and_modes_arrive_whatever_git_would_store(plain):
    plain.git("config", "filter.strip.clean", "grep -v result")
    plain.git("config", "core.autocrlf", "input")
    plain.git("config", "core.fileMode", "false")
    plain.commit({".gitattributes": "*.nb filter=strip\n", "book.nb": "code\n", "run.sh": "old\n"})
    written = {"book.nb": b"new code\nresult\n", "mixed.txt": b"a\r\nb\n", "run.sh": b"new\n", "keys/own": b"key"}
    plain.write(written)
    modes = {"run.sh": 0o750, "keys/own": 0o600, "keys": 0o700}
    for name, mode in modes.items():
        (plain.path / name).chmod(mode)
    (plain.path / "link").symlink_to("nowhere")

    work = carry(plain)

    assert {name: (work.path / name).read_bytes() for name in written} == written
    assert {name: (work.path / name).stat().st_mode & 0o777 for name in modes} == modes
    assert os.readlink(work.path / "link") == "nowhere"
    assert not (plain.path / "keys").exists()


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_edits_that_git_overlooks_are_kept(plain, flag):
    plain.commit({"local.cfg": "shared", "staged.cfg": "shared"}).write({"staged.cfg": "staged"}).git("add", ".")
    plain.git("update-index", flag, "local.cfg", "staged.cfg")
    flags = plain.write({"local.cfg": "mine", "staged.cfg": "mine too"}).git("ls-files", "-v")

    work = carry(plain)

    assert (work.read("local.cfg"), plain.read("local.cfg")) == ("mine", "mine")
    assert (work.read("staged.cfg"), plain.read("staged.cfg")) == ("mine too", "shared")
    assert work.git("ls-files", "-v") == plain.git("ls-files", "-v") == flags


def test_an_intent_to_add_and_a_stashs_conflict_arrive_as_such(plain):
    plain.commit({"a": "base\n"}).write({"a": "stashed\n"}).git("stash", "-q")
    plain.commit({"a": "committed\n"}).run("git", "stash", "pop", check=False)
    plain.write({"soon [1]": "content"}).git("add", "--intent-to-add", "soon [1]")

    work = carry(plain)

    assert status(work) == 'UU a\n A "soon [1]"'
    assert (work.read("a", ":3"), work.read("soon [1]")) == ("stashed\n", "content")


@pytest.mark.parametrize("staged", [False, True])
def test_files_and_folders_that_changed_places(plain, tmp_path, staged):
    plain.commit({".gitignore": "*.log\n", "util": "file", "docs/a": "a", "data/a": "a"})
    outside = Checkout(tmp_path / "outside").write({"a": "not the project's"})
    shutil.rmtree(plain.path / "docs")
    shutil.rmtree(plain.path / "data")
    plain.write({"util": None, "util/a": "a", "util/run.log": "ignored", "docs": "file"})
    (plain.path / "util/empty").mkdir()
    (plain.path / "data").symlink_to(outside.path)
    if staged:
        plain.git("add", "--all")

    work = carry(plain)

    assert [work.read(name) for name in ("util/a", "util/run.log", "docs")] == ["a", "ignored", "file"]
    assert (outside.read("a"), plain.read("data/a")) == ("not the project's", "a")


def test_a_nested_repository_stays_even_in_a_tracked_files_place(plain):
    plain.commit({"vendor": "file"}).write({"vendor": None})
    in_place = Checkout.create(plain.path / "vendor").commit({"a": "mine"})
    unborn = Checkout.create(plain.path / "unborn").write({"b": "mine"})

    added = plain.gitext("worktree", "add", "work", "--carry")

    assert "The main checkout keeps vendor" in added.stderr
    assert (in_place.read("a", "HEAD"), unborn.read("b")) == ("mine", "mine")


def test_what_is_edited_or_staged_after_an_interruption_stays(plain):
    plain.write({"moved": "first", "edited": "first", "staged": "first"})
    lock = plain.path / ".git/index.lock"
    lock.touch()
    assert plain.gitext("worktree", "add", "work", "--carry", check=False).status
    lock.unlink()
    plain.write({"edited": "second", "staged": "second"}).git("add", "staged")
    plain.write({"staged": "first"})

    work = plain.worktree("work", "--carry")

    assert status(plain) == "AM staged\n?? edited"
    assert (plain.read("edited"), plain.read("staged", ":0"), work.read("moved")) == ("second", "second", "first")
