"""`bench` with real commands. Verdicts go by a printed metric, so that no test depends on the clock."""

import sys

import pytest

from tests.scratch import Checkout

UNTIMED = """
[bench.speed]
runs = 3
warmup = 0
metrics = { wall.weight = 0, cpu.weight = 0, memory.weight = 0, ops = { better = "higher", unit = "1/s" } }
"""
CONFIG = UNTIMED + 'candidates = { parse = "cat rate" }\n'
GATE = '[checks.speed]\nrun = "git-repo bench speed --against main --max-slowdown 10"\nretries = 0\n'


def rate(ops):
    return {"rate": f'bench: {{"ops": {ops}}}\n'}


def medians(record, metric):
    return {(result["candidate"], result["side"]): result["figures"][metric]["median"] for result in record["results"]}


@pytest.fixture
def measured(plain):
    return plain.commit(rate(100)).configure(CONFIG)


def test_a_candidates_git_is_not_slowed_by_a_trace(plain):
    plain.configure("[bench.speed]\nruns = 3\nwarmup = 0\ncandidates.untraced = 'test -z \"$GIT_TRACE2\"'")

    assert plain.json("bench", "speed").result["runs"] == 3


def test_candidates_take_turns_and_each_is_charged_its_own_memory(plain, tmp_path):
    order = tmp_path / "order"
    plain.configure(f"""
        [bench.speed]
        runs = 3
        metrics = {{ wall.weight = 0, cpu.weight = 0 }}
        candidates.small = {{ setup = "printf S >> {order}", run = "printf s >> {order}" }}
        candidates.large = "printf l >> {order}; {sys.executable} -I -S -c 'bytearray(b\\"x\\") * (40 << 20)'"
    """)

    record = plain.json("bench", "speed").result

    turns = order.read_text()
    assert [turns[0], *(set(turns[place : place + 2]) for place in range(1, len(turns), 2))] == ["S", *[{"s", "l"}] * 4]
    memory = medians(record, "memory")
    assert memory["small", "here"] < 6 < 40 < memory["large", "here"]
    assert [result["candidate"] for result in record["results"]] == ["small", "large"]
    assert medians(record, "cpu")["large", "here"] > 0
    assert list((plain.path / ".git/gitext/logs/checks").iterdir()) == []


def test_uncommitted_work_is_measured_and_its_record_fits_the_later_commit_in_any_clone(measured, tmp_path):
    shown = measured.write(rate(200)).gitext("bench", "speed", "--against", "main").stdout
    measured.commit(rate(200)).publish(tmp_path / "remote.git")
    measured.gitext("sync")
    clone = Checkout(tmp_path / "clone")
    measured.git("clone", "-q", tmp_path / "remote.git", clone.path)
    clone.gitext("sync")

    [record] = clone.notes("bench", "HEAD^{tree}")

    assert "parse ops: too few runs to tell (-50.0%)" in shown
    assert medians(record, "ops") == {("parse", "here"): 200, ("parse", "against"): 100}
    assert (record["uncommitted"], record["against"]) == (True, clone.tip("HEAD~"))
    row = clone.gitext("bench", "speed", "--log").stdout.splitlines()[1].split()
    assert (row[2], row[-1]) == (clone.tip("HEAD~")[:9] + "+edits", "200")


def test_as_a_check_it_lets_its_own_branch_land_and_then_stops_a_slower_one(plain):
    plain.adopt("max_parallel_checks = 1\n" + GATE.replace("git-repo", "! test -e rate || git-repo"))
    config = plain.read(".repo/config.toml") + CONFIG
    plain.worktree("first").commit(rate(100) | {".repo/config.toml": config}).finish("--accept-config")

    refusal = plain.worktree("slow").commit(rate(50)).finish(check=False).error

    assert refusal["code"] == "CHECK_FAILED"
    assert "parse ops: worse (+100.0%" in refusal["fields"]["tail"]
    assert plain.read("rate", "main") == rate(100)["rate"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("echo oops; exit 7", "The candidate parse exited with status 7."),
        ("kill -9 $$", "exited with status 137"),
        ("echo Done", "did not end its output with a line such as bench:"),
        ("sed s/100/NaN/ rate", "printed NaN for ops"),
    ],
)
def test_a_failing_candidate_is_named_and_nothing_is_recorded(measured, command, cause):
    measured.configure(f"{UNTIMED}candidates.parse = '{command}'")

    outcome = measured.json("bench", "speed", check=False)

    assert (outcome.status, outcome.error["code"]) == (1, "BENCH_FAILED")
    assert cause in outcome.error["message"]
    assert measured.git("for-each-ref", "refs/notes") == ""


def test_a_hanging_candidate_is_ended_with_its_children(measured, child):
    measured.configure(f'{UNTIMED}timeout = 0.5\ncandidates.parse = "{child.command}; wait"')

    assert "timed out after 0.5 s" in measured.json("bench", "speed", check=False).error["message"]
    assert child.ended()


def test_a_base_that_should_work_and_does_not_gives_no_answer(measured):
    measured.commit({"rate": None}).write(rate(100))

    outcome = measured.json("bench", "speed", "--against", "HEAD", "--max-slowdown", "10%", check=False)

    assert (outcome.status, outcome.error["fields"]["side"]) == (3, "against")


def test_a_limit_does_not_pass_against_a_commit_from_before_the_benchmark(measured):
    outcome = measured.json("bench", "speed", "--against", "HEAD~2", "--max-slowdown", "10", check=False)

    assert (outcome.status, outcome.error["code"]) == (3, "BENCH_FAILED")


def test_an_edit_during_the_run_voids_it(measured):
    measured.configure(f"{UNTIMED}candidates.parse = 'cat rate; echo >> rate'")

    assert measured.json("bench", "speed", check=False).error["code"] == "RESULT_STALE"
    assert measured.git("for-each-ref", "refs/notes") == ""


@pytest.mark.parametrize(("is_inside", "code"), [(False, "EDITABLE_INSTALL"), (True, "BENCH_UNEVEN")])
def test_the_base_never_runs_with_this_worktrees_code_or_another_python(measured, tmp_path, is_inside, code):
    measured.configure(f"{UNTIMED}candidates.parse = 'python3 -m parser'")
    venv = Checkout(measured.path / ".venv" if is_inside else tmp_path / "venv")
    venv.write({"pyvenv.cfg": "", "bin/python3": "", "lib/python3/site-packages/parser.pth": str(measured.path)})
    (venv.path / "bin/python3").chmod(0o755)
    path = f"{venv.path}/bin:{measured.run('printenv', 'PATH').stdout.strip()}"

    assert measured.json("bench", "speed", "--against", "main", env={"PATH": path}, check=False).error["code"] == code


def test_a_candidates_setup_cannot_point_both_sides_at_one_checkout(measured, tmp_path):
    venv = Checkout(tmp_path / "venv").write({"pyvenv.cfg": "", "bin/python": "", "lib/python3/site-packages/a": ""})
    (venv.path / "bin/python").chmod(0o755)
    link = venv.path / "lib/python3/site-packages/parser.pth"
    measured.configure(f"{UNTIMED}candidates.parse = {{ setup = 'pwd > {link}', run = '{venv.path}/bin/python' }}")

    error = measured.json("bench", "speed", "--against", "main", check=False).error

    assert error["code"] == "EDITABLE_INSTALL"
    assert link.read_text() == f"{measured.path}\n"


def test_bad_input_is_refused_before_anything_runs(measured):
    refusals = {
        "sped": "BENCH_NOT_FOUND",
        "sped --log": "BENCH_NOT_FOUND",
        "speed --against nowhere": "REVISION_UNKNOWN",
        "speed --against=--all": "REVISION_UNKNOWN",
        "speed --against=": "USAGE",
        "speed --max-slowdown 10": "USAGE",
        "speed --against main --max-slowdown nan": "USAGE",
        "speed --against main --max-slowdown -5": "USAGE",
        "speed --against main --log": "USAGE",
    }

    codes = {words: measured.json("bench", *words.split(), check=False).error["code"] for words in refusals}

    assert codes == refusals
    assert not (measured.path / ".git/gitext/logs").exists()


@pytest.mark.parametrize(
    "table",
    [
        "candidates = {}",
        "candidates.a = 'true'\nmetrics.wall.better = 'higher'",
        "candidates.a = 'true'\nmetrics = { wall.weight = 0, cpu.weight = 0, memory.weight = 0 }",
    ],
)
def test_a_table_that_makes_no_sense_is_refused(plain, table):
    plain.write({".repo/config.toml": f"[bench.speed]\n{table}"})

    error = plain.json("bench", "speed", check=False).error

    assert (error["code"], error["fields"]["faults"][0][:12]) == ("CONFIG_INVALID", "bench.speed.")
