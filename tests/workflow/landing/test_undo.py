from tests.workflow.landing.stories import branch


def test_undo_restores_the_start_and_the_branch_can_land_again(plain):
    repo = plain.commit({".gitignore": ".env\n"}).adopt()
    work = branch(repo, "work").write({".env": "KEY=1"})
    branch(repo, "other").finish()
    start, tip = repo.tip(), work.tip()
    work.finish()
    repo.write({"README.md": "edited"})

    assert repo.json("undo", "--dry-run").result["branch"] == "wt/work"
    repo.gitext("undo")

    assert (repo.tip(), repo.git("status", "--porcelain")) == (start, " M README.md")
    assert (work.tip(), work.git("status", "--porcelain"), work.read(".env")) == (tip, "", "KEY=1")
    assert work.finish().result["commits"] == 1


def test_undo_reverses_only_an_unpushed_landing(plain, tmp_path):
    repo = plain.adopt("[checks.test]\nrun = 'test ! -e bad.txt'\n")
    branch(repo, "bad").finish(check=False)
    assert repo.json("undo", check=False).error["code"] == "NOTHING_TO_UNDO"

    branch(repo, "good").finish()
    repo.publish(tmp_path / "remote.git")
    assert repo.json("undo", check=False).error["code"] == "ALREADY_PUBLISHED"


def test_an_undone_landing_does_not_come_back_through_another_branch(repo):
    regretted = branch(repo, "regretted", {"a.txt": "one"})
    stacked = branch(repo, "stacked", None, "--base", "wt/regretted")
    regretted.finish()
    independent, dependent = branch(repo, "independent"), branch(repo, "dependent", {"a.txt": "two"})
    repo.gitext("undo")

    assert dependent.finish(check=False).error["code"] == "NEEDS_UNDONE_LANDING"
    assert "Left out 1 commit" in independent.finish().result["notices"][0]
    stacked.finish()
    assert repo.git("ls-files", "*.txt").split() == ["independent.txt", "stacked.txt"]

    assert regretted.finish().result["commits"] == 1
    assert dependent.finish().result["commits"] == 1
    assert repo.read("a.txt") == "two"


def test_a_branch_of_undone_commits_alone_points_at_the_worktree_that_has_them_back(repo):
    regretted = branch(repo, "regretted")
    stacked = repo.worktree("stacked", "--base", "wt/regretted")
    regretted.finish()
    repo.gitext("undo")

    hint = stacked.finish(check=False).error["remediation"]

    assert repo.json(*hint.partition("git repo ")[2].split()).result["commits"] == 1


def test_commits_that_were_taken_off_main_on_purpose_can_land_from_a_new_worktree(plain):
    repo = plain.adopt('workflow = "main"')
    moved = repo.commit({"a.txt": "a"}).tip()
    repo.git("reset", "-q", "--hard", "HEAD^")

    assert repo.worktree("moved", "--base", moved).finish().result["commit"] == moved
