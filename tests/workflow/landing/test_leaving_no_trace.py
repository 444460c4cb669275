"""A dry run and a refusal change nothing."""

from tests.workflow.landing.stories import branch


def test_a_dry_run_does_not_create_the_default_branch(repo, tmp_path):
    repo.publish(tmp_path / "remote.git")
    work = branch(repo, "work")
    repo.git("switch", "-q", "--detach")
    repo.unguarded("branch", "-D", "main")

    assert work.finish("--dry-run").result["commits"] == 1
    assert repo.git("branch", "--list", "main") == ""


def test_a_refused_undo_leaves_no_note_and_no_ref(repo):
    branch(repo, "work").finish()
    refs = repo.write({"work.txt": "edited"}).git("for-each-ref")

    assert repo.json("undo", check=False).error["code"] == "WOULD_OVERWRITE"
    assert repo.git("for-each-ref") == refs
    assert [*repo.path.glob(".git/gitext/undone/*"), *repo.path.glob(".git/gitext/journal/*")] == []
