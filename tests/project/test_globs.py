import subprocess
import sys

import pytest

from gitext.errors import Refusal
from gitext.project.globs import Globs


@pytest.mark.parametrize(
    ("patterns", "matched", "missed"),
    [
        (["src"], ["src", "src/a/.b"], ["src2", "a/src"]),
        (["./src/"], ["src/a"], ["srcs/a"]),
        (["src/**"], ["src/a", "src/.x/y", "src/line\nbreak"], ["a/src/b"]),
        (["*.py"], ["a.py", ".a.py"], ["a/b.py", "a.PY"]),
        (["**/*.py"], ["a.py", ".a/b/c.py"], ["a.pyc"]),
        (["pkg/*"], ["pkg/a", "pkg/a/b/c"], ["pkg"]),
        (["{a,b}/c"], ["a/c", "b/c/d"], ["c/c"]),
        (["app/[id]"], ["app/[id]/page.tsx", "app/i"], ["app/x"]),
        (["!src/old", "src"], ["src/new"], ["src/old/a"]),
        (["!**/*.md"], ["a.py"], ["docs/a.md"]),
        (["."], ["a/b"], []),
        ([], [], ["a"]),
    ],
)
def test_the_dialect(patterns, matched, missed):
    assert [path for path in matched + missed if Globs(patterns).matches(path)] == matched


def test_runaway_braces_are_refused():
    with pytest.raises(Refusal, match="more than 1000"):
        Globs(["{1..100000000}"])


def test_a_warm_run_does_not_import_wcmatch(tmp_path):
    script = f"""
import sys
from gitext.cache import Cache
from gitext.globs import Globs
print(Globs(["**/*.py"], Cache({str(tmp_path)!r})).matches("a/b.py"), "wcmatch" in sys.modules)
"""
    runs = [subprocess.check_output([sys.executable, "-c", script], text=True) for _ in range(2)]

    assert runs == ["True True\n", "True False\n"]
