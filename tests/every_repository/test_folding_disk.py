"""On a disk that ignores case and Unicode form, two spellings are one file, one folder and one branch."""

import os

import pytest

from gitext.agents.tool_gate import judge_command, judge_edit
from gitext.git import diffs
from gitext.git.index import HeldIndex
from gitext.git.repository import Repository
from gitext.project.project import Project
from gitext.workflow.landing import salvage
from tests.scratch import Checkout

COMPOSED, DECOMPOSED = "caf\u00e9.txt", "cafe\u0301.txt"
RENAMES = {"button.js": "Button.js", "src/a.txt": "Src/a.txt", "\u00c4.txt": "\u00e4.txt", DECOMPOSED: COMPOSED}
CHECK = '[checks.look]\nrun = \'find . -type f ! -path "./.*" >"$HOME/seen"\'\n'


@pytest.fixture
def mac(folding_disk):
    files = {name: f"{name}\n" for name in RENAMES}
    return Checkout.create(folding_disk / "Proj").commit(files, "chore: start").adopt(CHECK)


def on_disk(checkout):
    found = checkout.run("find", ".", "-name", ".?*", "-prune", "-o", "-type", "f", "-print").stdout
    return {name.removeprefix("./"): checkout.read(name) for name in found.splitlines()}


def respell(checkout, edit=""):
    checkout.git("rm", "-q", "--", *RENAMES)
    return checkout.commit({new: f"{old}\n{edit}" for old, new in RENAMES.items()}, "refactor: respell")


def test_respelled_files_survive_a_landing_and_its_undoing(mac, home):
    before = on_disk(mac)
    # After this, the checks' own worktree holds the old spellings too.
    mac.worktree("first").commit({".keep": ""}).finish()

    respell(mac.worktree("work")).finish()

    assert on_disk(mac) == {new: f"{old}\n" for old, new in RENAMES.items()}
    assert {name.removeprefix("./") for name in (home / "seen").read_text().split()} == set(RENAMES.values())
    assert mac.git("status", "--porcelain") == ""

    mac.gitext("undo")

    assert (on_disk(mac), mac.git("status", "--porcelain")) == (before, "")


def test_catching_up_takes_in_respelled_and_edited_files(mac, tmp_path):
    colleague = mac.publish(tmp_path / "remote.git").clone(tmp_path / "colleague")
    respell(colleague, "more\n").git("push", "-q")

    mac.gitext("push", "--no-wait", check=False)

    assert on_disk(mac) == {new: f"{old}\nmore\n" for old, new in RENAMES.items()}


def test_an_edited_or_untracked_file_under_another_spelling_is_not_overwritten(mac):
    work = respell(mac.worktree("work")).commit({"notes.txt": "theirs\n"})
    before = on_disk(mac.write({"button.js": "edited\n", "NOTES.txt": "mine\n"}))

    refusal = work.finish(check=False).error

    assert (refusal["code"], refusal["fields"]["files"]) == ("WOULD_OVERWRITE", ["button.js", "notes.txt"])
    assert on_disk(mac) == before


def test_an_interrupted_landing_of_respelled_files_is_completed(mac):
    old, new = mac.tip(), respell(mac.worktree("work")).tip()
    project = Project(Repository.discover(str(mac.path)))

    with HeldIndex(project.repo) as index:
        salvage.force_checkout(project, index, old, new)

    assert on_disk(mac) == {new: f"{old}\n" for old, new in RENAMES.items()}
    assert not diffs.between(project.repo, new, mac.git("write-tree"))
    project.repo.close()


def test_the_default_branch_does_not_move_under_another_spelling(mac):
    tip = mac.tip()
    if mac.run("git", "checkout", "-q", "Main", check=False).status:
        pytest.skip("reftable keeps the spellings apart")

    refused = mac.run("git", "commit", "--allow-empty", "-m", "feat: slip past", check=False)

    assert "hint: git switch main" in refused.stderr
    assert mac.tip("main") == tip

    mac.worktree("work").commit({"new.txt": "new\n"}).finish()

    assert (mac.read("new.txt"), mac.git("status", "--porcelain")) == ("new\n", "")
    mac.git("switch", "-q", "main")
    assert mac.run("git", "branch", "-D", "MAIN", check=False).status
    # A new loose ref would hide the packed one.
    mac.git("pack-refs", "--all")
    for start in ("main", "main^"):
        assert "another spelling of main" in mac.run("git", "branch", "Main", start, check=False).stderr
    assert mac.git("for-each-ref", "--format=%(refname)", "refs/heads") == "refs/heads/main"


def test_main_and_capital_main_are_two_branches_on_other_disks(repo):
    if (repo.path / ".GIT").exists():
        pytest.skip("this disk ignores case")
    repo.git("switch", "-qc", "Main")

    assert repo.commit({"a.txt": "one"}).tip("Main^") == repo.tip("main")


def test_a_server_takes_no_other_spelling_of_a_protected_branch(repo, folding_disk):
    server = repo.publish(folding_disk / "server.git")
    server.git("pack-refs", "--all")
    server.gitext("init", "--server")

    for options in ((), ("--no-verify",)):
        refused = repo.run("git", "push", *options, "origin", "main^:refs/heads/Main", check=False)
        assert "only in its spelling" in refused.stderr
    assert server.tip("main") == repo.tip()


def test_the_tool_guard_knows_a_place_by_any_spelling(mac, folding_disk):
    work = mac.worktree("work").path
    project = Project(Repository.discover(str(work)))
    lines = {
        f"echo x > {folding_disk}/proj/button.js": "MAIN_CHECKOUT_SHARED",
        f"git -C {folding_disk}/PROJ reset --hard": "MAIN_CHECKOUT_SHARED",
        f"rm -rf {mac.path}/.Worktrees": "MAIN_CHECKOUT_SHARED",
        f"rm {mac.path}/.GIT/Hooks/commit-msg": "HOOKS_BYPASSED",
        "git branch -D Main": "BRANCH_PROTECTED",
        f"echo x > {folding_disk}/proj/.WORKTREES/Work/button.js": None,
    }

    refusals = {line: judge_command(project, line, str(work)).refusal for line in lines}

    assert {line: refusal and refusal.code for line, refusal in refusals.items()} == lines
    assert judge_edit(project, [f"{folding_disk}/proj/new.txt"], str(work)).refusal
    project.repo.close()


def test_a_worktree_is_not_harmed_through_another_spelling_of_its_name(mac):
    work = mac.worktree("work").commit({"new.txt": "new\n"}).write({"draft.txt": "draft\n"})
    tip = work.tip()
    mac.git("pack-refs", "--all")

    for command in ("add", "remove", "finish"):
        assert mac.json("worktree", command, "Work", check=False).status == 1

    assert (work.tip(), work.read("draft.txt"), os.listdir(work.path.parent)) == (tip, "draft\n", ["work"])


def test_a_new_worktree_does_not_hide_a_branch_that_is_spelled_otherwise(mac):
    mac.git("branch", "wt/work", "main^")
    mac.git("pack-refs", "--all")

    mac.json("worktree", "add", "Work", check=False)

    assert mac.tip("wt/work") == mac.tip("main^")


def test_a_respelling_is_carried_off(mac):
    before = on_disk(mac)
    mac.git("mv", "button.js", "Button.js")
    mac.write({"Button.js": "edited\n"})

    carried = mac.worktree("carried", "--carry")

    assert (on_disk(mac), on_disk(carried)["Button.js"]) == (before, "edited\n")
