import sys
from pathlib import Path

from tests.scratch import Checkout

DEMO = Path(__file__).parents[2] / "contrib" / "demo.py"


def test_the_demo_tells_its_story_and_leaves_nothing_behind(tmp_path, home):
    story = Checkout(tmp_path).run(sys.executable, DEMO, env={"TMPDIR": str(tmp_path)}).stdout

    assert "error: The commit message was refused" in story
    assert "AssertionError: 12 != 36" in story
    assert '"kind":"landing"' in story
    assert list(tmp_path.iterdir()) == []
    assert [path.name for path in home.iterdir()] == [".gitconfig"]
