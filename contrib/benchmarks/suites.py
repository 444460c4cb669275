"""Projects with a pytest suite, and the harmless and the faulty changes that branches make to them."""

from __future__ import annotations

import ast
import random
import tarfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from contrib.benchmarks import projects
from contrib.sandbox import expect

IGNORED = f"{projects.IGNORED}__pycache__/\n"
MODULES = (
    *("accounts", "baskets", "catalog", "coupons", "invoices", "orders"),
    *("payments", "refunds", "reviews", "shipping", "stock", "taxes"),
)
FUNCTIONS_PER_MODULE = 10
FLAKE_RATE = 0.2

# The outcome of each run follows from the seed and from the number of earlier runs, which the file counts.
# The first run always fails: a stream has so few runs that it could otherwise miss the flake altogether.
FLAKY_TEST = """

def test_reaches_the_warehouse():
    import pathlib
    import random

    runs = pathlib.Path({runs!r})
    if runs.exists():
        earlier = runs.stat().st_size
        is_unlucky = earlier == 0 or random.Random(f"{seed} {{earlier}}").random() < {rate}
        with runs.open("a") as outcomes:
            outcomes.write("F" if is_unlucky else ".")
        assert not is_unlucky
"""


@dataclass(frozen=True)
class Edit:
    """Replaces the first `old` in a file, searching from where `after` is."""

    path: str
    after: str
    old: str
    new: str

    def apply(self, files: Mapping[str, str]) -> dict[str, str]:
        head, anchor, rest = files[self.path].partition(self.after)
        expect(anchor and self.old in anchor + rest, f"{self.old!r} after {self.after!r} in {self.path}")
        return {self.path: head + (anchor + rest).replace(self.old, self.new, 1)}


@dataclass(frozen=True)
class Suite:
    """A project whose tests pass. Each fault breaks one or more of them, and no two edits conflict."""

    files: Mapping[str, str]
    harmless: Sequence[Edit]
    faults: Sequence[Edit]


def build_shop(sleep_seconds: float = 5.5) -> Suite:
    """Builds twelve modules, each with a file of ten tests. The tests sleep, to take as long on every machine."""
    pause = sleep_seconds / len(MODULES) / FUNCTIONS_PER_MODULE
    files = {
        ".gitignore": IGNORED,
        "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\ntestpaths = ["tests"]\n',
        "docs/manual.md": "# Manual\n",
        "shop/__init__.py": "",
    }
    harmless, faults = [], []
    for module in MODULES:
        path, source, tests = f"shop/{module}.py", "", f"import time\n\nfrom shop import {module}\n"
        for number in range(FUNCTIONS_PER_MODULE):
            function = f"add_fee_{number}"
            source += f"def {function}(amount):\n    fee = {number}\n    total = amount + fee\n    return total\n\n\n"
            tests += f"\n\ndef test_{function}():\n    time.sleep({pause:.4f})\n"
            tests += f"    assert {module}.{function}(100) == {100 + number}\n"
            harmless.append(Edit(path, f"def {function}(", "return total", "return int(total)"))
            faults.append(Edit(path, f"def {function}(", f"fee = {number}", f"fee = {number + 1}"))
        files |= {path: source, f"tests/test_{module}.py": tests}
    return Suite(files, harmless, faults)


def add_flaky_test(suite: Suite, runs: Path, seed: int) -> Suite:
    """Adds a test to one of the shop's files. Once `runs` exists, it fails one time in five and writes an F there."""
    path = f"tests/test_{random.Random(seed).choice(MODULES)}.py"
    test = FLAKY_TEST.format(runs=str(runs), seed=seed, rate=FLAKE_RATE)
    return Suite({**suite.files, path: suite.files[path] + test}, suite.harmless, suite.faults)


JINJA_FAULTS = (
    Edit("src/jinja2/filters.py", "def do_capitalize(", ".capitalize()", ".title()"),
    Edit("src/jinja2/filters.py", "def do_filesizeformat(", "1024", "1042"),
    Edit("src/jinja2/runtime.py", "def revindex(", "self.index0", "self.index"),
    Edit("src/jinja2/utils.py", "def next(", "+ 1", "+ 2"),
    Edit("src/jinja2/sandbox.py", "def is_safe_attribute(", '"_"', '"__"'),
    Edit("src/jinja2/loaders.py", "def split_template_path(", "os.path.pardir", '"..."'),
    Edit("src/jinja2/parser.py", "def parse_or(", "nodes.Or", "nodes.And"),
    Edit("src/jinja2/ext.py", "def _trim_whitespace(", ".strip()", ".lstrip()"),
)


def unpack_jinja(sdist: Path) -> Suite:
    """Reads Jinja's source and tests. A harmless change puts a comment above one of its functions or classes."""
    files = {".gitignore": IGNORED}
    with tarfile.open(sdist) as archive:
        for member in archive:
            path = member.name.partition("/")[2]
            if not path.startswith("docs/") and (content := archive.extractfile(member)):
                files[path] = content.read().decode(errors="surrogateescape")
    # Each checkout must test its own source, and not an installed copy.
    table = "[tool.pytest.ini_options]\n"
    files |= Edit("pyproject.toml", table, table, f'{table}pythonpath = ["src"]\n').apply(files)

    sources = (path for path in sorted(files) if path.startswith("src/") and path.endswith(".py"))
    return Suite(files, [edit for path in sources for edit in _list_comments(path, files[path])], JINJA_FAULTS)


def _list_comments(path: str, source: str) -> list[Edit]:
    lines = source.splitlines()
    definitions = (node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef | ast.ClassDef))
    openings = (f"\n{lines[node.lineno - 1]}\n" for node in definitions if not node.decorator_list)
    return [Edit(path, line, line, f"\n# This was looked over.{line}") for line in openings if source.count(line) == 1]
