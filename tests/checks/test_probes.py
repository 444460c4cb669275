"""What the lander needs of checks: runs that it can stop, probes, and how long a check takes."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from gitext.checks.durations import usual_seconds
from gitext.checks.gate import run_gate
from gitext.checks.probes import run_probe
from gitext.checks.processes import RunControl, RunStopped
from gitext.project.config.model import CheckConfig, Config, WorktreeConfig
from tests.scratch import wait_until


def configure(slots=2, **commands):
    checks = {name: CheckConfig(run=run, timeout=60) for name, run in commands.items()}
    return Config(checks=checks, max_parallel_checks=slots)


@pytest.fixture
def land(plain, project):
    """Runs a config's checks on HEAD, as the lander does."""
    return lambda config, control: run_gate(project, plain.tip(), config, "finish", landing=True, control=control)


@pytest.fixture
def probe(plain, project):
    return lambda config, **options: run_probe(project, plain.tip(), config, "test", control=RunControl(), **options)


@pytest.fixture
def program(tmp_path, monkeypatch):
    """A program on PATH, called linter, that passes."""
    program = tmp_path / "programs" / "linter"
    program.parent.mkdir()
    program.write_text("#!/bin/sh\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    return program


def test_stopping_one_run_ends_its_processes_records_nothing_and_spares_another(plain, land, child, tmp_path):
    stopped, spared = RunControl(), RunControl()
    waits = f"touch {tmp_path}/started; until test -e {tmp_path}/go; do sleep 0.05; done"
    with ThreadPoolExecutor() as pool:
        first = pool.submit(land, configure(3, quick="true", slow=f"{child.command}; wait"), stopped)
        second = pool.submit(land, configure(3, other=waits), spared)
        wait_until(lambda: child.started() and stopped.unfinished == {"slow"} and (tmp_path / "started").exists())

        stopped.stop()

        assert isinstance(first.exception(), RunStopped)
        assert plain.notes("checks", "HEAD^{tree}") == []
        (tmp_path / "go").touch()
    assert second.result().passed and spared.unfinished == set()
    wait_until(child.ended)


@pytest.mark.parametrize("slots", [1, 2], ids=["slot", "turn"])
def test_a_run_can_be_stopped_while_it_waits(land, child, slots):
    config = configure(slots, test=f"{child.command}; wait")
    running, waiting = RunControl(), RunControl()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(land, config, running)
        wait_until(child.started)
        second = pool.submit(land, config, waiting)
        wait_until(lambda: waiting.unfinished)

        waiting.stop()

        assert isinstance(second.exception(), RunStopped) and not first.done()
        running.stop()


def test_a_setup_that_is_stopped_runs_again(land, config, child):
    stalls_once = config("test -e made", setup=f"test -s {child.path} || {{ {child.command}; wait; }}; touch made")
    control = RunControl()
    with ThreadPoolExecutor() as pool:
        future = pool.submit(land, stalls_once, control)
        wait_until(child.started)
        control.stop()

    assert isinstance(future.exception(), RunStopped)
    assert land(stalls_once, RunControl()).passed


def test_the_first_failure_of_a_landing_ends_the_other_checks(plain, land, child):
    config = configure(slow=f"{child.command}; wait", bad=f"until test -s {child.path}; do sleep 0.05; done; false")

    found = land(config, RunControl())

    assert {result.name: result.state for result in found.results} == {"slow": "unknown", "bad": "failed"}
    assert found.error("", "").message == "The check bad failed."
    assert len(plain.notes("checks", "HEAD^{tree}")) == 1
    wait_until(child.ended)


def test_the_quick_check_goes_first_once_their_times_are_known(plain, project, land, tmp_path):
    order = tmp_path / "order"
    config = configure(1, slow=f"echo slow >> {order}; sleep 1", quick=f"echo quick >> {order}")
    assert usual_seconds(project, "slow") is None

    land(config, RunControl())
    plain.commit({"a.txt": "one"})
    land(config, RunControl())

    assert order.read_text().split() == ["slow", "quick", "quick", "slow"]
    assert usual_seconds(project, "slow") >= 1


def test_a_probe_reuses_no_pass_and_its_failure_takes_the_pass_back(gate, config, probe, tally, tmp_path):
    unsteady = config(f"{tally.command}; test ! -e {tmp_path}/broken")

    assert [probe(unsteady).verdict for _ in range(2)] == ["passed", "passed"]
    assert gate(unsteady).reused and tally.count == 2
    (tmp_path / "broken").touch()
    assert probe(unsteady).verdict == "failed"
    assert not gate(unsteady).passed


def test_only_the_checks_own_timeout_is_recorded(plain, config, probe):
    assert probe(config("sleep 100"), limit=0.1).verdict == "overran"
    assert plain.notes("checks", "HEAD^{tree}") == []

    assert probe(config("sleep 100", timeout=0.1), limit=50).verdict == "timed out"
    assert len(plain.notes("checks", "HEAD^{tree}")) == 1


def test_a_process_that_lives_on_notices_an_upgraded_program(gate, config, program):
    assert gate(config("linter")).passed

    program.write_text("#!/bin/sh\nexit 1\n")

    assert not gate(config("linter")).passed


def test_a_program_that_is_upgraded_during_a_run_gets_no_credit_for_its_pass(gate, config, program):
    upgrading = config(f"linter && echo 'exit 1' >> {program}")

    assert [gate(upgrading).passed for _ in range(2)] == [True, False]


def test_quick_runs_that_may_overlap_leave_no_folder_behind(probe, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    # These take a moment to die, and meanwhile look like daemons that still need the folder.
    lingering = "for number in 1 2 3 4 5 6 7 8; do sleep 100 & done"
    config = Config(checks={"test": CheckConfig(run=lingering, concurrent=True)})

    assert {probe(config).verdict for _ in range(8)} == {"passed"}
    assert list(temporary.iterdir()) == []


def test_only_a_repeated_retest_of_one_tree_keeps_the_egg_info_of_setup(plain, probe, land, tally):
    setup = f"{tally.command}; mkdir app.egg-info && cp version app.egg-info/PKG-INFO"
    compare = "cmp version app.egg-info/PKG-INFO"
    report = """echo '<testsuite><testcase name="current"/></testsuite>' >"$GITEXT_REPORT" """
    check = CheckConfig(run=compare, retest=f"{compare} && {report}")
    config = Config(checks={"test": check}, worktree=WorktreeConfig(setup=setup))
    plain.commit({"version": "1"})

    assert [probe(config, tests=["current"]).verdict for _ in range(3)] == ["passed"] * 3
    assert tally.count == 1

    plain.commit({"version": "2"})
    assert probe(config, tests=["current"]).verdict == "passed"
    assert land(config, RunControl()).passed
    assert tally.count == 3
