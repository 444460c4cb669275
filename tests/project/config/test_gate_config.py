import pytest

from gitext.project.config.loading import ConfigError
from tests.plans import texts


def test_a_branch_cannot_choose_its_gate_while_the_local_default_branch_predates_the_config(plain, project, tmp_path):
    before = plain.tip()
    plain.configure("[checks.test]\nrun = 'false'\n").publish(tmp_path / "remote.git")
    plain.git("switch", "-qc", "work")
    plain.git("branch", "-f", "main", before)
    plain.configure("default_branch = 'work'\n")

    assert (project.default_branch, list(project.gate_config().checks)) == ("main", ["test"])


@pytest.mark.parametrize(("link", "target"), [(".repo", "shared"), (".repo/config.toml", "../shared/config.toml")])
def test_a_config_behind_a_symbolic_link_is_refused_by_name(plain, project, link, target):
    (plain.path / link).parent.mkdir(exist_ok=True)
    (plain.path / link).symlink_to(target)
    plain.git("add", link)
    plain.commit({"shared/config.toml": "workflow = 'main'\n"})

    with pytest.raises(ConfigError) as raised:
        project.gate_config()

    assert raised.value.details[0].startswith(f"{link} is a symbolic link")


def test_plans_can_be_read_while_the_config_is_broken(plain):
    texts.save(plain, texts.fast())
    plain.configure("workflow = [")

    [listed] = plain.json("plan", "list").result["plans"]
    shown = plain.gitext("plan", "show", listed["id"])

    assert (listed["approval"], "Export notes" in shown.stdout) == ("unknown", True)
    assert "config.toml on main is not valid" in shown.stderr


def test_a_branch_does_not_land_its_own_rules_on_a_default_branch_that_predates_the_config(plain, tmp_path):
    before = plain.tip()
    plain.configure("[checks.test]\nrun = 'test ! -e broken'\n").publish(tmp_path / "remote.git")
    plain.git("reset", "-q", "--hard", before)
    work = plain.worktree("work", "--base", "origin/main").configure("").commit({"broken": ""})

    assert work.finish(check=False).status == 1
    assert plain.tip() == before
