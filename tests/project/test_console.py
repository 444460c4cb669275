"""A long command does not stay silent."""

import sys

import pytest

from tests.scratch import wait_until

# This is the real program, with a heartbeat that is quick enough for a test.
QUICK_HEARTBEAT = """
from gitext.cli.main import main
from gitext.project import console
console._HEARTBEAT_SECONDS = 0.1
main()
"""


def start_quickened(repo, tmp_path, *arguments):
    """Starts gitext, and returns it with the file that gets its standard error."""
    heard = tmp_path / "heard"
    heard.touch()
    return repo.start("sh", "-c", f'"$@" 2>{heard}', "sh", sys.executable, "-c", QUICK_HEARTBEAT, *arguments), heard


def test_a_silent_check_is_announced_again_and_again_beside_the_json(plain, tmp_path):
    release = tmp_path / "release"
    repo = plain.adopt(f'[checks.slow]\nrun = "until [ -e {release} ]; do sleep 0.05; done"\n')

    running, heard = start_quickened(repo, tmp_path, "check", "--json")
    try:
        wait_until(lambda: heard.read_text().count("Running slow (") >= 3)
    finally:
        release.touch()

    assert running.wait().result
    assert " s so far)\n" in heard.read_text()


def test_a_warning_does_not_end_the_heartbeat_but_the_end_of_progress_does(plain):
    script = """
import time
from gitext.project import console
console._HEARTBEAT_SECONDS = 0.05
speaker = console.Console()
speaker.progress("Waiting")
speaker.warn("Mind this.")
time.sleep(1)
speaker.end_progress()
time.sleep(0.3)
speaker.say("Done.")
time.sleep(0.3)
"""
    lines = plain.run(sys.executable, "-c", script).stderr.splitlines()

    assert lines[-2].startswith("Waiting (")
    assert lines[-1] == "Done."


@pytest.mark.parametrize("command", ["ci wait", "push"])
def test_a_wait_for_ci_repeats_where_it_stands(plain, forge, tmp_path, command):
    mock = forge(plain, plain.publish(tmp_path / "remote.git"), "github")
    mock.set_ci(None, "pending")

    running, heard = start_quickened(plain, tmp_path, *command.split(), "--json")
    try:
        wait_until(lambda: heard.read_text().count("waiting for test. (") >= 3)
    finally:
        mock.set_ci(None, "success")

    assert running.wait().result
