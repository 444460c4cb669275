from gitext.project.console import spell
from tests.workflow.landing.stories import branch


def test_status_shows_how_each_worktree_stands(plain):
    repo = plain.adopt("[checks.test]\nrun = 'test ! -e bad.txt'\n")
    branch(repo, "bad", {"bad.txt": "", "shared.txt": "one"}).finish(check=False)
    branch(repo, "landed").finish()
    branch(repo, "good", None, "--owner", "bot").gitext("check")
    repo.write({".worktrees/good/shared.txt": "two"})

    assert repo.gitext("status").stdout == (
        "NAME  OWNER               CHANGES  AHEAD  BEHIND  CHECKS  QUEUE\n"
        "bad   tester@example.com  clean    1      1       failed  failed\n"
        "good  bot                 1 file   1      0       passed  -\n"
        "\n"
        "bad: The check test failed, so wt/bad was not landed.\n"
        f"  hint: In {repo.path}/.worktrees/bad, fix that, commit, and run: {spell('git repo worktree finish')}\n"
        "bad and good both change shared.txt\n"
        f"main is at {repo.tip()[:10]}\n"
    )
    assert repo.json("status").result["worktrees"][0]["overlaps"] == {"good": ["shared.txt"]}


def test_worktrees_do_not_own_the_landings_that_push_replayed(repo, tmp_path):
    teammate = repo.publish(tmp_path / "remote.git").clone(tmp_path / "teammate")
    teammate.commit({"theirs.txt": "1"}).git("push", "-q")
    repo.worktree("landed").commit({"landed.txt": "1"}).finish()
    repo.worktree("idle")
    repo.worktree("busy").commit({"busy.txt": "1"})

    repo.gitext("push")

    listed = repo.json("status").result["worktrees"]
    assert {it["name"]: (it["ahead"], it["files"], it["overlaps"]) for it in listed} == {
        "idle": (0, [], {}),
        "busy": (1, ["busy.txt"], {}),
    }
