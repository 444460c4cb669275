"""Which remotes get records."""

import pytest

from tests.plans.texts import fast, save
from tests.scratch import Checkout


@pytest.fixture
def public(repo, tmp_path):
    remote = Checkout.create(tmp_path / "public.git", "--bare")
    repo.git("remote", "add", "public", str(remote.path))
    save(repo, fast())
    return remote


@pytest.fixture
def private(repo, tmp_path):
    return repo.publish(tmp_path / "private.git")


def records(remote):
    return remote.git("for-each-ref", "refs/repo/", "refs/notes/", "refs/gitext/")


def test_a_push_shares_records_with_the_default_branchs_remote_alone(repo, private, public):
    repo.git("switch", "-q", "-c", "topic")
    repo.git("push", "-q", "--set-upstream", "public", "topic")
    repo.git("push", "-q", str(public.path), "topic:by-url")
    repo.git("push", "-q", "--all", "public")
    repo.commit({"a.txt": "one"}).gitext("push")
    assert public.tip("topic") == repo.tip()
    assert (records(public), records(private)) == ("", "")

    repo.git("push", "-q", str(private.path), "topic")

    assert "refs/repo/plans/" in records(private)


def test_a_mirror_gets_plans_only_after_it_was_named_to_sync(repo, private, public):
    repo.gitext("sync")

    for refspec in ("--mirror", "refs/gitext/*:refs/gitext/*"):
        refused = repo.run("git", "push", "public", refspec, check=False)
        assert "git repo sync --remote public" in refused.stderr
        assert public.git("for-each-ref") == ""

    repo.gitext("sync", "--remote", "public")
    save(repo, fast("Later"))
    repo.git("push", "-q", "--mirror", "public")
    assert "refs/repo/plans/later" in records(public)


def test_the_first_of_several_remotes_is_not_taken_for_the_default_branchs(repo, public, tmp_path):
    work = Checkout.create(tmp_path / "work.git", "--bare")
    repo.git("remote", "add", "work", str(work.path))

    repo.git("push", "-q", "public", "main")
    assert repo.json("sync", check=False).error["code"] == "REMOTE_AMBIGUOUS"
    assert repo.json("claim", "take", "1", check=False).error["code"] == "REMOTE_AMBIGUOUS"
    repo.git("push", "-q", "--set-upstream", "work", "main")
    repo.gitext("sync")

    assert (records(public), "refs/repo/plans/" in records(work)) == ("", True)
