"""Settings, hooks and habits of a user that change what git does for gitext."""

import os
import signal

import pytest

from gitext.git import fast_import, history, index, linked_worktrees, remotes, trees
from gitext.git.fast_import import Draft
from gitext.git.remotes import RemoteBranch


def install_hook(checkout, event, script):
    checkout.write({f".git/hooks/{event}": f"#!/bin/sh\n{script}\n"})
    (checkout.path / ".git/hooks" / event).chmod(0o755)


def test_fetching_spares_local_tags_and_branches_whatever_is_configured(plain, project, tmp_path):
    remote = plain.publish(tmp_path / "remote.git")
    remote.git("branch", "work")
    plain.git("switch", "-qc", "work")
    unpushed = plain.commit({"a.txt": "a"}).tip()
    plain.git("switch", "-q", "--detach")
    plain.git("tag", "mine")
    plain.git("config", "fetch.prune", "true")
    plain.git("config", "fetch.pruneTags", "true")

    assert remotes.fetch_all(project.repo, "origin")
    assert (plain.git("tag"), plain.tip("origin/work")) == ("mine", remote.tip())

    plain.git("config", "--add", "remote.origin.fetch", "+refs/heads/*:refs/heads/*")
    project.repo.forget_settings()
    assert remotes.fetch(project.repo, RemoteBranch(remote="origin", name="work")) == remote.tip()
    assert plain.tip("work") == unpushed
    assert remotes.fetch_all(project.repo, "origin")
    assert plain.tip("work") == unpushed


def test_one_branch_is_pushed_to_a_mirror(plain, project, tmp_path):
    remote = plain.publish(tmp_path / "remote.git")
    remote.git("branch", "theirs")
    plain.git("config", "remote.origin.mirror", "true")

    remotes.push(project.repo, RemoteBranch(remote="origin", name="work"), plain.tip())

    assert remote.git("branch", "--format=%(refname:short)").split() == ["main", "theirs", "work"]


def test_a_pre_push_hook_that_uses_another_repository_leaves_this_one_alone(plain, project, tmp_path):
    plain.publish(tmp_path / "remote.git")
    start = plain.tip()
    install_hook(plain, "pre-push", "mkdir ../suite && cd ../suite && git init -q && git commit --allow-empty -qm test")

    remotes.push(project.repo, RemoteBranch(remote="origin", name="work"), start)

    assert plain.tip() == start


def test_a_job_that_a_hook_leaves_running_is_not_waited_for(plain, project):
    install_hook(plain, "post-checkout", "(sleep 20; touch ended) &\necho $! >job; echo started")

    finished = project.repo.run("hook", "run", "post-checkout")

    assert (finished.stderr, (plain.path / "ended").exists()) == ("started\n", False)
    os.kill(int(plain.read("job")), signal.SIGTERM)


def test_look_ups_go_on_when_each_draws_a_warning(plain, project):
    name = "v" * 200
    plain.git("branch", name)
    plain.git("tag", name)

    assert {project.repo.resolve(name) for _ in range(400)} == {plain.tip()}


def test_a_replaced_commit_is_read_as_others_will_get_it(plain, project):
    real = plain.commit({"a.txt": "real"}, "wip").tip()
    plain.commit({"a.txt": "stand-in"}, "feat: look fine", "--amend").git("replace", real, "HEAD")

    assert history.commits(project.repo, [real])[-1].subject == "wip"
    assert project.repo.read_file(real, "a.txt") == b"real"


def test_settings_change_neither_subjects_nor_paths(plain, project):
    plain.commit({"a.txt": "a"}, "feat: café")
    plain.git("update-index", "--add", "--cacheinfo", f"160000,{plain.tip()},library")
    settings = {"i18n.logOutputEncoding": "latin1", "diff.ignoreSubmodules": "all", "core.ignoreCase": "true"}
    for key, value in settings.items():
        plain.git("config", key, value)
    draft = Draft(parents=(), changes={"A": b"one", "a": b"two"}, message="Write")

    assert history.log(project.repo, "HEAD")[0].subject == "feat: café"
    assert index.list_paths(project.repo, None) == ["library"]
    assert set(trees.blobs_in(project.repo, *fast_import.write_commits(project.repo, [draft], "me"))) == {
        "A",
        "a",
    }


@pytest.mark.parametrize("name", ["strip.outputs", "strip+outputs"])
def test_a_file_is_not_restorable_whatever_its_clean_filter_is_called(plain, project, name):
    plain.git("config", f"filter.{name}.clean", "head -1")
    plain.commit({".gitattributes": f"*.ipynb filter={name}\n", "a.ipynb": "code\nresults\n"})

    assert linked_worktrees.tracked_files(project.repo).restorable == {".gitattributes", "README.md"}
