"""The small process that times one run of a candidate, and reads what the kernel has counted for it.

A child's peak memory starts at the size of the process that forked it, which for Python is ten megabytes or more. So
the meter forks nothing. A shell forks the candidate, which waits at a named pipe, and the shell then becomes the meter.

It starts once for each run, so it is a script that imports neither gitext nor `json`, which would double its start-up.
"""

from __future__ import annotations

import os
import sys
import time

# Linux counts peak memory in kilobytes, and macOS in bytes.
_UNITS_IN_A_MEGABYTE = 1 << (20 if sys.platform == "darwin" else 10)
_ENDED_BY_SIGNAL = 128


def main(gate_path: str, reading_path: str) -> None:
    """Lets the waiting child start, writes down what it used, and exits with its status."""
    gate = os.open(gate_path, os.O_WRONLY)
    started = time.perf_counter()
    os.write(gate, b"\n")
    _, ending, usage = os.wait3(0)
    seconds = time.perf_counter() - started
    wall, cpu = seconds * 1000, (usage.ru_utime + usage.ru_stime) * 1000
    memory = usage.ru_maxrss / _UNITS_IN_A_MEGABYTE
    with open(reading_path, "w", encoding="utf-8") as reading:
        reading.write(f'{{"wall": {wall}, "cpu": {cpu}, "memory": {memory}}}')
    status = os.waitstatus_to_exitcode(ending)
    sys.exit(status if status >= 0 else _ENDED_BY_SIGNAL - status)


if __name__ == "__main__":
    main(*sys.argv[1:])
