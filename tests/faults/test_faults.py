"""Every mutating command loses nothing to a fault, and its rerun ends where an undisturbed run does.

GITEXT_TEST_LONG=1 tries every point, and GITEXT_TEST_FAULTS=kill,lock only those kinds. `-s` shows the counts.
"""

import inspect
import os
import random
import sys
from collections import Counter

import pytest

from tests.faults.scenarios import SCENARIOS
from tests.faults.trials import KINDS, Forker, Trials
from tests.scratch import Checkout

SAMPLE = 3

# Faults that once went wrong, which every run meets: the scenario, the kind, and words from the point's name.
ALWAYS = [
    ("add", "kill-git", "git update-ref"),
    ("add", "kill-git", "git worktree add"),
    ("add_carrying", "full", "git checkout-index"),
    ("add_carrying", "lock", "git update-index"),
    ("add_for_a_plan", "kill", "git fast-import"),
    ("finish", "kill", "journal/landing.json (lander)"),
    ("finish", "kill", ".outcome (lander)"),
    ("finish", "kill-git", "gitext: add records (lander)"),
    ("queue_run", "full", "gitext/outcome-history"),
    ("queue_cancel", "kill", "gitext/outcomes/"),
    ("remove", "lock", "git write-tree"),
    ("remove", "kill-git", "git update-ref"),
    ("restore", "full", "git checkout-index"),
    ("restore", "kill", "/work/.git"),
    ("restore_with_setup", "kill", "git update-ref"),
    ("check_baseline", "kill", "lint-baseline.json"),
    ("install", "kill", "/tools.json"),
    ("install_remove", "kill", ".gitattributes"),
    ("agents_sync", "kill", ".claude/settings.json"),
    ("release", "lock", ":refs/heads/ma"),
    ("release", "lock", "gitext: add records (lander)"),
    ("override", "kill-git", "refs/heads/main fix"),
    ("docs", "kill", "docs/README.md"),
    ("lessons_export", "kill", "lessons/cents.md"),
    ("inbox_drain", "kill", "os.remove"),
    ("restore_from_a_branch", "kill", "git read-tree"),
    ("undo", "kill", "journal/landing.json"),
    ("push", "lock", "git push origin"),
    ("push", "kill-git", "gitext: share records"),
    ("next_claim", "kill-git", "gitext: claim"),
    ("finish_as_a_pull_request", "lock", "git config"),
    ("init", "kill", ".repo/config.toml"),
    ("verdict", "kill-git", "git update-ref"),
    ("verdict", "kill", "exit"),
    ("verdict_on_a_held_branch", "kill", "wt~work.hold (upkeep)"),
    ("verdict_on_a_held_branch", "kill-git", "gitext: add records (lander)"),
    ("plan_approve", "kill", "exit"),
    ("handoff", "kill", "exit"),
]


@pytest.fixture(scope="module")
def forker():
    forker = Forker()
    yield forker
    forker.process.communicate()


@pytest.fixture
def trials_of(forker, tmp_path, monkeypatch, request):
    def run_forked(checkout, *words):
        outcome = forker.run(checkout.path, words)
        assert outcome.status == 0, outcome
        return outcome

    def prepare(name):
        arrange, config, already_done, _spared = SCENARIOS[name]
        repo = Checkout.create(tmp_path / "root/project", "--template=")
        repo.commit({"README.md": "A project.\n", "src/shared.txt": "old"}, "chore: start")
        if config is not None:
            repo.adopt(config)
        fixtures = map(request.getfixturevalue, list(inspect.signature(arrange).parameters)[1:])
        words = arrange(repo, *fixtures)
        return Trials(forker, repo.path.parent, words, already_done, getattr(repo, "on_restart", lambda: None))

    monkeypatch.setattr(Checkout, "gitext", run_forked)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "root/cache"))
    # A killed check leaves its temporary folder.
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    # With fixed dates, a commit that is made again has the same id.
    for variable in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(variable, "2026-01-01T00:00:00Z")
    return prepare


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_rerun_converges_after_a_fault(trials_of, name):
    trials, spared = trials_of(name), SCENARIOS[name][-1]
    kinds = os.environ.get("GITEXT_TEST_FAULTS", ",".join(KINDS)).split(",")
    faults = [fault for fault in trials.faults if fault.kind in kinds and fault.kind not in spared]
    if not os.environ.get("GITEXT_TEST_LONG"):
        faults = random.Random(name).sample(faults, min(SAMPLE, len(faults)))
        for _, kind, words in (entry for entry in ALWAYS if entry[0] == name):
            faults.append([fault for fault in trials.faults if fault.kind == kind and words in fault.name][-1])

    failures = []
    for fault in faults:
        try:
            trials.meet(fault)
        except AssertionError as failure:
            failures.append(f"{fault}: {failure}")
            # Under xdist, only a worker's standard error reaches the terminal.
            print(f"\n{name}: {failures[-1]}", file=sys.stderr)

    possible = Counter(fault.kind for fault in trials.faults)
    print(f"\n{name}: ran {dict(trials.counts)} of {dict(possible)}; {len(failures)} failed", file=sys.stderr)
    assert not failures
