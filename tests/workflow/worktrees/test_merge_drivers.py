from tests.workflow.landing.stories import branch


def test_work_that_a_merge_driver_would_discard_has_not_landed(plain):
    plain.git("config", "merge.ours.driver", "true")
    repo = plain.commit({".gitattributes": "settings.txt merge=ours\n", "settings.txt": "start"}).adopt()
    mine = branch(repo, "mine", {"settings.txt": "mine"})
    branch(repo, "theirs", {"settings.txt": "theirs"}).finish()

    assert repo.json("worktree", "prune").result["kept"] == {"mine": "it has unlanded commits"}
    assert mine.read("settings.txt") == "mine"
