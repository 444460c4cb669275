"""The ratchet as people meet it, with the real ruff."""

import json

import pytest

BASELINE = ".repo/lint-baseline.json"
MODULES = ("abc", "ast", "csv", "json", "os", "re", "sys")


def config(form="ruff", name="lint"):
    ruff = f"ruff check --isolated --no-cache --select F --output-format {'json' if form == 'ruff' else form} ."
    run = f"echo '> lint'; echo '[warning] {{' >&2; {ruff}"
    return f'[checks.{name}]\nrun = "{run}"\nformat = "{form}"\npaths = ["**/*.py"]\nfix = "{ruff} --fix"\n'


def source(name, unused=5, without=()):
    """A module with unused imports, far enough apart for git to merge their removals."""
    lines = []
    for module in MODULES[:unused]:
        lines += [f"import {module}"] * (module not in without)
        lines += [f"{name}_{module}_{number} = {number}" for number in range(4)]
    return "\n".join(lines) + "\n"


def allowed(checkout, revision="main"):
    section = json.loads(checkout.read(BASELINE, revision))["checks"]["lint"]
    return {path: entry["counts"]["F401"] for path, entry in section.items()}


def lower(checkout, files, *options):
    checkout.write(files).gitext("check", "--baseline", *options)
    checkout.git("add", "-A")
    checkout.git("commit", "-qm", "chore: count findings")
    return checkout


def edited(checkout, old, new):
    return {BASELINE: checkout.read(BASELINE).replace(old, new)}


@pytest.fixture
def backlog(plain, tool):
    tool("ruff")
    plain.write({".repo/config.toml": config()})
    lower(plain, {"a.py": source("a"), "b.py": source("b", 2)}).gitext("init")
    return plain


@pytest.mark.parametrize("form", ["ruff", "sarif"])
def test_only_new_findings_fail_and_fixed_ones_stay_fixed(plain, tool, form):
    tool("ruff")
    odd = "src/é 100%.py"
    plain.configure(config(form)).write({odd: source("a", 2), "b.py": source("b")})
    assert "check --baseline" in plain.gitext("check", check=False).stderr

    lower(plain, {})
    assert allowed(plain) == {odd: 2, "b.py": 5}
    assert not plain.json("check").result["checks"][0]["reused"]
    assert plain.json("check").result["checks"][0]["reused"]

    plain.write(edited(plain, '"F401": 2', '"F401": 1'))
    tail = plain.json("check", check=False).error["fields"]["tail"]
    assert f"{odd}:6: F401 `ast` imported but unused" in tail
    assert "b.py" not in tail

    lower(plain, {}, "--fix").write({"b.py": source("b", 1), BASELINE: None})
    assert allowed(plain) == {}
    assert plain.json("check", "--baseline", check=False).error["code"] == "BASELINE_RAISED"
    assert not (plain.path / BASELINE).exists()


def test_a_broken_linter_or_baseline_is_never_a_pass(backlog):
    before = backlog.read(BASELINE)
    for run, cause in {
        "ruff check --no-such-option": "exited with status 2",
        "ruff check --output-format json missing.py": "could not read missing.py",
        "echo [] >&2": "did not print ruff's JSON",
        "echo []; exit 1": "reported no finding",
    }.items():
        backlog.write({".repo/config.toml": f'[checks.lint]\nrun = "{run}"\nformat = "ruff"\n'})
        assert cause in backlog.gitext("check", check=False).stderr
    assert backlog.json("check", "--baseline", check=False).error["code"] == "CHECK_FAILED"
    assert backlog.read(BASELINE) == before

    backlog.write({".repo/config.toml": config(), **edited(backlog, '"F401": 5', '"F401": "5"')})
    assert "cannot be used: checks.lint.a.py.counts.F401" in backlog.gitext("check", check=False).stderr


def test_a_renamed_file_keeps_its_allowance_and_a_stranger_gets_none(backlog):
    moving = backlog.worktree("moving").write({"a.py": None, "stranger.py": source("other", 1)})
    assert moving.json("check", check=False).error["code"] == "CHECK_FAILED"
    moving.write({"stranger.py": None}).commit({"pkg/moved.py": source("a") + "more = 1\n"}, "feat: move", "-a")
    moving.finish()

    later = backlog.worktree("later").write({"copy.py": source("a")})
    assert later.json("check", check=False).error["code"] == "CHECK_FAILED"
    lower(later, {"copy.py": None})
    lower(later, {"pkg/moved.py": source("rewritten", 4)}).finish()
    assert allowed(backlog) == {"pkg/moved.py": 4, "b.py": 2}


def test_branches_that_lower_one_count_land_in_finish_and_in_push(backlog, tmp_path):
    remote = backlog.publish(tmp_path / "remote.git")
    mate = remote.clone(tmp_path / "mate")
    first, second, third, sawing = (backlog.worktree(name) for name in ("first", "second", "third", "sawing"))
    lower(first, {"a.py": source("a", without=["abc"])})
    lower(second, {"a.py": source("a", without=["csv", "os"])})
    lower(third, {"a.py": None, "z.py": source("a")})
    sawing.commit(edited(sawing, '"F401": 5', '"F401": 1')).commit(edited(sawing, '"F401": 1', '"F401": 5'))

    first.finish()
    second.finish()
    assert sawing.finish(check=False).error["code"] == "BASELINE_RAISED"
    third.finish()
    assert allowed(backlog) == {"z.py": 3, "b.py": 2}

    lower(mate, {"a.py": source("a", without=["ast"]), "b.py": source("b", 1)}).git("push", "-q")
    backlog.gitext("push")
    assert allowed(remote) == {"z.py": 3, "b.py": 1}


def test_only_a_person_raises_the_baseline_and_every_gate_knows(backlog, tmp_path):
    remote = backlog.publish(tmp_path / "remote.git")
    remote.gitext("init", "--server")
    start = backlog.tip()
    bystander = backlog.worktree("bystander").commit({"notes.txt": "notes"})
    bystander.git("push", "-q", "origin", "HEAD")
    branch = backlog.worktree("raising").write({"b.py": source("b", 3)})
    by_agent = branch.json("check", "--baseline", "--allow-more", check=False, env={"GITEXT_AGENT": "bot"})
    assert by_agent.error["code"] == "AGENT_NOT_ALLOWED"
    lower(branch, {}, "--allow-more")

    assert branch.finish(check=False).error["code"] == "BASELINE_RAISED"
    assert "counts only go down" in branch.run("git", "push", "origin", "HEAD", check=False).stderr
    assert "counts only go down" in branch.run("git", "push", "--no-verify", "origin", "HEAD", check=False).stderr
    assert "BASELINE_RAISED" in branch.json("verify", "main..HEAD", check=False).stdout

    branch.finish("--accept-config")
    assert [record["gate"] for record in backlog.notes("overrides", "main")] == ["config"]
    backlog.gitext("push")
    remote.clone(tmp_path / "ci").gitext("verify", f"{start}..HEAD")
    bystander.git("merge", "-q", "--no-edit", "main")
    bystander.git("push", "-q", "origin", "HEAD")


def test_no_roundabout_way_loosens_the_baseline_but_a_new_check_starts_its_own(backlog):
    higher = edited(backlog, '"F401": 5', '"F401": 6')
    ways = {
        "swap": [edited(backlog, '"F401": 5', '"F401": 4, "F821": 1')],
        "give": [{**edited(backlog, '"a.py"', '"c.py"'), "a.py": None, "c.py": source("c")}],
        "delete": [{BASELINE: None}],
        "damage": [{BASELINE: "{"}],
        "readopt": [{BASELINE: None, ".repo/config.toml": ""}, {**higher, ".repo/config.toml": config()}],
    }
    branch = backlog.worktree("ways")
    for way, steps in ways.items():
        for files in steps:
            branch.commit(files)
        assert branch.finish("--dry-run", check=False).error["code"] == "BASELINE_RAISED", way
        branch.git("reset", "-q", "--hard", "main")

    lower(branch, {".repo/config.toml": config() + config("sarif", "second")}).finish()
    assert list(json.loads(backlog.read(BASELINE, "main"))["checks"]) == ["lint", "second"]


def test_a_branch_with_merges_and_a_rival_first_baseline_never_end_higher(plain, tool):
    tool("ruff")
    plain.commit({"a.py": source("a")}).adopt()
    first, rival = plain.worktree("first"), plain.worktree("rival")
    lower(first, {".repo/config.toml": config(), "a.py": source("a", without=["abc"])}).finish()
    lower(rival, {".repo/config.toml": config(), "new.py": source("new", 1)})
    assert rival.finish(check=False).error["code"] == "CHECK_FAILED"

    merging, other = plain.worktree("merging"), plain.worktree("other")
    lower(merging, {"a.py": source("a", without=["abc", "ast"])})
    plain.worktree("notes").commit({"notes.txt": "notes"}).finish()
    merging.git("merge", "-q", "--no-edit", "main")
    lower(other, {"a.py": source("a", without=["abc", "csv", "os"])}).finish()
    merging.finish()
    assert allowed(plain) == {"a.py": 2}


@pytest.mark.parametrize("landed", [None, "{", '{"checks": {}}'])
def test_the_hint_repairs_a_damaged_baseline_whatever_the_default_branch_holds(plain, landed):
    plain.configure('[checks.lint]\nrun = "echo []"\nformat = "ruff"\n')
    plain.commit({"src/a.py": "", **({BASELINE: landed} if landed else {})}).write({BASELINE: "["})
    hint = plain.json("check", "--baseline", check=False).error["remediation"]

    plain.run("sh", "-c", f"cd src && {hint}")

    assert json.loads(plain.read(BASELINE)) == {"checks": {"lint": {}}}
