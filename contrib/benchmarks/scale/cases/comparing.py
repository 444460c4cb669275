"""Comparing speed, with a benchmark that has the fewest runs of a command that does nothing."""

from __future__ import annotations

from contrib.benchmarks.scale.cases.case import NOTE, Case

DEFINE = "printf '[bench.nothing]\\nruns = 3\\nwarmup = 0\\ncandidates.a = \"true\"\\n' >> .repo/config.toml"
RESTORE = "$G checkout -q .repo/config.toml"
RUNS = "sh -c true && sh -c true && sh -c true"
# A result belongs to a tree only if no file changed meanwhile, which takes a look before and a look after.
MEASURE = f"$G status --porcelain && {RUNS} && $G status --porcelain && {NOTE}"
CHECK_OUT = "$G -C ../plain checkout -q --detach main && $G -C ../plain clean -qfdx"

CASES = [
    Case("bench", "git-repo bench nothing", MEASURE, before=DEFINE, after=RESTORE),
    Case(
        "bench --against",
        "git-repo bench nothing --against main",
        f"{CHECK_OUT} && {RUNS} && {MEASURE}",
        before=DEFINE,
        after=RESTORE,
    ),
    Case("bench --log", "git-repo bench nothing --log", "$G notes --ref=repo/bench list", before=DEFINE, after=RESTORE),
]
