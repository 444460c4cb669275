"""Whatever two clones do, in whatever order, nothing is lost.

GITEXT_TEST_LONG=1 runs for minutes, GITEXT_TEST_SEED=N picks other stories, and `pytest -s` shows the counts.
"""

import os
from collections import Counter
from random import Random

from hypothesis import Phase, note, seed, settings, strategies
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from tests.nothing_is_lost.team import Team

STORIES, STEPS = (6, 80) if os.environ.get("GITEXT_TEST_LONG") else (2, 55)
SEED = int(os.environ.get("GITEXT_TEST_SEED", "0"))


def test_nothing_is_lost(tmp_path_factory):
    counts = Counter()

    @seed(SEED)
    class Story(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.team = Team(tmp_path_factory.mktemp("story"))
            self.random = Random(SEED)

        # One rule, because Hypothesis cannot weight several, and switches some of them off for a whole story.
        @rule(choice=strategies.integers(0, 2**32))
        def take_step(self, choice):
            # Hypothesis favours runs of zeros, so each choice changes all the later steps too.
            self.random.seed(self.random.getrandbits(64) + choice)
            action, outcome = self.team.take_step(self.random)
            note(f"{self.team.clone.main.path}: {action}: {outcome}")
            counts.update(["steps", *(f"{action}: {word}" for word in outcome.split())])

        @invariant()
        def promises_hold(self):
            self.team.check_promises()

    # Shrinking would replay a story hundreds of times.
    limits = settings(max_examples=STORIES, stateful_step_count=STEPS, phases=[Phase.generate])
    try:
        run_state_machine_as_test(Story, settings=limits)
    finally:
        print(*(f"{count:5} {name}" for name, count in sorted(counts.items())), sep="\n")
    assert counts["finish: ok"] + counts["finish_together: ok"], "the stories landed nothing"
