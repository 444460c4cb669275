import pytest

from tests.scratch import Checkout
from tests.workflow.landing.stories import branch


@pytest.fixture
def private(repo):
    """The ids of a file that was only ever staged and of a commit on no branch, both from a removed worktree."""
    work = branch(repo, "work")
    work.git("switch", "-q", "--detach")
    work.commit({"draft": "on no branch"}).write({"prod.cfg": "only staged"}).git("add", "prod.cfg")
    objects = [work.tip(":prod.cfg"), work.tip()]
    repo.gitext("worktree", "remove", "work", "--force")
    return objects


def held(repository, objects):
    return [name for name in objects if repository.run("git", "cat-file", "-e", name, check=False).status == 0]


def rename_as_the_first_release_did(repo):
    for ref in repo.git("for-each-ref", "--format=%(refname)", "refs/gitext-*").splitlines():
        former = ref.replace("gitext-kept-", "gitext/kept/").replace("gitext-trash-", "gitext/trash/")
        repo.git("update-ref", former.replace("-work-", "-work/"), ref)
        repo.git("update-ref", "-d", ref)


@pytest.mark.parametrize("options", [[], ["--no-verify"]])
def test_a_mirror_gets_neither_the_trash_nor_kept_commits(repo, private, tmp_path, options):
    mirror = Checkout.create(tmp_path / "mirror.git", "--bare")

    repo.git("push", "--mirror", *options, mirror.path)
    repo.git("gc", "-q", "--prune=now")

    assert mirror.tip("wt/work") == repo.tip("wt/work")
    assert (held(mirror, private), held(repo, private)) == ([], private)


def test_refs_with_their_former_names_are_held_back_and_renamed(repo, private, tmp_path):
    mirror = Checkout.create(tmp_path / "mirror.git", "--bare")
    before = repo.git("for-each-ref", "refs/gitext-*")
    rename_as_the_first_release_did(repo)

    assert "Run the same push again" in repo.run("git", "push", "--mirror", mirror.path, check=False).stderr
    repo.git("push", "--mirror", mirror.path)

    assert (held(mirror, private), repo.git("for-each-ref", "refs/gitext-*")) == ([], before)


def test_a_trash_with_the_former_names_is_restored(repo, private):
    rename_as_the_first_release_did(repo)
    repo.git("gc", "-q", "--prune=now")

    work = Checkout(repo.gitext("worktree", "restore", "work").stdout.strip())

    assert [work.tip(":prod.cfg"), work.tip()] == private
    assert (
        repo.git("for-each-ref", "--format=%(refname)", "refs/gitext*", "refs/gitext")
        == f"refs/gitext-kept-{private[1][:12]}"
    )
