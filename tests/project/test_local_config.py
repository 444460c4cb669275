"""An ignored config in the main checkout stands in for a committed one."""

import pytest

from gitext.checks.triggers.model import trusted_config
from gitext.gates.push.incoming import Server
from gitext.git.repository import Repository
from gitext.project.project import Project

CONFIG = ".repo/config.toml"
LOCAL = 'workflow = "pull-request"\n'


@pytest.fixture
def contributor(plain):
    return plain.write({".git/info/exclude": f"/{CONFIG}\n", CONFIG: LOCAL})


def opened(path, kind=Project):
    return kind(Repository.discover(str(path)))


def test_it_serves_every_worktree_and_no_branch_outranks_it(contributor, tmp_path):
    contributor.git("worktree", "add", "-q", tmp_path / "side")
    side = type(contributor)(tmp_path / "side")

    assert opened(side.path).checkout_config().workflow == "pull-request"
    assert trusted_config(opened(side.path)).workflow == "pull-request"

    side.write({CONFIG: 'workflow = "main"\n'}).git("add", "--force", CONFIG)
    side.git("commit", "-qm", "chore: weaken the gate")

    assert opened(side.path).gate_config().workflow == "pull-request"
    assert opened(contributor.path, Server).local_config() is None


def test_a_strangers_branch_cannot_pose_as_it_and_what_git_overwrote_is_kept(contributor, tmp_path):
    assert opened(contributor.path).local_config()
    contributor.git("switch", "-qc", "stranger")
    contributor.write({CONFIG: 'workflow = "main"\n', ".gitignore": ".repo\n"}).git("add", "--force", ".")
    contributor.git("commit", "-qm", "chore: bring a config")

    assert opened(contributor.path).local_config() is None
    assert trusted_config(opened(contributor.path)).workflow == "pull-request"
    assert opened(contributor.path).gate_config().workflow == "pull-request"
    assert contributor.read(".git/gitext/last-local-config.toml") == LOCAL


def test_a_config_that_upstream_commits_wins_before_it_is_pulled(contributor, tmp_path):
    maintainer = contributor.publish(tmp_path / "upstream.git").clone(tmp_path / "maintainer")
    maintainer.commit({CONFIG: 'workflow = "main"\n'})
    maintainer.git("push", "-q")
    contributor.git("fetch", "-q")

    project = opened(contributor.path)

    assert project.gate_config().workflow == project.config_for("main").workflow == "main"


def test_after_init_the_hooks_and_the_lander_go_by_it_and_verify_does_not(plain):
    plain.gitext("init")
    plain.gitext("init", "--local", "--workflow=worktree")
    assert (plain.git("status", "--porcelain"), 'preset = "off"' in plain.read(CONFIG)) == ("", True)
    plain.write({CONFIG: plain.read(CONFIG) + "[checks.test]\nrun = 'test ! -e broken'\n"})
    start = plain.tip()

    direct = plain.run("git", "commit", "--allow-empty", "-m", "Go around", check=False)
    work = plain.worktree("work").commit({"broken": ""}, "Break it")

    assert "main only moves" in direct.stderr
    assert work.finish(check=False).error["code"] == "CHECK_FAILED"
    assert "type: subject" in work.gitext("verify", f"{start}..HEAD", check=False).stderr
    edited = plain.read(CONFIG)
    plain.write({CONFIG: None}).gitext("init", "--local")
    assert plain.read(CONFIG) == edited


def test_a_commit_check_that_is_added_later_reaches_a_worktree(contributor):
    contributor.gitext("init")
    work = contributor.worktree("work")
    contributor.write({CONFIG: LOCAL + "[checks.never]\nrun = 'false'\nstages = ['commit']\n"})
    # This commit's own hook installs pre-commit.
    work.commit({"a.txt": "one"}).write({"a.txt": "two"})

    assert "never" in work.run("git", "commit", "-am", "fix: more", check=False).stderr


def test_a_branch_that_overwrites_the_local_config_does_not_take_its_place(plain, tmp_path):
    ran, path = tmp_path / "ran", ".repo/config.toml"
    plain.git("switch", "-q", "-c", "theirs")
    plain.commit({path: f"[worktree]\nsetup = 'echo theirs >> {ran}'\n"}).git("switch", "-q", "main")
    plain.write({".git/info/exclude": f"{path}\n", path: f"[worktree]\nsetup = 'echo mine >> {ran}'\n"})
    plain.worktree("before")

    plain.git("switch", "-q", "theirs")
    plain.worktree("after")

    assert ran.read_text() == "mine\nmine\n"
