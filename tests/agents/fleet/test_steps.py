"""What a forked step says reaches `work`."""

from gitext.agents.fleet.steps import Step
from tests.scratch import wait_until


def test_a_warning_arrives_with_the_hint_at_its_end(project):
    text = f"{'The remote said no. ' * 40}To try again: git repo sync"
    heard = []

    step = Step(project, lambda own: own.listener.warn(text), [])

    wait_until(lambda: step.poll(heard.append))
    assert heard == [text]


def test_a_full_pipe_drops_messages_and_garbles_none(project, tmp_path):
    text = "\N{GRINNING FACE}" * 500
    heard = []

    def flood(own):
        for _ in range(100):
            own.listener.warn(text)
        (tmp_path / "flooded").touch()

    step = Step(project, flood, [])
    wait_until((tmp_path / "flooded").exists)

    wait_until(lambda: step.poll(heard.append))
    assert set(heard) == {text}
