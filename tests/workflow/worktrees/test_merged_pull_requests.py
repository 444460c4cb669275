import pytest

from tests.workflow.landing.stories import branch


@pytest.fixture
def hosted(plain, tmp_path, forge):
    repo = plain.adopt("workflow = 'pull-request'\n")
    remote = repo.publish(tmp_path / "remote.git")
    return repo, remote, forge(repo, remote)


def test_a_dry_run_sees_a_merge_and_records_nothing(hosted, tmp_path):
    repo, remote, mock = hosted
    work = branch(repo, "work", {"a.txt": "one"}).commit({"a.txt": "two"})
    number = work.finish().result["pull_request"]["number"]
    # After these edits only the forge can tell that the branch was merged.
    teammate = remote.clone(tmp_path / "teammate", "--branch=wt/work")
    teammate.commit({"a.txt": "three"}).git("push", "-q")
    mock.merge(number, method="squash")
    records = repo.git("for-each-ref", "refs/notes", "refs/repo")

    assert work.finish("--dry-run").result["commits"] == 0
    assert [it["name"] for it in repo.json("worktree", "prune", "--dry-run").result["removed"]] == ["work"]
    assert repo.git("for-each-ref", "refs/notes", "refs/repo") == records


def test_a_commit_that_someone_dropped_from_the_pull_request_has_not_landed(hosted, tmp_path):
    repo, remote, mock = hosted
    work = branch(repo, "work", {"a.txt": "one"}).commit({"b.txt": "dropped"}, "feat: get dropped")
    number = work.finish().result["pull_request"]["number"]
    teammate = remote.clone(tmp_path / "teammate", "--branch=wt/work")
    teammate.git("reset", "-q", "--hard", "HEAD^")
    teammate.git("commit", "-q", "--amend", "-m", "feat: reword")
    teammate.git("push", "-q", "--force")
    mock.merge(number, method="squash")

    assert list(repo.json("worktree", "prune").result["kept"]) == ["work"]
    assert not work.finish().result["removed"]
    assert work.subjects("main..HEAD") == ["feat: get dropped"]
