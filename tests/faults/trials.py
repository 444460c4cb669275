"""Runs a scenario once undisturbed, and then from the same start with one fault at a time."""

import difflib
import itertools
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tests.faults import states
from tests.scratch import Outcome, wait_until

KINDS = ("kill", "kill-both", "kill-git", "full", "lock")
PRECIOUS = b"only copy"

_LOCKABLE = re.compile(r"/\.git/(worktrees/[^/]+/)?(index|HEAD|config|packed-refs|reftable/tables\.list|refs/.+)$")
# Only gitext writes these, so it takes any lock there for a dead one of its own.
_OWN = re.compile("gitext-landing|refs/gitext/fetched/")


class Forker:
    """The preloaded process."""

    def __init__(self):
        program = [sys.executable, "-P", Path(__file__).with_name("injecting.py")]
        self.process = subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd="/")

    def run(self, folder, words, **fault):
        """Words that end in "<" and a path give that file as the input."""
        words, stdin = (words[:-2], words[-1]) if "<" in words else (words, os.devnull)
        job = {"cwd": folder, "words": [*map(str, words)], "env": dict(os.environ), "stdin": stdin}
        job |= {"fault": None, "point": None}
        print(json.dumps(job | fault, default=str), file=self.process.stdin, flush=True)
        *outcome, survey = json.loads(self.process.stdout.readline())
        self.survey = [json.loads(line) for line in survey.splitlines()]
        return Outcome(*outcome)


@dataclass
class Fault:
    kind: str
    point: int
    name: str
    lock: str | None = None


class Trials:
    def __init__(self, forker, root, words, already_done, on_restart):
        self.forker, self.root, self.project = forker, root, root / "project"
        self.words, self.already_done = ["--json", *words], already_done
        self.counts, self.on_restart = Counter(), on_restart
        self.snapshot = root.with_name("snapshot")
        subprocess.run(["cp", "-a", root, self.snapshot], check=True)
        self.commits = states.commits(self.project)
        self.precious = self.only_copies()
        self.restart()
        outcome = forker.run(self.project, self.words, fault="survey", root=root)
        assert outcome.status == 0, outcome
        self.faults = list(self.distinct_faults(forker.survey))
        self.expected = self.state()

    def distinct_faults(self, survey):
        """A point that changes no file is left out: a fault there leaves what a fault at the next one does."""
        self.counts["points"] = len(survey)
        for point, (before, after) in enumerate(itertools.pairwise(survey)):
            name = before["name"]
            if not after["changed"]:
                continue
            yield Fault("kill", point, name)
            yield Fault("full", point, name)
            if name.endswith("(lander)"):
                yield Fault("kill-both", point, name)
            if name.startswith("git "):
                yield Fault("kill-git", point, name)
            targets = {path.removesuffix(".lock") for path in after["changed"] if self.is_file(path, survey)}
            if any("/.git/refs/" in path for path in targets.intersection(after["deleted"])):
                targets.add(f"{self.project}/.git/packed-refs")
            for path in sorted(filter(_LOCKABLE.search, targets)):
                is_new_worktree = "worktree add" in name or name.startswith("os.rename")
                if f"{path}.lock" not in after["held"] and not is_new_worktree and not _OWN.search(path):
                    yield Fault("lock", point, name, f"{path}.lock")
        yield Fault("kill", len(survey) - 1, "exit")

    @staticmethod
    def is_file(path, survey):
        return not os.path.isdir(path) and not any(it.startswith(f"{path}/") for at in survey for it in at["changed"])

    def restart(self):
        self.on_restart()
        shutil.rmtree(self.root)
        subprocess.run(["cp", "-a", self.snapshot, self.root], check=True)
        # To gitext the copied hooks look changed, and every command would begin by refreshing them.
        for stamp in self.project.glob(".git/gitext/shims/installed"):
            stamp.touch()

    def only_copies(self):
        """In a file, or in a tree that the trash protects from gc."""
        found = {it.decode() for it in states.files_in(self.root, ["objects"]).values() if PRECIOUS in it}
        for tree in (self.project / ".git/refs").glob("gitext-trash-*-staged"):
            found.update(states.git(self.project, "grep", "-h", PRECIOUS, tree.read_text().strip(), ok=(0, 1)))
        return found

    def state(self):
        status = self.forker.run(self.project, ["--json", "status"])
        assert status.status == 0, status
        return states.state(self.root) + [f"status lists {it['name']}" for it in status.result["worktrees"]]

    def meet(self, fault):
        self.counts[fault.kind] += 1
        self.restart()
        outcome = self.forker.run(self.project, self.words, fault=fault.kind, point=fault.point, lock=fault.lock)
        (met,) = self.forker.survey
        assert met["name"].split()[0] == fault.name.split()[0], f"the fault came at another point: {met}"
        wait_until(lambda: not states.processes_in(self.root), seconds=10)
        if fault.kind.startswith("kill"):
            assert outcome.status in (0, -signal.SIGKILL), outcome
        elif outcome.status:
            self.check_error(fault, outcome)
        self.check_nothing_is_lost()
        if fault.lock and os.path.isdir(os.path.dirname(fault.lock)):
            assert os.path.exists(fault.lock), "another process's lock was removed"
            os.unlink(fault.lock)
        if outcome.status or self.difference():
            is_told = outcome.status or "warning" in outcome.stderr or self.has_notice(outcome)
            assert is_told or self.is_told_by_the_next_command(fault), self.difference()
            self.rerun(fault)
            if "later: git repo sync" in outcome.stderr:
                self.forker.run(self.project, ["sync"])
            assert not (difference := self.difference()), difference
        self.check_nothing_is_lost()
        states.git(self.project, "fsck", "--no-dangling")

    @staticmethod
    def has_notice(outcome):
        return bool(outcome.result.get("notices"))

    def is_told_by_the_next_command(self, fault):
        """A real `verdict` has ended before the lander that it starts can fail."""
        is_unwatched = "verdict" in self.words and fault.name.endswith("(lander)")
        return is_unwatched and "warning" in self.forker.run(self.project, ["status"]).stderr

    def difference(self):
        lines = difflib.unified_diff(self.expected, self.state(), n=0, lineterm="")
        return "\n".join(line for line in list(lines)[2:] if not line.startswith("@@"))

    def check_error(self, fault, outcome):
        if "override" in self.words and '"ok":true' in outcome.stdout:
            assert outcome.stderr, "the command under the override failed without a word"
            return
        assert outcome.status in (1, 3, 4), outcome
        assert outcome.error["remediation"], outcome
        if fault.lock:
            assert os.path.basename(fault.lock) in outcome.stdout or "config.lock" in fault.lock, outcome.stdout

    def check_nothing_is_lost(self):
        assert self.commits <= states.commits(self.project), "a commit is lost"
        assert self.precious <= self.only_copies(), "an uncommitted file is lost"

    def rerun(self, fault):
        """A lock that a killed git left may stop it, if the error or a warning says which file to delete."""
        while True:
            outcome = self.forker.run(self.project, self.words)
            if named := re.search(r"delete (/[^\"\n]+\.lock)", outcome.stdout + outcome.stderr):
                assert fault.kind == "kill-git", f"rerun: {outcome}"
                self.counts["locks named"] += 1
                os.unlink(named[1])
                continue
            is_done = '"ok":false' in outcome.stdout and outcome.error["code"] == self.already_done
            assert outcome.status == 0 or is_done, f"rerun: {outcome}"
            return
