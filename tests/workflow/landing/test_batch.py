import pytest

from tests.workflow.landing.stories import branch, counting_check, finish_together, runs


def test_many_branches_cost_one_check_run_and_the_history_is_linear(plain, tmp_path):
    repo = plain.adopt(counting_check(tmp_path / "runs"))
    names = [f"w{number}" for number in range(5)]
    for name in names:
        branch(repo, name)
    branch(repo, "rival", {"w1.txt": "other"})
    branch(repo, "blocked")
    repo.write({"blocked.txt": "mine"})

    outcomes = finish_together(repo, [*names[:3], "rival", "blocked", *names[3:]])

    assert [outcomes[name].result["batch"] for name in names] == [5] * 5
    assert (outcomes["rival"].error["code"], outcomes["blocked"].error["code"]) == ("CONFLICT", "WOULD_OVERWRITE")
    assert repo.subjects()[-5:] == [f"feat: add {name}" for name in names]
    assert repo.git("rev-list", "--merges", "main") == ""
    assert runs(tmp_path / "runs") == 1


def test_culprits_drop_out_and_the_others_land(plain, tmp_path):
    repo = plain.adopt(counting_check(tmp_path / "runs", "test ! -e broken && ! (test -e a.txt && test -e clash.txt)"))
    branch(repo, "a")
    branch(repo, "bad", {"broken": "", "shared.txt": "bad"})
    branch(repo, "rival", {"shared.txt": "good"})
    branch(repo, "clash")
    branch(repo, "z")

    outcomes = finish_together(repo, ["a", "bad", "rival", "clash", "z"])

    assert {name: it.status for name, it in outcomes.items()} == {"a": 0, "bad": 1, "rival": 0, "clash": 1, "z": 0}
    assert outcomes["bad"].error["code"] == outcomes["clash"].error["code"] == "CHECK_FAILED"
    assert sorted(path.name for path in (repo.path / ".worktrees").glob("[a-z]*")) == ["bad", "clash"]


def test_a_failing_default_branch_blames_nobody_and_its_repair_lands(plain, tmp_path):
    repo = plain.commit({"broken": ""}).adopt(counting_check(tmp_path / "runs", "test ! -e broken -a ! -e bad.txt"))
    assert branch(repo, "innocent").finish(check=False).error["code"] == "DEFAULT_BRANCH_FAILING"

    branch(repo, "bad")
    branch(repo, "repair", {"broken": None})
    outcomes = finish_together(repo, ["bad", "innocent", "repair"])

    assert {name: it.status for name, it in outcomes.items()} == {"bad": 1, "innocent": 0, "repair": 0}
    assert outcomes["bad"].error["code"] == "CHECK_FAILED"


def test_a_config_change_lands_alone_and_binds_those_after_it(repo):
    branch(repo, "config", {".repo/config.toml": "[checks.test]\nrun = 'test ! -e bad.txt'\n"})
    branch(repo, "bad")
    branch(repo, "good")

    outcomes = finish_together(repo, ["config", "bad", "good"])

    assert (outcomes["config"].result["batch"], outcomes["bad"].status, outcomes["good"].status) == (1, 1, 0)


@pytest.mark.parametrize("order", [["lower", "upper"], ["upper", "lower"]])
def test_stacked_branches_in_one_batch_land_each_commit_once(repo, order):
    branch(repo, "lower", {"a.txt": "one"})
    branch(repo, "upper", {"a.txt": "two"}, "--base", "wt/lower")
    branch(repo, "other").finish()

    assert [outcome.status for outcome in finish_together(repo, order).values()] == [0, 0]
    assert repo.subjects()[-3:] == ["feat: add other", "feat: add lower", "feat: add upper"]
