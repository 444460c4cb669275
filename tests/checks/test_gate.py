import hashlib
import os
from concurrent.futures import ThreadPoolExecutor

from gitext.checks import slots
from gitext.checks.gate import run_gate
from gitext.checks.pass_lookup import known_passes
from gitext.checks.slots import Slots
from gitext.git import trees
from gitext.git.repository import Repository
from gitext.project.config.model import CheckConfig, Config
from gitext.project.project import Project


def test_a_pass_is_a_note_on_the_tree_and_survives_a_reword(plain, project, gate, config, tally):
    counting = config(tally.command)
    assert known_passes(project, plain.tip(), counting, "push").results[0].state == "unknown"

    assert not gate(counting).reused
    plain.git("commit", "--amend", "-m", "chore: reword")

    assert gate(counting).reused
    assert known_passes(project, plain.tip(), counting, "push").passed
    assert tally.count == 1
    assert [(note["result"], note["clean"]) for note in plain.notes("checks", "HEAD^{tree}")] == [("pass", True)]
    assert not gate(config(tally.command, setup="true")).reused


def test_a_changed_command_voids_a_pass(plain, project, gate, config):
    assert gate(config("true")).passed

    assert known_passes(project, plain.tip(), config("false"), "finish").results[0].state == "unknown"
    assert gate(config("false")).state == "failed"
    assert gate(config("true")).reused


def test_a_definition_is_the_digest_of_canonical_json(gate, config):
    canonical = (
        '[{"copy":[],"keep":["target"],"name":"test","pass_env":[],"paths":[],"run":"echo \\u00e9","timeout":60.0}]'
    )

    assert gate(config("echo é", keep=("target",))).definition == hashlib.sha256(canonical.encode()).hexdigest()


def test_a_failure_shows_its_tail_and_is_never_reused(plain, project, config, tally):
    failing = config(f"{tally.command}; seq 100; printf '\\033[31mred\\033[0m'; exit 7")

    run_gate(project, plain.tip(), failing, "finish")
    error = run_gate(project, plain.tip(), failing, "finish").error("wt/a was not landed", "")

    assert tally.count == 2
    assert (error.code, error.message) == ("CHECK_FAILED", "The check test failed, so wt/a was not landed.")
    assert error.details[0] == "test exited with status 7."
    assert error.fields["tail"].splitlines() == [*map(str, range(72, 101)), "red"]
    assert plain.read(error.fields["log"]).startswith("1\n2\n")


def test_any_line_of_a_script_can_fail_it(gate, config):
    assert gate(config("false\ntrue")).state == "failed"


def test_a_fetched_note_does_not_stand_in_for_a_run(plain, gate, config, tmp_path):
    gate(config("true"))
    mirror = plain.clone(tmp_path / "mirror.git", "--mirror")
    bare = Project(Repository.discover(str(mirror.path)))

    outcome = run_gate(bare, mirror.tip(), config("true"), "finish")

    assert [(result.state, result.reused) for result in outcome.results] == [("passed", False)]
    assert len(mirror.notes("checks", "HEAD^{tree}")) == 2


def test_paths_narrow_the_inputs_but_never_past_what_setup_reads(plain, gate, config):
    narrow = config("true", paths=("src/**",), setup="true")
    plain.commit({"src/a.py": "1"})
    gate(narrow)

    for path, reused in {"README.md": True, "src/.hidden": False, "uv.lock": False}.items():
        plain.commit({path: "changed"})
        assert gate(narrow).reused == reused, path


def test_mistyped_paths_do_not_make_a_pass_last_for_ever(plain, gate, config):
    mistyped = config("test ! -e bad", paths=("scr/**",))
    assert gate(mistyped).passed

    plain.commit({"bad": ""})

    assert gate(mistyped).state == "failed"


def test_input_trees_have_the_ids_that_git_gives_them(plain, project):
    plain.commit(dict.fromkeys(["a/b/c", "a/b.c", "a.b", "a-b/c", "a0", "é/\udcff", "a/b/d/e", "t\tab"], "x"))

    assert trees.tree_id(project.repo, trees.list_tree(project.repo, "HEAD")) == plain.tip("HEAD^{tree}")


def test_checks_and_gates_run_side_by_side(plain, project, tmp_path):
    (tmp_path / "met").mkdir()
    meet = f"touch {tmp_path}/met/$$; until [ $(ls {tmp_path}/met | wc -l) -eq 4 ]; do sleep 0.02; done; test ! -e bad"
    check = CheckConfig(run=meet, timeout=60, concurrent=True)
    config = Config(checks={"one": check, "two": check}, max_parallel_checks=4)
    commits = [plain.tip(), plain.commit({"bad": ""}).tip()]

    with ThreadPoolExecutor() as pool:
        outcomes = list(pool.map(lambda commit: run_gate(project, commit, config, "finish"), commits))

    assert [outcome.named("failed") for outcome in outcomes] == [[], ["one", "two"]]


def test_the_cap_holds_across_gates(plain, project, tmp_path):
    alone = CheckConfig(run=f"mkdir {tmp_path}/busy && sleep 0.1 && rmdir {tmp_path}/busy")
    config = Config(checks={"one": alone, "two": alone}, max_parallel_checks=1)
    commits = [plain.tip(), plain.commit({"a": ""}).tip()]

    with ThreadPoolExecutor() as pool:
        assert all(pool.map(lambda commit: run_gate(project, commit, config, "finish").passed, commits))


def test_landing_gets_the_next_free_slot(project):
    config = Config(max_parallel_checks=1)
    with Slots(project, config) as other, Slots(project, config, landing=True) as landing:
        assert (other.hold(1), landing.hold(1)) == (1, 0)
        other.hold(0)

        assert (other.hold(1), landing.hold(1)) == (0, 1)


def test_looking_up_passes_imports_nothing_slow(plain):
    script = "import sys; known = set(sys.modules); import gitext.checks.gate; print(*set(sys.modules) - known)"

    imported = plain.run("python", "-c", script).stdout.split()

    assert {"pydantic", "psutil"}.isdisjoint(imported)


def test_runs_of_one_check_never_overlap_and_each_has_its_own_temporary_folder(plain, tmp_path):
    alone = (
        f"mkdir {tmp_path}/busy $TMPDIR/mine && echo $TMPDIR >> {tmp_path}/seen && sleep 0.5 && rmdir {tmp_path}/busy"
    )
    plain.configure(f"max_parallel_checks = 4\n[checks.test]\nrun = '{alone}'")
    checkouts = [plain.worktree(name).commit({name: ""}) for name in "abc"]

    started = [checkout.start("git-repo", "check", "--clean") for checkout in checkouts[:2]]
    for running in [*started, checkouts[2].start("git-repo", "check")]:
        running.wait()

    folders = set((tmp_path / "seen").read_text().split())
    assert len(folders) == 3
    assert not any(map(os.path.exists, folders))


def test_a_landing_gets_the_next_turn_and_plain_checks_share_theirs(project):
    first, second, third = (slots.Turn(project, "test", slots.IN_PLACE) for _ in range(3))
    pushing, landing = slots.Turn(project, "test", slots.GATE), slots.Turn(project, "test", slots.LANDING)
    assert [turn.take() for turn in (first, second, pushing, landing, third)] == [True, True, False, False, False]

    first.release()
    second.release()

    assert [turn.take() for turn in (third, pushing, landing)] == [False, False, True]
    landing.release()
    assert [turn.take() for turn in (third, pushing)] == [False, True]
    pushing.release()
