"""The small process that times one run of a candidate, and reads what the kernel has counted for it.

A child's peak memory starts at the size of the process that forked it, which for Python is ten megabytes or more. So
the meter forks nothing. A shell forks the candidate, which waits at a named pipe, and the shell then becomes the meter.
"""

from __future__ import annotations

import json
import os
import sys
import time

# Linux counts peak memory in kilobytes, and macOS in bytes.
_UNITS_IN_A_MEGABYTE = 1 << (20 if sys.platform == "darwin" else 10)
_ENDED_BY_SIGNAL = 128


def main(order: str) -> None:
    """Lets the waiting child start, writes down what it used, and exits with its status."""
    paths = json.loads(order)
    gate = os.open(paths["gate"], os.O_WRONLY)
    started = time.perf_counter()
    os.write(gate, b"\n")
    _, ending, usage = os.wait3(0)
    seconds = time.perf_counter() - started
    reading = {
        "wall": seconds * 1000,
        "cpu": (usage.ru_utime + usage.ru_stime) * 1000,
        "memory": usage.ru_maxrss / _UNITS_IN_A_MEGABYTE,
    }
    with open(paths["reading"], "w", encoding="utf-8") as file:
        json.dump(reading, file)
    status = os.waitstatus_to_exitcode(ending)
    sys.exit(status if status >= 0 else _ENDED_BY_SIGNAL - status)
