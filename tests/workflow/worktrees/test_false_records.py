from gitext.project.records import store
from gitext.project.records.kinds import LandingRecord
from tests.workflow.landing.stories import branch


def test_a_record_that_git_contradicts_does_not_make_a_branch_landed(repo, project):
    mine = branch(repo, "mine", {"a.txt": "mine"})
    branch(repo, "other", {"b.txt": "other"}).finish()
    store.append(project, [LandingRecord.new(project, repo.tip(), branch="wt/mine", original_tip=mine.tip())])

    assert repo.json("worktree", "prune").result["kept"] == {"mine": "it has unlanded commits"}
    mine.finish()
    assert repo.read("a.txt") == "mine"
