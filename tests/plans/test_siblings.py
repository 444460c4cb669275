"""Plans that depend on, read from and are imported into other repositories."""

import os
import shutil
from pathlib import Path

import pytest

from gitext.agents import tool_gate
from gitext.git.repository import Repository
from gitext.plans import parser, text_edits
from gitext.project.project import Project
from tests.plans import texts
from tests.plans.work.backlog import approved
from tests.scratch import Checkout

long = pytest.mark.skipif(not os.environ.get("GITEXT_TEST_LONG"), reason="set GITEXT_TEST_LONG")


def create(path, config):
    return Checkout.create(path).commit({"README.md": f"{path.name}\n"}, "chore: start").configure(config)


@pytest.fixture
def lib(tmp_path):
    """It knows the app by another name than the app's folder has."""
    return create(tmp_path / "lib", '[repos]\nuser = "../app"\n')


@pytest.fixture
def app(tmp_path, lib):
    return create(tmp_path / "app", '[repos]\nlib = "../lib"\n')


def add_plan(repo, title, *options):
    return repo.json("plan", "add", title, "--approve", *options).result["id"]


def start(repo, plan, name):
    return repo.worktree(name, "--plan", plan).commit({name: "done\n"}, f"feat: add {name}")


def list_blockers(repo, *options, **more):
    board = repo.json("next", *options, **more).result
    return {entry["id"]: [each["code"] for each in entry["blockers"]] for entry in board["ready"] + board["waiting"]}


def test_a_plan_lands_only_after_the_siblings_and_then_verifies_in_a_clone_that_has_no_sibling(app, lib, tmp_path):
    escape = add_plan(lib, "escape")
    use = add_plan(app, "use", "--after", "lib:1")
    before = app.tip()
    worktree = start(app, use, "use")

    refusal = worktree.finish(check=False).error
    assert (refusal["code"], f"lib:{escape}, which is not done" in refusal["message"]) == ("PLAN_DEPENDENCY", True)

    start(lib, escape, "escape").finish()
    worktree.finish()

    (tmp_path / "ci").mkdir()
    verified = app.clone(tmp_path / "ci" / "app").gitext("verify", f"{before}..HEAD")
    assert "passes on the word of its landing record" in verified.stderr
    # Where the sibling is there to be seen, it is believed.
    lib.git("reset", "-q", "--hard", "HEAD~")
    assert "commits are not on main there" in app.gitext("verify", f"{before}..HEAD", check=False).stderr


def test_a_missing_sibling_blocks_only_the_plans_that_need_it(app, lib, tmp_path):
    waiting = approved(app, "Waits", depends_on=f"lib:{approved(lib, 'First')}")
    reading, free = approved(app, "Reads", references="lib"), approved(app, "Free")
    shutil.move(lib.path, tmp_path / "moved")
    # An empty folder must not pass for the repository around it.
    lib.path.mkdir()
    Checkout.create(tmp_path)

    assert list_blockers(app, "--all-repos") == {free: [], waiting: ["missing"], reading: ["missing"]}
    assert [node["id"] for node in app.json("graph", "--ready").result["nodes"]] == [free]
    assert "the repository lib is not at" in app.gitext("graph", "--blocked").stdout
    assert app.json("worktree", "add", "r", "--plan", reading, check=False).error["code"] == "SIBLING_MISSING"
    assert app.git("branch", "--list", "wt/*") == ""

    app.git("config", "gitext.repos.lib.path", "../moved")
    in_a_hook = {"GIT_DIR": app.path / ".git", "GIT_OBJECT_DIRECTORY": app.path / ".git/objects"}
    assert list_blockers(app, env=in_a_hook) == {free: [], waiting: ["dependency"], reading: []}


def test_a_cycle_across_repositories_and_an_unknown_name_are_refused(app, lib):
    first = approved(lib, "First")
    second = approved(app, "Second", depends_on=f"lib:{first}")
    closing = texts.fast("First", depends_on="user:second")

    assert lib.json("plan", "save", "-", "--id", first, stdin=closing, check=False).error["fields"]["cycle"] in (
        [first, f"user:{second}", first],
        [f"user:{second}", first, f"user:{second}"],
    )
    refusal = app.gitext("plan", "add", "Bad", "--after", "lib:9", "--reference", "other", check=False).stderr
    assert "In lib: There is no plan 9" in refusal and "lacks other in [repos]" in refusal
    assert app.json("graph", "--all-repos").result["edges"] == [
        {"type": "depends_on", "source": second, "target": f"lib:{first}"}
    ]
    assert app.json("next", "--all-repos", "--claim", "--owner", "a").result["id"] == f"lib:{first}"
    assert list_blockers(lib) == {first: ["claimed"]}
    assert "run the command in that repository" in app.gitext("claim", "release", f"lib:{first}", check=False).stderr


def test_a_reference_stays_pinned_is_guarded_and_goes_with_its_worktree(app, lib):
    pinned = lib.tip()
    worktree = app.worktree("read", "--plan", approved(app, "Read", references="lib:main"))
    lib.commit({"README.md": "later\n"})

    (reference,) = worktree.json("context").result["references"]
    path = Path(reference["path"])
    assert (reference["commit"], (path / "README.md").read_text()) == (pinned, "lib\n")
    assert (Checkout(path).tip(), Checkout(path).git("status", "--porcelain")) == (pinned, "")
    assert not (path / "README.md").stat().st_mode & 0o222
    assert (lib.git("status", "--porcelain"), len(lib.git("worktree", "list").splitlines())) == ("", 1)

    project = Project(Repository.discover(str(worktree.path)))
    for line in ("echo > README.md", "chmod -R u+w .", f"rm -rf {path.parent}", "git switch -c x", "git commit -m x"):
        assert tool_gate.judge_command(project, line, str(path)).refusal.code == "REFERENCE_READ_ONLY", line
    for line in ("git log -p", "git ls-tree HEAD", f"cp README.md {worktree.path}/copy.md"):
        assert tool_gate.judge_command(project, line, str(path)).refusal is None, line
    project.repo.close()

    app.gitext("worktree", "remove", "read")
    assert not list((app.path / ".git").rglob("README.md"))
    app.gitext("worktree", "restore", "read")
    assert (path / "README.md").read_text() == "lib\n"

    (path / "notes.md").write_text("Written where no guard looked.")
    worktree.gitext("worktree", "tie", "--plan", "read")
    assert (path / "README.md").read_text() == "later\n"
    assert len(list((app.path / ".git").rglob("notes.md"))) == 1


WORKER = """\
mkdir "$SEEN/slot" || exit 9
name=${GITEXT_PLAN%-*}
if [ -n "$GITEXT_REFERENCES" ]; then
    grep -qF "$GITEXT_REFERENCES/lib" "$GITEXT_BRIEF" && cp "$GITEXT_REFERENCES/lib/escape" copied || exit 8
fi
echo done > "$name" && git add --all && git commit -q -m "feat: add $name" && rmdir "$SEEN/slot"
"""


def test_work_shares_one_slot_and_starts_a_plan_once_the_siblings_has_landed(app, lib, tmp_path):
    escape = add_plan(lib, "escape")
    use = add_plan(app, "use", "--after", "lib:escape", "--reference", "lib")
    # The same id in both repositories names two plans.
    twin = add_plan(app, "twin")
    lib.git("fetch", "-q", app.path, f"refs/repo/plans/{twin}:refs/repo/plans/{twin}")
    lib.gitext("plan", "approve", twin)

    done = app.json("work", "--all-repos", "--attempts", "1", "--", "sh", "-c", WORKER, env={"SEEN": tmp_path})

    assert {each["plan"] for each in done.result["landed"]} == {f"lib:{escape}", use, twin, f"lib:{twin}"}
    assert (app.read("copied", "main"), lib.read("twin", "main")) == ("done\n", "done\n")
    status = app.json("status", "--all-repos").result["repos"]
    assert [(each["name"], each["status"]["default_tip"]) for each in status] == [(None, app.tip()), ("lib", lib.tip())]


def write_workbase(tmp_path):
    tasks = "tasks:\n- id: escape\n- id: use\n  dependsOn: [escape]\n- id: tidy\n  dependsOn: [use]\n"
    Checkout(tmp_path / "base").write(
        {
            "epics/safe/EPIC.md": f"---\n{tasks}---\n",
            "tasks/escape/TASK.md": "---\nepic: safe\nrepo: lib\nbranch: task/escape\nbase: stable\n---\n",
            "tasks/use/TASK.md": "---\nepic: safe\nrepo: app\nrepos:\n- repo: lib\n  ref: stable\nbase: main\n---\n",
            "tasks/tidy/TASK.md": "---\nepic: safe\nrepo: lib\nbranch: task/tidy\nbase: task/escape\n---\n",
        }
    )
    return tmp_path / "base"


def list_plans(repo):
    return {plan["name"]: plan for plan in repo.json("plan", "list", "--all").result["plans"]}


def test_a_workbase_sends_each_task_to_its_repository_with_its_branch_and_base(app, lib, tmp_path):
    lib.git("branch", "stable")

    app.gitext("plan", "import", write_workbase(tmp_path))

    here, there = list_plans(app), list_plans(lib)
    escape = there["escape"]["id"]
    assert (here["use"]["depends_on"], here["use"]["references"]) == ([f"lib:{escape}"], ["lib:stable"])
    assert there["tidy"]["depends_on"] == [f"user:{here['use']['id']}", escape]
    lib.gitext("plan", "approve", escape)
    worktree = start(lib, escape, "escape")
    assert worktree.git("branch", "--show-current") == "task/escape"
    worktree.finish()
    assert (lib.subjects("main..stable"), list_blockers(app)) == (
        ["feat: add escape"],
        {here["use"]["id"]: ["unapproved"]},
    )
    assert lib.json("worktree", "add", "tidy", "--plan", "tidy").result["onto"] == "stable"
    assert len(app.json("plan", "import", tmp_path / "base").result["unchanged"]) == 4


def test_the_scope_of_a_plan_without_the_new_keys_is_what_approvals_were_always_stored_on():
    document = parser.parse(b"---\nid: a-1\ndepends_on: [b-2]\n---\n# A\n")[0]

    assert text_edits.scope(document) == b'---\nid: a-1\ndepends_on: ["b-2"]\n---\n\n# A\n'


def test_a_plan_whose_base_is_another_plans_branch_is_stacked_on_its_worktree(plain):
    below = start(plain, approved(plain, "Api", branch="task/api"), "api")

    added = plain.gitext("worktree", "add", "ui", "--plan", approved(plain, "Ui", base="task/api"))

    assert f"starts from task/api at {below.tip()[:10]}" in added.stderr


@long
def test_an_import_skips_a_missing_repository_and_refuses_an_unknown_one(app, lib, tmp_path):
    base = Checkout(write_workbase(tmp_path)).write({"tasks/odd/TASK.md": "---\nrepo: other\n---\n"})
    assert "other is not in [repos]" in app.gitext("plan", "import", base.path, check=False).stderr
    assert list_plans(app) == list_plans(lib) == {}

    base.write({"tasks/odd/TASK.md": None})
    shutil.move(lib.path, tmp_path / "away")
    assert len(app.json("plan", "import", base.path).result["skipped"]) == 2
    shutil.move(tmp_path / "away", lib.path)
    second = app.json("plan", "import", base.path).result
    assert (len(second["imported"]), len(second["unchanged"])) == (2, 2)


@long
def test_verify_does_not_take_the_word_of_a_landing_under_an_override(app, lib, tmp_path):
    use = add_plan(app, "use", "--after", f"lib:{add_plan(lib, 'escape')}")
    before = app.tip()
    start(app, use, "use").gitext("override", "--reason", "urgent", "--", "git-repo", "worktree", "finish")
    shutil.rmtree(lib.path)

    assert app.json("verify", f"{before}..HEAD", check=False).error["code"] == "SIBLING_MISSING"
