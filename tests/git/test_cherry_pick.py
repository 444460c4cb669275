"""A pick in memory gives what `git cherry-pick` gives, in whichever way this git is told the merge base."""

import pytest

from gitext.git import cherry_pick, history

LINES = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def picked(plain, project):
    """The second commit of a side branch, which edits a file that main has since renamed."""
    plain.commit({"old.txt": LINES}).git("switch", "-qc", "side")
    plain.commit({"left-behind.txt": "a"}).commit({"old.txt": LINES + "more\n"}).git("switch", "-q", "main")
    plain.git("mv", "old.txt", "new.txt")
    plain.commit({"other.txt": "b"})
    return history.commits(project.repo, [plain.tip("side")], [plain.tip("side^")])[0]


@pytest.mark.parametrize(("onto", "saving_since"), [("main", (2, 40)), ("main^{tree}", (2, 45))])
def test_a_pick_takes_one_change_and_writes_a_commit_only_where_git_needs_one(
    plain, project, picked, onto, saving_since
):
    def count_commits():
        return plain.git("cat-file", "--batch-all-objects", "--batch-check=%(objecttype)").count("commit")

    before = count_commits()

    merged = cherry_pick.pick(project.repo, plain.tip(onto), picked)

    assert count_commits() - before == (0 if project.repo.version >= saving_since else 1)
    plain.git("cherry-pick", "side")
    assert merged == cherry_pick.Merge(tree=plain.tip("HEAD^{tree}"), conflicts=())


@pytest.mark.parametrize("onto", ["main", "main^{tree}"])
def test_a_pick_names_the_file_that_conflicts(plain, project, picked, onto):
    plain.commit({"new.txt": LINES + "something else\n"})

    assert cherry_pick.pick(project.repo, plain.tip(onto), picked).conflicts == ("new.txt",)
