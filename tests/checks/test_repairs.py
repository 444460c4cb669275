"""Commit-stage checks that repair and restage."""

import os
import signal

import pytest

from gitext.project import validation
from gitext.project.packages.manifests import Manifest
from tests.scratch import Checkout, wait_until

LONG = pytest.mark.skipif(not os.environ.get("GITEXT_TEST_LONG"), reason="set GITEXT_TEST_LONG")

# Like many formatters, this replaces the file, which loses its mode.
FIX = 'for file in ./*.txt; do sed s/ugly/neat/ "$file" >new; cmp -s new "$file" || mv new "$file"; done'
GAP = "1\n2\n3\n"


def formatter(fix=FIX, run="! git diff --cached | grep ^+.*ugly", more="restage = true"):
    return f"workflow = 'main'\n[checks.format]\nrun = '{run}'\nfix = '''{fix}'''\nstages = ['commit']\n{more}\n"


def stage(checkout, files):
    checkout.write(files).git("add", "--", *files)
    return checkout


def commit(checkout, *options, check=True):
    return checkout.run("git", "commit", "-m", "feat: write", *options, check=check)


def pausing(home):
    return f"touch {home}/started; until test -e {home}/go; do sleep 0.02; done; {FIX}"


def start_commit(checkout, home, *options):
    committing = checkout.start("git", "commit", "-m", "feat: write", *options)
    wait_until((home / "started").exists)
    return committing


def test_a_commit_is_repaired_and_every_unstaged_edit_stays(plain):
    odd = "-n é\x1b[0m*.txt"
    plain.commit({"legacy.txt": "ugly\n"}).adopt(formatter())
    plain.write({odd: "ugly\n"}).path.joinpath(odd).chmod(0o755)
    stage(plain, {odd: "ugly\n", "apart.txt": f"ugly\n{GAP}", "overlap.txt": "ugly\n", "gone.txt": "ugly\n"})
    plain.write({"apart.txt": f"ugly\n{GAP}ugly too\n", "overlap.txt": "ugly, more\n", "gone.txt": None})
    plain.write({"later.txt": "ugly\n"}).git("add", "--intent-to-add", "later.txt")

    said = commit(plain).stderr

    committed = [plain.read(name, "HEAD") for name in ("apart.txt", "overlap.txt", "gone.txt", "legacy.txt")]
    assert committed == [f"neat\n{GAP}", "neat\n", "neat\n", "ugly\n"]
    on_disk = [plain.read(name) for name in (odd, "apart.txt", "overlap.txt", "later.txt")]
    assert on_disk == ["neat\n", f"neat\n{GAP}ugly too\n", "ugly, more\n", "ugly\n"]
    assert os.access(plain.path / odd, os.X_OK)
    assert plain.git("status", "--short") == " M apart.txt\n D gone.txt\n A later.txt\n M overlap.txt"
    assert "[0m*.txt, apart.txt, gone.txt, overlap.txt\n" in said and "\x1b" not in said
    assert "not on disk in overlap.txt" in said
    assert "+neat" in plain.git(*said.partition("To see the repair: git ")[2].splitlines()[0].split())
    assert [path.read_text() for path in plain.path.glob(".git/gitext/repaired/*/apart.txt")] == [
        f"ugly\n{GAP}ugly too\n"
    ]


def test_a_fix_that_does_not_say_restage_changes_no_commit(plain):
    stage(plain.adopt(formatter(more="")), {"a.txt": "ugly\n"})

    assert "git repo check --fix format" in commit(plain, check=False).stderr.replace("git ext", "git repo")
    assert plain.read("a.txt") == plain.git("show", ":a.txt") + "\n" == "ugly\n"


def test_a_commit_whose_setup_fails_is_told_to_repair_setup(plain):
    stage(plain.adopt(formatter()), {".repo/config.toml": formatter(more="[worktree]\nsetup = 'false'")})

    assert "hint: Repair `setup`" in commit(plain, check=False).stderr

    commit(stage(plain, {".repo/config.toml": formatter(more="[worktree]\nsetup = 'true'")}))
    assert plain.git("status", "--short") == ""


@pytest.mark.parametrize("launcher", ["", "echo | xargs"])
def test_a_fixer_that_exits_with_1_when_it_changes_a_file_is_also_its_own_check(plain, launcher):
    plain.commit({"tidy": f"grep -q ugly a.txt || exit 0; {FIX}; exit 1\n"})
    stage(plain.adopt(formatter(f"{launcher} sh tidy", run=f"{launcher} sh tidy")), {"a.txt": "ugly\n"})

    commit(plain)

    assert (plain.read("a.txt", "HEAD"), plain.git("status", "--short")) == ("neat\n", "")


def test_commit_with_a_path_or_all_leaves_no_undoing_staged(plain):
    plain.commit({"a.txt": "", "b.txt": ""}).adopt(formatter())
    stage(plain, {"b.txt": "ugly b\n"}).write({"a.txt": "ugly a\n"})

    commit(plain, "a.txt")

    assert plain.git("status", "--short") == "M  b.txt"
    assert (plain.read("a.txt", "HEAD"), plain.read("b.txt")) == ("neat a\n", "ugly b\n")

    commit(plain.write({"a.txt": "ugly again\n"}), "--all", "--amend")

    assert (plain.read("a.txt", "HEAD"), plain.read("b.txt", "HEAD")) == ("neat again\n", "neat b\n")
    assert plain.git("diff-index", "HEAD") == ""


@pytest.mark.parametrize(
    ("fix", "more", "cause"),
    [
        ("echo half >a.txt; exit 2", "", "Nothing was repaired: format.fix exited with status 2."),
        ("echo half >a.txt; exit 1", "", "Nothing was repaired: format.fix exited with status 1."),
        ("cat <a.txt >a.txt", "", "would leave a.txt empty"),
        pytest.param(f"{FIX}; sleep 100", "timeout = 2", "format.fix timed out", marks=LONG),
        pytest.param("rm a.txt; echo >README.md", "", "changes to README.md, a.txt were left out", marks=LONG),
        pytest.param(FIX, "[checks.lint]\nrun = '! grep neat a.txt'\nstages = ['commit']", "lint failed", marks=LONG),
    ],
)
def test_a_repair_that_does_not_succeed_changes_nothing(plain, fix, more, cause):
    stage(plain.adopt(formatter(fix, more=f"restage = true\n{more}")), {"a.txt": "ugly\n"})

    refused = commit(plain, check=False)

    assert refused.status and cause in refused.stderr
    assert (plain.git("status", "--short"), plain.read("a.txt")) == ("A  a.txt", "ugly\n")


def test_a_repair_that_undoes_the_change_makes_no_empty_commit(plain):
    tip = plain.commit({"a.txt": "neat\n"}).adopt(formatter()).tip()

    refused = commit(stage(plain, {"a.txt": "ugly\n"}), check=False)

    assert "The repair undid all that was staged" in refused.stderr
    assert (plain.tip(), plain.git("status", "--short")) == (tip, "")


def test_filters_and_line_endings_survive_with_what_only_the_disk_holds(plain):
    plain.git("config", "filter.strip.clean", "sed /^output/d")
    attributes = "crlf.txt text eol=crlf\nsaved.txt text eol=lf\nnotebook.txt filter=strip\n"
    plain.commit({".gitattributes": attributes}).adopt(formatter())
    files = {"crlf.txt": b"ugly\r\n", "saved.txt": b"ugly\r\n", "notebook.txt": f"ugly\n{GAP}output\n".encode()}

    commit(stage(plain, files))

    assert {name: (plain.path / name).read_bytes() for name in files} == {
        name: content.replace(b"ugly", b"neat") for name, content in files.items()
    }
    assert [int(plain.git("cat-file", "-s", f"HEAD:{name}")) for name in files] == [5, 5, 5 + len(GAP)]
    assert plain.git("status", "--short") == ""


@LONG
def test_a_merge_is_repaired_only_where_it_differs_from_both_parents(plain):
    plain.commit({"a.txt": "base\n"}).adopt(formatter(run="! grep ugly a.txt")).git("switch", "-qc", "side")
    plain.commit({"a.txt": "side\n", "theirs.txt": "ugly\n"}).git("switch", "-qc", "topic", "main")
    plain.commit({"a.txt": "topic\n"}).run("git", "merge", "side", check=False)

    commit(stage(plain, {"a.txt": "ugly both\n"}))

    assert (plain.read("a.txt", "HEAD"), plain.read("theirs.txt", "HEAD")) == ("neat both\n", "ugly\n")
    assert (plain.tip("HEAD^2"), plain.git("status", "--short")) == (plain.tip("side"), "")


@LONG
def test_a_rebase_goes_on_after_a_repaired_rename_in_a_worktree(plain):
    work = plain.commit({"old.txt": f"ugly\n{GAP}"}).adopt(formatter(run="! grep -s ugly new.txt")).worktree("a")
    work.commit({"b": ""}).commit({"c": ""})
    work.git("rebase", "-i", "HEAD~2", env={"GIT_SEQUENCE_EDITOR": "sed -i.bak 1s/pick/edit/"})
    work.git("mv", "old.txt", "new.txt")

    commit(work, "--amend")
    work.git("rebase", "--continue")

    assert (work.read("new.txt", "HEAD"), work.git("status", "--short")) == (f"neat\n{GAP}", "")


@LONG
def test_nothing_is_written_through_a_symbolic_link(plain, tmp_path):
    outside = tmp_path / "outside"
    outside.write_text("ugly\n")
    stage(plain.adopt(formatter()), {"a.txt": "ugly\n", "b.txt": "ugly\n"}).write({"b.txt": None})
    (plain.path / "b.txt").symlink_to(outside)
    (plain.path / "link.txt").symlink_to("README.md")
    plain.git("add", "link.txt")

    commit(plain)

    assert (outside.read_text(), plain.read("b.txt", "HEAD")) == ("ugly\n", "neat\n")
    assert plain.git("status", "--short") == " T b.txt"


@LONG
@pytest.mark.parametrize("is_staged", [False, True])
def test_an_edit_made_while_the_fixer_runs_is_kept(plain, home, is_staged):
    stage(plain.adopt(formatter(pausing(home))), {"a.txt": f"ugly\n{GAP}"})
    committing = start_commit(plain, home)

    plain.write({"a.txt": f"ugly\n{GAP}late\n"}).git("add" if is_staged else "status", "a.txt")
    (home / "go").touch()
    outcome = committing.wait(check=False)

    if is_staged:
        assert "What is staged changed" in outcome.stderr
        assert (plain.read("a.txt"), plain.git("status", "--short")) == (f"ugly\n{GAP}late\n", "A  a.txt")
    else:
        assert (plain.read("a.txt"), plain.read("a.txt", "HEAD")) == (f"neat\n{GAP}late\n", f"neat\n{GAP}")


@LONG
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_repair_changes_nothing_and_the_next_commit_makes_it(plain, home, number):
    stage(plain.adopt(formatter(pausing(home))), {"a.txt": f"ugly\n{GAP}"}).write({"a.txt": f"ugly\n{GAP}more\n"})
    committing = start_commit(plain, home)

    os.killpg(committing.process.pid, number)
    committing.wait(check=False)

    assert (plain.git("show", ":a.txt") + "\n", plain.read("a.txt")) == (f"ugly\n{GAP}", f"ugly\n{GAP}more\n")
    (home / "go").touch()
    commit(plain)
    assert (plain.read("a.txt", "HEAD"), plain.read("a.txt")) == (f"neat\n{GAP}", f"neat\n{GAP}more\n")


@LONG
def test_a_repair_that_reached_only_the_disk_is_staged_by_the_next_commit(plain, home):
    stage(plain.adopt(formatter(pausing(home))), {"a.txt": f"ugly\n{GAP}"}).write({"a.txt": f"ugly\n{GAP}more\n"})
    committing = start_commit(plain, home)
    plain.write({".git/index.lock": ""})
    (home / "go").touch()
    assert "index.lock" in committing.wait(check=False).stderr

    said = commit(plain.write({".git/index.lock": None})).stderr

    assert "warning" not in said
    assert (plain.read("a.txt", "HEAD"), plain.read("a.txt")) == (f"neat\n{GAP}", f"neat\n{GAP}more\n")


@pytest.mark.parametrize(
    ("keys", "fault"), [("stages = ['commit']", "needs a fix command"), ("fix = 'true'", 'needs "commit" in stages')]
)
def test_restage_that_could_never_happen_is_a_fault_of_the_config(plain, keys, fault):
    plain.write({".repo/config.toml": f"[checks.format]\nrun = 'true'\nrestage = true\n{keys}"})

    assert plain.json("check", check=False).error["fields"]["faults"] == [f"checks.format: restage {fault}"]


@LONG
def test_the_first_commit_is_repaired_also_in_large_file_storage(tmp_path, tool):
    tool("git-lfs")
    new = Checkout.create(tmp_path / "new").write({".repo/config.toml": formatter(run="! grep ugly a.txt")})
    new.git("lfs", "install", "--local", "--skip-repo")
    new.gitext("init")

    commit(stage(new, {".gitattributes": "a.txt filter=lfs -text\n", "a.txt": "ugly\n"}))

    assert new.read("a.txt", "HEAD").startswith("version https://git-lfs")
    assert (new.git("cat-file", "--filters", "HEAD:a.txt"), new.read("a.txt")) == ("neat", "neat\n")


def test_a_package_is_held_to_the_same_rule():
    with pytest.raises(validation.Invalid, match="restage needs a fix command"):
        validation.validate(Manifest, {"name": "tidy", "checks": {"format": {"run": "true", "restage": True}}})
