"""The short cuts that keep clean-ups quick must not change what they do."""

from gitext.git import cherry_pick
from gitext.git.repository import Repository
from gitext.locks import Lock
from tests.scratch import wait_until
from tests.workflow.landing.stories import branch


def test_a_throwaway_commit_is_newer_than_its_parent_so_git_does_not_walk_all_history(plain):
    repo = Repository.discover(str(plain.path))

    commit = cherry_pick.throwaway_commit(repo, plain.tip("HEAD^{tree}"), plain.tip())

    own, parents = map(int, plain.git("log", "-2", "--format=%ct", commit).split())
    repo.close()
    assert own > parents


def test_prune_does_not_cling_to_an_earlier_verdict(plain):
    for name in ("a", "b", "c", "d"):
        branch(plain, name)
    assert plain.json("worktree", "prune").result["removed"] == []

    plain.unguarded("merge", "-q", "--squash", "wt/c")
    plain.unguarded("commit", "-qm", "feat: squash c")

    assert [it["name"] for it in plain.json("worktree", "prune").result["removed"]] == ["c"]


def removals_that_wait_together(plain, names, meanwhile=lambda: None):
    requests = plain.path / ".git/gitext/joint-moves"
    with Lock(str(plain.path / ".git/gitext/locks/deleting-refs")):
        running = [plain.start("git-repo", "worktree", "remove", name) for name in names]
        wait_until(lambda: len(list(requests.glob("[!.]*"))) == len(names))
        meanwhile()
    for removal in running:
        removal.wait(check=False)


def test_removals_that_wait_together_spare_a_branch_that_moved(plain):
    newer = branch(plain, "other").tip()
    for name in ("a", "b", "c", "d", "e"):
        plain.worktree(name)

    removals_that_wait_together(plain, ["a", "b"])
    removals_that_wait_together(plain, ["c", "d", "e"], lambda: plain.git("update-ref", "refs/heads/wt/d", newer))

    assert plain.git("for-each-ref", "--format=%(refname:short)", "refs/heads/wt").split() == ["wt/d", "wt/other"]
    assert sorted(path.name for path in (plain.path / ".worktrees").glob("[!.]*")) == ["d", "other"]
    assert plain.tip("wt/d") == newer
    assert len(plain.git("for-each-ref", "refs/gitext-trash-*").splitlines()) == 4
