import signal
import sys
from pathlib import Path

from contrib.sandbox import sandbox

PROGRAMS = Path(sys.executable).parent


def test_a_sandbox_ends_its_own_processes_and_no_others():
    with sandbox(PROGRAMS) as outer:
        bystander = outer.start("sleep", "60")
        with sandbox(PROGRAMS) as inner:
            straggler = inner.start("sleep", "60")

        assert straggler.wait(status=None).status == -signal.SIGKILL
        assert not bystander.ends_within(0.01)
        bystander.kill()
