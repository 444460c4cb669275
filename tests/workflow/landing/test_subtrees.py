"""What `git subtree` adds lands with its merge, so that later pulls and splits still work."""

import pytest

from gitext.git import history
from gitext.plans.approvals.gate import files_of
from tests.scratch import Checkout


@pytest.fixture
def library(tmp_path):
    # Its README has the project's own path, and its messages follow no policy.
    return Checkout.create(tmp_path / "library").commit({"README.md": "A library.\n", "a": "1\n"}, "Start it.")


def subtree(checkout, command, library, *options):
    if "not a git command" in checkout.run("git", "subtree", "-h", check=False).stderr:
        pytest.skip("this git comes without subtree")
    return checkout.git("subtree", command, "-q", "--prefix", "third/lib", *options, library.path, "main")


@pytest.mark.parametrize("options", [("--squash",), ()], ids=["squashed", "whole"])
def test_a_subtree_is_added_pulled_published_and_split(repo, library, tmp_path, options):
    start = repo.tip()
    remote = repo.publish(tmp_path / "remote.git")
    remote.gitext("init", "--server")
    colleague = remote.clone(tmp_path / "colleague")
    vendor = repo.worktree("vendor").commit({"before.txt": "before\n"}, "feat: prepare")
    subtree(vendor, "add", library, *options)
    vendor.commit({"third/lib/ours": "ours\n"}, "fix: patch the library")
    repo.worktree("first").commit({"first.txt": "first\n"}, "feat: land first").finish()

    vendor.finish()

    assert (repo.read("README.md"), repo.read("third/lib/README.md")) == ("A project.\n", "A library.\n")
    own = repo.git("log", "--first-parent", "--no-merges", "--format=%s", f"{start}..").splitlines()
    assert own == ["fix: patch the library", "feat: prepare", "feat: land first"]

    for content in ("2\n", "3\n"):
        library.commit({"a": content}, "Change it.")
        update = repo.worktree("update")
        subtree(update, "pull", library, *options)
        repo.worktree("other").commit({"other.txt": content}).finish()
        update.finish()
    repo.gitext("undo")
    assert repo.read("third/lib/a") == "2\n"
    repo.finish("update")
    colleague.commit({"theirs.txt": "theirs\n"}).git("push", "-q")
    repo.gitext("push", "--no-wait")

    assert (remote.read("third/lib/a", "main"), remote.read("third/lib/ours", "main")) == ("3\n", "ours\n")
    repo.gitext("verify", f"{start}..main")
    split = repo.git("subtree", "split", "-q", "--prefix", "third/lib")
    assert repo.tip(f"{split}^{{tree}}") == repo.tip("main:third/lib")
    repo.git("merge-base", "--is-ancestor", library.tip(), split)


def test_a_branch_s_own_messages_are_still_judged_beside_a_subtree(repo, library):
    work = repo.worktree("work")
    subtree(work, "add", library)
    work.git("switch", "-qc", "side")
    work.commit({"side.txt": "side\n"}, "Bad message", "--no-verify").git("switch", "-q", "wt/work")
    work.git("merge", "-q", "--no-ff", "--no-edit", "side")

    refused = work.finish(check=False).error["fields"]["commits"]

    assert [commit["subject"] for commit in refused] == ["Bad message"]


def test_a_subtree_keeps_its_history_when_the_branch_lands_as_one_commit(repo, library):
    work = repo.worktree("work").commit({"README.md": "Ours.\n"}, "docs: reword")
    subtree(work, "add", library)
    repo.worktree("other").commit({"README.md": "Theirs.\n"}).finish()
    work.run("git", "merge", "main", check=False)
    work.commit({"README.md": "Both.\n"}, "Merge main")

    work.finish()

    assert (repo.read("README.md"), repo.tip("main^2")) == ("Both.\n", library.tip())


def test_a_subtree_counts_for_the_files_in_its_folder(plain, project, library):
    start = plain.tip()
    subtree(plain, "add", library)

    changed = files_of(project, history.commits(project.repo, [plain.tip()], [start]))

    assert changed == {"third/lib/README.md", "third/lib/a"}


def test_a_commit_that_only_reads_like_a_squash_is_not_left_out(plain, library):
    work = plain.adopt('[commit]\npreset = "off"\n').worktree("work")
    work.commit({"flat.txt": "flat\n"}, "Squashed 'x/' content\n\ngit-subtree-dir: x\ngit-subtree-split: 1234567")
    subtree(work, "add", library, "--squash")
    plain.worktree("other").commit({"other.txt": "other\n"}).finish()

    work.finish()

    assert plain.git("log", "--format=%s", "--", "flat.txt") == "Squashed 'x/' content"


def test_a_subtree_s_commits_do_not_decide_the_next_version(repo, library, tmp_path):
    repo.git("tag", "v1.0.0")
    repo.publish(tmp_path / "remote.git").git("tag", "v1.0.0")
    work = repo.worktree("work").commit({"a.txt": "one"}, "fix: mend it")
    subtree(work, "add", library.commit({"a": "2\n"}, "feat!: break the library"))
    work.finish()

    assert repo.json("release", "--dry-run").result["tag"] == "v1.0.1"
