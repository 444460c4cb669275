"""Many workers land many branches while `git gc` runs in a loop; then the outcome is verified with git alone."""

from __future__ import annotations

import argparse
import json
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from contrib.sandbox import Folder, Outcome, Unexpected, expect, sandbox

CHECK = "test ! -d broken"
CONTESTED = "contested.txt"
ALLOWED = {"good": {"landed"}, "failing": {"CHECK_FAILED"}, "conflicting": {"landed", "CONFLICT"}}
ATTEMPTS = 5


@dataclass(frozen=True)
class Branch:
    number: int

    @property
    def name(self) -> str:
        return f"change-{self.number}"

    @property
    def kind(self) -> str:
        return {7: "failing", 3: "conflicting", 31: "conflicting"}.get(self.number % 50, "good")

    @property
    def file(self) -> str:
        if self.kind == "conflicting":
            return CONTESTED
        return f"{'broken' if self.kind == 'failing' else 'good'}/{self.number}.txt"

    @property
    def subject(self) -> str:
        return f"feat: make {self.name}"


class Soak:
    def __init__(self, root: Folder) -> None:
        self.root = root
        self.runs = root.path / "check-runs"
        config = f'[checks.test]\nrun = "echo >> {self.runs}; {CHECK}"\n'
        self.repo = root.repository("project")
        self.repo.commit({".repo/config.toml": config, CONTESTED: "start\n"}, "chore: start")
        self.repo.run("git-repo", "init")
        self.start = self.repo.git("rev-parse", "HEAD")
        self.outcomes: dict[Branch, str] = {}
        self.retries: list[str] = []
        self.collections: list[Outcome] = []

    def run(self, workers: int, branches: int) -> None:
        done = threading.Event()
        with ThreadPoolExecutor(workers + 1) as pool:
            collector = pool.submit(self.collect_garbage, done)
            try:
                list(pool.map(self.work, map(Branch, range(branches))))
            finally:
                done.set()
            collector.result()

    def collect_garbage(self, done: threading.Event) -> None:
        # Not --prune=now, which git documents as unsafe beside any process that writes.
        while not done.is_set():
            self.collections.append(self.repo.run("git", "gc", "--quiet", status=None))

    def work(self, branch: Branch) -> None:
        try:
            self.outcomes[branch] = self.land(branch)
        except Unexpected as failure:
            self.outcomes[branch] = str(failure)
        if self.outcomes[branch] not in ALLOWED[branch.kind]:
            print(f"{branch.name}: {self.outcomes[branch]}", file=sys.stderr)
        if len(self.outcomes) % 100 == 0:
            print(f"{len(self.outcomes)} branches done", file=sys.stderr)

    def land(self, branch: Branch) -> str:
        # All conflicting branches rewrite one line of the first commit, so exactly one of them can land.
        base = ("--base", self.start) if branch.kind == "conflicting" else ()
        worktree = self.repo / self.repo.run("git-repo", "worktree", "add", branch.name, *base).stdout.rstrip("\n")
        worktree.stage({branch.file: branch.name})
        self.commit(worktree, branch)
        finished = self.repo.run("git-repo", "--json", "worktree", "finish", branch.name, status=None)
        if finished.status == 0:
            return "landed"
        return str(json.loads(finished.stdout)["error"]["code"]) if finished.status == 1 else repr(finished)

    def commit(self, worktree: Folder, branch: Branch) -> None:
        """Plain git gives up when gc holds a ref's lock or takes an empty folder away. A user would try again."""
        for _ in range(ATTEMPTS):
            committed = worktree.run("git", "commit", "--quiet", "--message", branch.subject, status=None)
            if committed.status == 0:
                return
            self.retries.append(committed.stderr)
        raise Unexpected(committed.stderr)

    def verify(self) -> None:
        wrong = [branch.name for branch, outcome in self.outcomes.items() if outcome not in ALLOWED[branch.kind]]
        expect(not wrong, f"another outcome for {', '.join(wrong)}")
        landed = [branch for branch, outcome in self.outcomes.items() if outcome == "landed"]
        self.verify_landed(landed)
        self.verify_refused([branch for branch in self.outcomes if branch not in landed])
        expect(not self.repo.git("status", "--porcelain"), "a clean main checkout")
        self.repo.git("fsck", "--strict", "--no-dangling")
        self.repo.run("git-repo", "doctor")

    def verify_landed(self, landed: list[Branch]) -> None:
        self.root.git("clone", "--quiet", "--no-local", self.repo.path, "fresh")
        fresh = self.root / "fresh"
        subjects = fresh.git("log", "--format=%s", f"{self.start}..").splitlines()
        expect(sorted(subjects) == sorted(branch.subject for branch in landed), "each landed commit once, and no other")
        expect(all((fresh.path / it.file).read_text() == it.name for it in landed), "each landed file in a clone")
        expect(not fresh.git("log", "--format=%h", "--", "broken"), "no commit that fails the check")
        notes = self.repo.git("log", "--notes=repo/landings", "--format=%N", f"{self.start}..")
        recorded = [json.loads(line)["branch"] for line in notes.splitlines() if line]
        expect(sorted(recorded) == sorted(f"wt/{branch.name}" for branch in landed), "one record for each landing")

    def verify_refused(self, refused: list[Branch]) -> None:
        left = self.repo.git("for-each-ref", "--format=%(refname:short) %(subject)", "refs/heads/wt").splitlines()
        expect(sorted(left) == sorted(f"wt/{it.name} {it.subject}" for it in refused), "only the refused branches")
        folders = self.repo.path / ".worktrees"
        names = {folder.name for folder in folders.glob("change-*")}
        expect(names == {branch.name for branch in refused}, "only the refused worktrees")
        expect(all((folders / it.name / it.file).read_text() == it.name for it in refused), "their files intact")

    def report(self) -> None:
        for outcome, count in Counter(self.outcomes.values()).most_common():
            print(f"{count:6} {outcome}")
        moves = self.repo.git("reflog", "--format=%gs", "main").count("gitext: land")
        print(f"{moves:6} moves of the default branch")
        print(f"{len(self.runs.read_text()):6} check runs")
        failed = [collection.stderr for collection in self.collections if collection.status]
        print(f"{len(self.collections):6} runs of git gc, of which {len(failed)} gave up")
        print(f"{len(self.retries):6} retries of git commit")
        for complaint in [*failed[:3], *self.retries[:3]]:
            print(f"       {complaint.strip()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=64)
    parser.add_argument("--branches", type=int, default=1000)
    parser.add_argument("--programs", type=Path, default=Path(sys.executable).parent, help="the folder of git-repo")
    options = parser.parse_args()
    with sandbox(options.programs) as root:
        soak = Soak(root)
        started = time.monotonic()
        soak.run(options.workers, options.branches)
        print(f"{time.monotonic() - started:6.0f} seconds")
        soak.report()
        soak.verify()
    print("Nothing was lost.")


if __name__ == "__main__":
    try:
        main()
    except Unexpected as failure:
        sys.exit(str(failure))
