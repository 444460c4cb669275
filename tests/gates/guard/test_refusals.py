"""Moves of the default branch that are refused, and what each leaves behind."""

import pytest

from tests.scratch import FORMAT, GIT_VERSION, Checkout

renames_are_seen = pytest.mark.skipif(FORMAT == "reftable", reason="reftable tells no hook of a rename")


@pytest.fixture
def busy(repo):
    """main and topic have diverged, ahead descends from main, and main's checkout holds unrelated work."""
    repo.git("switch", "-qc", "topic")
    repo.commit({"topic.txt": "topic\n"}).git("switch", "-q", "main")
    repo.write({"main.txt": "main\n"}).git("add", "main.txt")
    repo.unguarded("commit", "-qm", "feat: move main on")
    repo.git("switch", "-qc", "ahead")
    repo.commit({"ahead.txt": "ahead\n"}).git("switch", "-q", "main")
    return repo.write({"README.md": "An edit.\n", "untracked.txt": "mine\n"})


def state(repo):
    status = repo.run("git", "status", "--long").stdout
    return status, repo.git("diff", "HEAD"), repo.git("for-each-ref", "refs/heads", "refs/stash")


def refused(repo, *command, **options):
    before = state(repo)
    outcome = repo.run("git", *command, check=False, **options)
    assert outcome.status != 0, command
    assert "error: main " in outcome.stderr, (command, outcome.stderr)
    assert state(repo) == before, (command, outcome.stderr)
    return outcome.stderr


def test_a_commit_is_refused_with_its_changes_kept_even_under_no_verify(busy):
    busy.git("add", "README.md")

    assert "worktree add NAME --carry" in refused(busy, "commit", "-m", "feat: edit")
    refused(busy, "commit", "--no-verify", "-am", "feat: edit")
    refused(busy, "commit", "--amend", "--no-edit")


def test_commands_that_change_files_first_leave_the_checkout_as_it_was(busy):
    refused(busy, "merge", "ahead")
    refused(busy, "merge", "--no-edit", "topic")
    refused(busy, "merge", "--autostash", "--no-edit", "topic")
    refused(busy, "cherry-pick", "topic", "ahead")
    refused(busy, "-c", "alias.back=revert", "back", "--edit", "HEAD", env={"GIT_EDITOR": "true"})
    refused(busy, "am", stdin=busy.run("git", "format-patch", "--stdout", "-1", "topic").stdout)
    refused(busy, "pull", "--no-rebase", ".", "ahead")
    refused(busy, "checkout", "-B", "main", "topic")


def test_each_kind_of_reset_is_taken_back(busy):
    for mode in ("--soft", "--mixed", "--keep"):
        refused(busy, "reset", mode, "topic")
    busy.git("restore", "README.md")
    refused(busy, "reset", "--hard", "topic")


def test_a_rebase_of_main_is_aborted_and_its_result_kept(busy):
    complaint = refused(busy, "rebase", "--autostash", "topic")

    kept = busy.git("for-each-ref", "--format=%(refname)", "refs/gitext-kept-*")
    assert kept in complaint
    assert busy.tip(f"{kept}^") == busy.tip("topic")


def test_a_rebase_that_only_fast_forwards_main_is_taken_back(busy):
    refused(busy, "rebase", "--autostash", "ahead")
    refused(busy, "rebase", "--autostash", "--apply", "ahead")


def test_a_rebase_that_would_drag_main_along_keeps_its_own_result(busy):
    busy.git("switch", "-qf", "ahead")
    main = busy.tip("main")

    outcome = busy.run("git", "rebase", "--update-refs", "topic", check=False)
    busy.git("rebase", "--quit")

    assert "git rebase --quit" in outcome.stderr
    assert (busy.tip("main"), busy.tip("ahead~2")) == (main, busy.tip("topic"))
    assert busy.git("branch", "--show-current") == "ahead"


def test_resolved_conflicts_survive_a_refusal(busy):
    busy.git("switch", "-q", "topic")
    busy.commit({"main.txt": "theirs\n"}).git("switch", "-q", "main")
    busy.run("git", "cherry-pick", "topic", check=False)
    busy.write({"main.txt": "resolved\n"}).git("add", "main.txt")

    complaint = refused(busy, "cherry-pick", "--continue", env={"GIT_EDITOR": "true"})

    assert "git cherry-pick --abort" in complaint
    assert busy.read("main.txt") == "resolved\n"


def test_main_cannot_be_moved_or_deleted_from_another_branch(busy):
    busy.git("switch", "-q", "topic")
    for packing in ("--no-prune", "--prune"):
        refused(busy, "branch", "-f", "main", "ahead")
        refused(busy, "branch", "-D", "main")
        refused(busy, "update-ref", "-d", "refs/heads/main", busy.tip("main"))
        busy.git("pack-refs", "--all", packing)
    refused(busy, "update-ref", "refs/heads/main", "ahead")
    refused(busy, "branch", "-D", "main")
    refused(busy, "fetch", ".", "ahead:main")
    refused(busy, "push", ".", "ahead:main")
    if GIT_VERSION >= (2, 46):
        refused(busy, "symbolic-ref", "refs/heads/main", "refs/heads/ahead")


@renames_are_seen
def test_a_refused_rename_loses_no_branch_and_no_reflog(busy):
    reflogs = [busy.git("reflog", branch) for branch in ("main", "ahead")]
    refused(busy, "branch", "-m", "trunk")
    busy.git("switch", "-q", "topic")
    refused(busy, "branch", "-M", "ahead", "main")
    refused(busy, "branch", "-M", "main")

    assert busy.git("reflog", "main") == reflogs[0]
    assert busy.git("reflog", "ahead").count("\n") >= reflogs[1].count("\n")

    busy.git("config", "core.logAllRefUpdates", "false")
    busy.git("branch", "unlogged", "ahead")
    refused(busy, "branch", "-M", "unlogged", "main")


def test_a_push_into_the_checkout_is_refused_and_taken_back(busy, tmp_path):
    busy.git("restore", "README.md")
    busy.git("config", "receive.denyCurrentBranch", "updateInstead")
    other = busy.clone(tmp_path / "other").commit({"pushed.txt": "pushed\n"})
    before = state(busy)

    outcome = other.run("git", "push", check=False)

    assert "main only moves through finish" in outcome.stderr
    assert state(busy) == before


def test_a_linked_worktree_cannot_move_main_or_weaken_the_rule(repo, tmp_path):
    repo.git("worktree", "add", "-q", "-b", "side", tmp_path / "side")
    side = Checkout(tmp_path / "side").configure('workflow = "main"\ndefault_branch = "other"\n')

    refused(side, "update-ref", "refs/heads/main", "HEAD")


def test_the_guard_starts_with_the_commit_that_adopts_gitext(plain):
    plain.gitext("init", "--workflow", "pull-request")
    plain.commit({"a.txt": "a"}).git("add", "-A")
    plain.git("commit", "-qm", "chore: adopt gitext")

    assert "pull requests" in refused(plain, "commit", "--allow-empty", "-m", "feat: more")


def test_a_default_branch_with_another_name_is_guarded(tmp_path):
    repo = Checkout.create(tmp_path / "project", branch="release/next").commit({"a": "a"}).adopt()
    repo.git("switch", "-qc", "topic")
    repo.commit({"b": "b"})

    outcome = repo.run("git", "branch", "-f", "release/next", check=False)

    assert "release/next only moves through finish" in outcome.stderr
