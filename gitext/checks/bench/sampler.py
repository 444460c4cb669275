"""Runs one candidate once, under the meter and a time limit."""

from __future__ import annotations

import json
import os
import shlex
import sys
from collections.abc import Mapping, Sequence

from gitext import files
from gitext.checks import logs, processes, scripts
from gitext.checks.bench import meter, metrics
from gitext.checks.bench.checkouts import BenchCheckout
from gitext.checks.bench.metrics import Sample
from gitext.checks.bench.rounds import Entrant
from gitext.checks.processes import Job, Outcome
from gitext.checks.results import describe_failure
from gitext.errors import GitextError, NoAnswer, Refusal
from gitext.project.config.model import BenchConfig
from gitext.project.project import Project


class Sampler:
    """Runs a benchmark's candidates. A run that fails raises BENCH_FAILED."""

    def __init__(
        self, project: Project, name: str, bench: BenchConfig, checkouts: Mapping[str, BenchCheckout], scratch: str
    ) -> None:
        """`checkouts` has one for each side, and `scratch` is an empty folder that outlives the sampler."""
        self._project = project
        self._bench = bench
        self._checkouts = checkouts
        # All runs share a name, so that they make one line of progress.
        self._job_name = f"bench.{name}"
        self._printed = [metric for metric in bench.metrics if metric not in metrics.BUILT_IN_UNITS]
        self._reading = os.path.join(scratch, "reading")
        gate = os.path.join(scratch, "gate")
        os.mkfifo(gate)
        start_meter = [sys.executable, "-I", "-S", meter.__file__, gate, self._reading]
        self._metered = f'(read -r _ <{shlex.quote(gate)}; exec /bin/sh "$@") & exec {shlex.join(start_meter)}'

    def set_up(self, entrant: Entrant) -> None:
        if command := self._bench.candidates[entrant.candidate].setup:
            _delete_output(self._run(entrant, f"The setup of {self._describe(entrant)}", command))

    def measure(self, entrant: Entrant) -> Sample:
        command = self._bench.candidates[entrant.candidate].run
        subject = f"The candidate {self._describe(entrant)}"
        outcome = self._run(entrant, subject, self._metered, scripts.shell_arguments(command))
        sample: Sample = json.loads(files.read_line(self._reading))
        if self._printed:
            try:
                sample |= metrics.read_printed(logs.tail(outcome.report or ""), self._printed)
            except metrics.Unreadable as fault:
                raise _explain_failure(entrant, f"{subject} {fault}.", outcome) from None
        # Hundreds of runs would push the logs of checks out of their folder.
        _delete_output(outcome)
        return sample

    def _run(self, entrant: Entrant, subject: str, command: str, arguments: Sequence[str] = ()) -> Outcome:
        checkout = self._checkouts[entrant.side]
        job = Job(
            name=self._job_name,
            command=command,
            arguments=tuple(arguments),
            root=checkout.root,
            environment=checkout.environment,
            timeout=self._bench.timeout,
            prints_report=bool(self._printed),
            # A trace would slow each git that is measured, and the search for daemons reads every process.
            is_traced=False,
        )
        outcome = processes.run(self._project, [job])[job.name]
        if outcome.fault:
            raise _explain_failure(entrant, subject + outcome.fault.removeprefix(job.name), outcome)
        return outcome

    def _describe(self, entrant: Entrant) -> str:
        return entrant.candidate + self._checkouts[entrant.side].label


def _explain_failure(entrant: Entrant, message: str, outcome: Outcome) -> GitextError:
    """A failure here is a refusal. One at the other commit says nothing about this one, and so is no answer."""
    tail = "\n".join(filter(None, (logs.tail(outcome.report or ""), logs.tail(outcome.log))))
    is_here = entrant.side == "here"
    remedy = "Repair the candidate" if is_here else "Name a commit at which the candidate works"
    return (Refusal if is_here else NoAnswer)(
        "BENCH_FAILED",
        message,
        details=describe_failure("Nothing was recorded.", tail, outcome.log),
        fields={"candidate": entrant.candidate, "side": entrant.side, "log": outcome.log, "tail": tail},
        remediation=f"{remedy}{', or raise its `timeout`' if outcome.timed_out else ''}.",
    )


def _delete_output(outcome: Outcome) -> None:
    for path in filter(None, (outcome.log, outcome.report)):
        files.remove(path)
