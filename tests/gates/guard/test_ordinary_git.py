"""What breaks no rule passes: housekeeping, work on other branches, and taking in the upstream."""

import threading

import pytest

from gitext.gates.guard import journal, transaction, unseen_moves
from gitext.git.refs import RefUpdate
from tests.scratch import FORMAT, Checkout


@pytest.fixture
def teammate(repo, tmp_path):
    return repo.publish(tmp_path / "remote.git").clone(tmp_path / "teammate")


def publish(teammate, files):
    teammate.commit(files).git("push", "-q")
    return teammate.tip()


def land(repo, files):
    repo.write(files).git("add", *files)
    repo.unguarded("commit", "-qm", "feat: land something")
    return repo.tip()


def test_housekeeping_and_other_branches_never_start_python(repo, tmp_path):
    library = Checkout.create(tmp_path / "library").commit({"lib.txt": "lib"})
    shim, calls = repo.path / ".git/gitext/shims/reference-transaction", tmp_path / "calls"
    shim.write_text(shim.read_text().replace("gitext_run reference-transaction", f"cat >>'{calls}' #"))

    repo.git("gc", "-q")
    repo.git("tag", "-am", "One", "v1")
    repo.write({"README.md": "An edit.\n"}).git("stash", "-q")
    repo.git("stash", "pop", "-q")
    repo.git("reset", "-q", "--hard")
    repo.git("worktree", "add", "-q", "-b", "side", tmp_path / "side")
    side = Checkout(tmp_path / "side").commit({"a": "a"}).commit({"b": "b"})
    side.git("rebase", "-q", "--force-rebase", "main")
    side.git("submodule", "add", "-q", library.path, "library")
    repo.git("bisect", "start", "side", "main")
    repo.git("bisect", "reset")
    repo.git("pack-refs", "--all")
    repo.clone(tmp_path / "copy")

    assert not calls.exists(), calls.read_text()
    repo.git("update-ref", "refs/heads/main", "side")
    assert calls.exists()


def test_every_way_of_fast_forwarding_to_the_upstream(repo, teammate, tmp_path):
    for number, command in enumerate([("pull",), ("pull", "--rebase"), ("pull", tmp_path / "remote.git", "main")]):
        tip = publish(teammate, {"theirs.txt": f"pull {number}"})
        repo.git(*command)
        assert repo.tip("main") == tip

    repo.git("switch", "-qc", "topic")
    url = (tmp_path / "remote.git").as_uri()
    for number, source in enumerate([("origin",), ("--atomic", "origin"), (url,)]):
        tip = publish(teammate, {"theirs.txt": f"fetch {number}"})
        repo.git("fetch", *source, "main:main")
        assert repo.tip("main") == tip


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_pulling_over_landings_with_and_without_conflicts(repo, teammate, how):
    land(repo, {"ours.txt": "ours\n"})
    publish(teammate, {"theirs.txt": "theirs\n"})
    repo.git("pull", how, "--no-edit")

    land(repo, {"README.md": "Ours.\n"})
    taken = publish(teammate, {"README.md": "Theirs.\n"})
    assert repo.run("git", "pull", how, check=False).status
    publish(teammate, {"later.txt": "later\n"})
    repo.git("fetch")
    repo.write({"README.md": "Both.\n"}).git("add", "README.md")
    repo.git("rebase" if how == "--rebase" else "merge", "--continue", env={"GIT_EDITOR": "true"})

    assert (repo.read("README.md", "main"), repo.read("ours.txt", "main")) == ("Both.\n", "ours\n")
    assert repo.git("merge-base", "main", "origin/main") == taken


def test_a_pull_by_rebase_follows_a_rewritten_upstream(repo, teammate):
    publish(teammate, {"mistake.txt": "oops"})
    repo.git("pull")
    land(repo, {"ours.txt": "ours"})
    teammate.git("reset", "--hard", "HEAD^")
    teammate.commit({"right.txt": "right"}).git("push", "-f")

    repo.git("pull", "--rebase")

    assert repo.git("ls-tree", "--name-only", "main", "mistake.txt", "ours.txt", "right.txt") == "ours.txt\nright.txt"


def test_a_pull_carries_nothing_else_in(repo, teammate):
    publish(teammate, {"theirs.txt": "theirs"})
    repo.git("pull", "--no-rebase", "--no-ff", "--no-commit")
    repo.write({"extra.txt": "unchecked"}).git("add", "extra.txt")
    assert "extra.txt" in repo.run("git", "commit", "--no-edit", check=False).stderr
    repo.git("rm", "-qf", "extra.txt")
    repo.git("commit", "--no-edit")

    teammate.git("pull", "--no-rebase", repo.path, "main")
    teammate.commit({"unpushed.txt": "unpublished"})
    assert "only moves" in repo.run("git", "pull", "--no-rebase", teammate.path, "main", check=False).stderr


def test_resetting_to_the_upstream_keeps_the_landings_that_it_drops(repo, teammate):
    landed = land(repo, {"ours.txt": "ours"})

    outcome = repo.run("git", "reset", "--hard", "origin/main")

    assert repo.tip() == teammate.tip()
    assert repo.tip(outcome.stderr.split("--base ")[1].strip()) == landed


def test_a_pull_says_nothing_of_landings_that_the_upstream_has_by_patch(repo, teammate):
    land(repo, {"same.txt": "same"})
    tip = publish(teammate, {"same.txt": "same"})

    outcome = repo.run("git", "pull", "--rebase")

    assert repo.tip() == tip
    assert "refs/gitext-kept" not in outcome.stderr


def test_the_main_workflow_allows_all_but_rewriting_what_is_published(repo, teammate):
    repo.configure('workflow = "main"\n').commit({"a": "a"}).git("commit", "--amend", "-m", "feat: reword")
    repo.git("reset", "--hard", "HEAD^")
    repo.commit({"b": "b"}).git("push", "-q")

    outcome = repo.run("git", "commit", "--amend", "-m", "feat: too late", check=False)

    assert "already published" in outcome.stderr
    assert repo.tip() == repo.tip("origin/main")


def test_a_broken_config_closes_only_the_default_branch(repo, teammate):
    teammate.configure("workflow = 7\n").git("push", "-q")
    repo.git("pull")

    assert "is not valid" in repo.run("git", "commit", "--no-verify", "--allow-empty", "-m", "x", check=False).stderr
    repo.git("switch", "-qc", "topic")
    repo.commit({"a": "a"}, "feat: add a", "--no-verify").git("gc", "-q")
    tip = publish(teammate, {"b": "b"})
    repo.git("fetch", "origin", "main:main")
    assert repo.tip("main") == tip


def test_the_journal_permits_exactly_its_move(repo, project):
    old = repo.tip()
    repo.git("switch", "-qc", "topic")
    first, second = repo.commit({"a": "a"}).tip(), repo.commit({"b": "b"}).tip()
    move = RefUpdate(ref="refs/heads/main", old=old, new=first)
    journal.write_move(project, move)

    assert journal.read_move(project) == move
    assert repo.run("git", "update-ref", move.ref, second, old, check=False).status
    repo.git("update-ref", move.ref, first, old)
    assert unseen_moves.unguarded_move(project) is None
    repo.unguarded("update-ref", move.ref, second)
    assert repo.run("git", "update-ref", move.ref, first, check=False).status
    journal.clear_move(project)
    assert journal.read_move(project) is None


def test_a_move_around_the_guard_is_found_until_it_is_accepted(repo, teammate, project):
    unseen_moves.accept_current_tip(project)
    published = publish(teammate, {"theirs.txt": "one"})
    repo.unguarded("pull")
    assert unseen_moves.unguarded_move(project) is None

    unseen_moves.accept_current_tip(project)
    smuggled = land(repo, {"ours.txt": "ours"})
    publish(teammate, {"theirs.txt": "two"})
    repo.git("pull", "--no-rebase", "--no-edit")
    assert unseen_moves.unguarded_move(project) == RefUpdate(ref="refs/heads/main", old=published, new=smuggled)

    unseen_moves.accept_current_tip(project)
    assert unseen_moves.unguarded_move(project) is None


@pytest.mark.skipif(FORMAT == "reftable", reason="reftable has no loose refs to pack")
def test_packing_passes_while_another_process_briefly_holds_packed_refs(repo, project):
    repo.git("pack-refs", "--all", "--no-prune")
    lock = repo.path / ".git/packed-refs.lock"
    lock.touch()
    threading.Timer(0.05, lock.unlink).start()

    transaction.decide(project, [RefUpdate(ref="refs/heads/main", old=repo.tip(), new=None)])

    assert not lock.exists()


def test_a_fetch_that_writes_no_fetch_head_brings_in_the_upstream_and_nothing_else(repo, tmp_path):
    colleague = repo.publish(tmp_path / "remote.git").clone(tmp_path / "colleague")
    colleague.commit({"a.txt": "one"}).git("push", "-q")
    colleague.commit({"a.txt": "two"}).git("push", "-q", "origin", "HEAD:topic")
    repo.git("switch", "-q", "--detach")

    repo.git("fetch", "--no-write-fetch-head", "origin", "main:main")

    assert repo.run("git", "fetch", "--no-write-fetch-head", "origin", "topic:main", check=False).status
    assert repo.tip("main") == colleague.tip("HEAD^")
