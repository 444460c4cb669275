"""Behaviour that git's manuals and the forges' schemas describe, and that is easy to overlook."""

import pytest

from gitext.forge.github_jobs import jobs_of_runs
from gitext.git import history, linked_worktrees, remotes, worktrees
from gitext.git.remotes import PushRejected, RemoteBranch
from tests.scratch import Checkout


@pytest.mark.parametrize(
    "setting", ["push.recurseSubmodules=only", "push.recurseSubmodules=on-demand", "submodule.recurse=true"]
)
def test_a_recursing_push_waits_for_submodules_and_then_sends_the_branch(plain, project, tmp_path, setting):
    remote = plain.publish(tmp_path / "remote.git")
    library = Checkout.create(tmp_path / "library").commit({"a.txt": "a"}).publish(tmp_path / "library.git")
    plain.git("submodule", "add", "-q", library.path, "library")
    inner = Checkout(plain.path / "library").commit({"a.txt": "b"})
    plain.git("add", "library")
    tip = plain.commit({"b.txt": "b"}).tip()
    plain.git("config", *setting.split("="))
    project.repo.forget_settings()
    branch = RemoteBranch(remote="origin", name="main")

    with pytest.raises(PushRejected) as refusal:
        remotes.push(project.repo, branch, tip)
    assert "library" in "".join(refusal.value.details)
    assert "must name a ref" not in "".join(refusal.value.details)

    inner.git("push", "-q")
    remotes.push(project.repo, branch, tip)
    assert remote.tip() == tip


def test_a_branch_is_sent_when_git_is_set_to_push_only_submodules(plain, project, tmp_path):
    remote = plain.publish(tmp_path / "remote.git")
    plain.commit({"a.txt": "a"}).git("config", "push.recurseSubmodules", "only")
    project.repo.forget_settings()
    plain.git("push", "-q")
    assert remote.tip() != plain.tip()

    remotes.push(project.repo, RemoteBranch(remote="origin", name="main"), plain.tip())

    assert remote.tip() == plain.tip()


def test_a_branch_is_not_taken_for_one_whose_name_ends_the_same(plain, project, tmp_path):
    plain.publish(tmp_path / "remote.git").git("branch", "backup/refs/heads/work")

    assert remotes.fetch(project.repo, RemoteBranch(remote="origin", name="work")) is None


def test_an_empty_url_clears_the_earlier_ones(plain, project):
    for url in ("https://example.com/old/a", "", "https://example.com/new/a", "https://example.com/copy/a"):
        plain.git("config", "--add", "remote.origin.url", url)
    project.repo.forget_settings()

    assert remotes.urls_of(project.repo, "origin") == [plain.git("remote", "get-url", "origin")]


def test_landing_updates_a_checkout_whose_head_is_a_symbolic_link(repo):
    repo.git("config", "core.preferSymlinkRefs", "true")
    repo.git("symbolic-ref", "HEAD", "refs/heads/main")

    repo.worktree("work").commit({"a.txt": "a"}).finish()

    assert (repo.git("status", "--porcelain"), repo.read("a.txt")) == ("", "a")


@pytest.mark.parametrize("command", ["cherry-pick", "revert"])
def test_a_series_is_in_progress_after_its_conflict_was_committed(plain, project, command):
    first = plain.commit({"a.txt": "one"}).commit({"a.txt": "two"}).tip()
    second = plain.commit({"b.txt": "b"}).tip()
    plain.commit({"a.txt": "three"}).run("git", command, first, second, check=False)
    plain.commit({"a.txt": "settled"})

    assert "currently in progress" in plain.git("status")
    assert worktrees.operation_in_progress(project.repo) == command


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_carrying_moves_the_files_outside_the_sparse_patterns(plain, index):
    repo = plain.commit({"in/a.txt": "a", "out/b.txt": "b"}).adopt()
    repo.git("sparse-checkout", "set", index, "in", ".repo")
    repo.write({"other/new.txt": "new", "in/a.txt": "edited", "out/b.txt": "edited"})

    work = repo.worktree("work", "--carry")

    assert (work.read("other/new.txt"), work.read("in/a.txt")) == ("new", "edited")
    assert work.read("out/b.txt") == "edited"
    assert work.git("status", "--porcelain").split("\n") == [" M in/a.txt", " M out/b.txt", "?? other/"]
    assert repo.git("status", "--porcelain") == ""


def test_a_shelved_worktree_holds_what_its_own_refs_name(plain, project):
    saved = plain.git("commit-tree", "-m", "saved", "HEAD^{tree}")
    plain.git("update-ref", "refs/worktree/saved", saved)

    assert history.is_ancestor(project.repo, saved, linked_worktrees.anchor(project.repo))


def test_a_half_registered_worktree_is_forgotten_when_git_numbered_its_entry(plain, project, tmp_path):
    path = tmp_path.resolve() / "second" / "work"
    plain.git("worktree", "add", "-q", "--detach", tmp_path / "first" / "work")
    plain.git("worktree", "add", "-q", "--detach", "--no-checkout", "--lock", path)

    linked_worktrees.forget_half_registered(project.repo, str(path))

    assert [entry.name for entry in (plain.path / ".git/worktrees").iterdir()] == ["work"]
    assert not path.exists()


def test_workflow_runs_need_not_name_a_check_suite():
    run = {"event": "push", "status": "completed"}
    runs = [
        {**run, "id": 1, "workflow_id": 1, "name": "lint", "conclusion": "success"},
        {**run, "id": 2, "workflow_id": 2, "name": "test", "conclusion": "failure"},
    ]

    jobs = jobs_of_runs([], runs, may_fail=None, needs_approval=None)
    assert [(job.name, job.state) for job in jobs] == [("lint", "success"), ("test", "failure")]
