"""One story of the main flows, told in every kind of repository.

Kinds share a repository to save time. GITEXT_TEST_KINDS="lfs sparse+moved" picks others, and "each" runs each alone.
"""

import os

import pytest

from tests.every_repository.kinds import KINDS
from tests.every_repository.site import Site
from tests.plans import texts
from tests.scratch import Checkout

MIXES = [
    "shallow+trunk+remote-name+signed+display+subfolder",
    "partial+sparse+symlinked+tags+undecodable",
    "bare+sha256+explicit-bare+crlf+odd-default",
    "submodules+lfs+habits+split-index",
    "reftable+german+no-commit+no-remote+moved+relative-paths",
    "separate-git-dir+latin1+odd-names+shared+replaced",
    "in-superproject+sparse+other-file-system+no-hard-links",
    "ignores-case",
]
CHOSEN = os.environ.get("GITEXT_TEST_KINDS", "").replace("each", " ".join(KINDS)).split()


def test_every_kind_is_in_a_mix():
    assert {name for mix in MIXES for name in mix.split("+")} == KINDS.keys()


@pytest.mark.parametrize("mix", CHOSEN or MIXES)
def test_the_main_flows(mix, tmp_path, monkeypatch, tool, request):
    site = Site(tmp_path, [KINDS[name] for name in mix.split("+")], monkeypatch, tool, request.getfixturevalue)
    site.build()

    install(site)
    start = site.main.tip()
    carry_then_remove(site)
    plan = write_a_planned_branch(site)
    site.tell("interrupt")
    land_undo_and_land_again(site)
    restore(site)
    push_onto_a_moved_remote(site)
    audit_from_another_clone(site, start, plan)

    site.main.gitext("doctor")
    site.main.git("fsck", "--no-dangling")
    site.tell("confirm")


def gitext(site, *arguments, **options):
    return site.inside(site.main).json(*arguments, **options)


def add(site, name, *options):
    return Checkout(gitext(site, "worktree", "add", *options, "--", name).result["path"])


def changes(checkout):
    return checkout.git("status", "--porcelain", "--untracked-files=all", "--ignore-submodules").splitlines()


def install(site):
    gitext(site, "init")
    gitext(site, "doctor")
    refused = site.main.run("git", "commit", "--allow-empty", "-m", "feat: skip the queue", check=False)
    assert refused.status and "worktree add" in refused.stderr
    assert changes(site.main) == []


def carry_then_remove(site):
    edits = {"src/a.txt": "edited\n", "src/untracked.txt": "new\n"}
    if site.has_main_checkout:
        site.main.write(edits)
        carried = add(site, "carried", "--carry")
    else:
        assert gitext(site, "worktree", "add", "carried", "--carry", check=False).error["code"] == "NOTHING_TO_CARRY"
        carried = add(site, "carried").write(edits)
    assert (changes(site.main), changes(carried)) == ([], [" M src/a.txt", "?? src/untracked.txt"])

    carried.write({".env": "KEY=1"})
    assert gitext(site, "worktree", "remove", "carried", check=False).status == 1
    gitext(site, "worktree", "remove", "carried", "--force")
    assert not carried.path.exists()


def write_a_planned_branch(site):
    plan = texts.save(site.inside(site.main), texts.fast("Größe"))
    gitext(site, "plan", "approve", plan)
    gitext(site, "plan", "tick", plan, "1", "2")
    work = add(site, site.work_name, "--plan", plan)
    work.write({site.file: "work\n"}).git("add", "--all")
    assert work.run("git", "commit", "-m", "did things", check=False).status == 1
    work.git("commit", "-qm", "feat: do the wörk")
    site.tell("change", work)

    assert site.inside(work.write({"src/bad.txt": ""})).json("check", check=False).error["code"] == "CHECK_FAILED"
    site.inside(work.write({"src/bad.txt": None})).gitext("check")

    other = add(site, "other").commit({"src/other.txt": "other\n"}, "feat: land first")
    site.inside(other).finish()
    return plan


def land_undo_and_land_again(site):
    before = site.main.tip()
    gitext(site, "worktree", "finish", "--", site.work_name)
    assert site.seen.read(site.file) == site.main.read(site.file) == "work\n"

    gitext(site, "undo")
    assert (site.main.tip(), changes(site.main)) == (before, [])

    gitext(site, "worktree", "finish", "--", site.work_name)
    assert site.main.git("rev-list", "--merges", "HEAD") == ""
    assert (site.main.read("src/other.txt"), site.main.read(site.file), changes(site.main)) == ("other\n", "work\n", [])


def restore(site):
    carried = Checkout(gitext(site, "worktree", "restore", "carried").result["path"])
    assert changes(carried) == [" M src/a.txt", "?? src/untracked.txt"]
    assert (carried.read("src/a.txt"), carried.read(".env")) == ("edited\n", "KEY=1")
    for place in (site.main, carried):
        assert [each["name"] for each in site.inside(place).json("status").result["worktrees"]] == ["carried"]


def push_onto_a_moved_remote(site):
    lesson = ("--title", "Mind the gap", "--paths", "src/**", "--mistake", "It fell.", "--fix", "Step over.")
    gitext(site, "lessons", "add", "gap", *lesson)
    site.colleague = site.clone("colleague")
    site.colleague.worktree("theirs").commit({"src/theirs.txt": "theirs\n"}, "feat: get there first").finish()
    assert ".worktrees" not in "".join(changes(site.colleague))
    site.colleague.gitext("push", "--no-wait")

    assert gitext(site, "push", "--no-wait").result["replayed"] > 0
    gitext(site, "sync")

    assert site.remote.tip() == site.main.tip()
    assert (site.seen.read("src/theirs.txt"), site.main.read("src/theirs.txt")) == ("theirs\n", "theirs\n")
    assert changes(site.main) == []


def audit_from_another_clone(site, start, plan):
    site.colleague.git("pull", "-q", "--ff-only")
    site.colleague.gitext("verify", f"{start}..HEAD")
    site.colleague.gitext("sync")

    shown = site.colleague.json("plan", "show", plan).result
    assert (shown["status"], shown["title"]) == ("done", "Größe")
    assert [each["slug"] for each in site.colleague.json("lessons", "match", "src/a.txt").result["lessons"]] == ["gap"]
    assert "feat: do the wörk" in site.colleague.git("rev-list", "--format=%s", "HEAD")
    assert site.colleague.read(site.file) == "work\n"
