"""A long command does not stay silent."""

import sys

from tests.scratch import wait_until

# This is the real program, with a heartbeat that is quick enough for a test.
QUICK_HEARTBEAT = """
from gitext.cli.main import main
from gitext.project import console
console._HEARTBEAT_SECONDS = 0.1
main()
"""


def test_a_silent_check_is_announced_again_and_again_beside_the_json(plain, tmp_path):
    release, heard = tmp_path / "release", tmp_path / "heard"
    repo = plain.adopt(f'[checks.slow]\nrun = "until [ -e {release} ]; do sleep 0.05; done"\n')
    heard.touch()

    running = repo.start("sh", "-c", f'"$@" 2>{heard}', "sh", sys.executable, "-c", QUICK_HEARTBEAT, "check", "--json")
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
