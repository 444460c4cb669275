"""`map` on 10,000 source files after one changed, against its own first run."""

from __future__ import annotations

import shutil

from contrib.benchmarks.frame import GITEXT, Benchmark, Contender, Round, Target
from contrib.sandbox import Folder, expect

FIRST_RUN = "its first run"
FILES = 10_000
FUNCTIONS = 12

# Each language's extension, opening lines, function and statement. A file has about 150 lines.
TEMPLATES = (
    (
        "py",
        "from part0.file{other} import work{other}_0\n",
        "def work{name}(items, limit=3):\n{body}    return limit\n\n",
        "    limit += sum(item.size * 2 for item in items if item.ready)\n",
    ),
    (
        "ts",
        'import {{ work{other}_0 }} from "../part0/file{other}";\n',
        "export function work{name}(items: Item[], limit = 3): number {{\n{body}  return limit;\n}}\n",
        "  limit += items.filter((item) => item.ready).length * 2;\n",
    ),
    (
        "go",
        'package part\nimport "example.com/part{other}"\n',
        "func Work{name}(items []Item, limit int) int {{\n{body}\treturn limit\n}}\n",
        "\tlimit += measure(items[0].size, len(items)) * 2\n",
    ),
    (
        "rs",
        "use crate::file{other}::work{other}_0;\n",
        "pub fn work{name}(items: &[Item], mut limit: usize) -> usize {{\n{body}    limit\n}}\n",
        "    limit += items.iter().filter(|item| item.ready).count() * 2;\n",
    ),
)


def write_sources(repository: Folder) -> None:
    for number in range(FILES):
        extension, opening, function, statement = TEMPLATES[number % len(TEMPLATES)]
        functions = (function.format(name=f"{number}_{each}", body=statement * 9) for each in range(FUNCTIONS))
        path = repository.path / f"area{number % 10}/part{number % 500}/file{number}.{extension}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(opening.format(other=number // 7) + "".join(functions))
    repository.git("add", ".")
    repository.git("commit", "--quiet", "--message", "chore: start")
    repository.git("repack", "-adq")


def contenders(scratch: Folder) -> dict[str, Contender]:
    repository = scratch.repository("large")
    write_sources(repository)
    repository.run("git-repo", "map")

    def first_run(turn: Round) -> None:
        shutil.rmtree(repository.path / ".git/gitext/cache")
        with turn.timing():
            repository.run("git-repo", "map")

    def after_a_change(turn: Round) -> None:
        definition = f"def change{turn.number}()"
        repository.commit({"changed.py": f"{definition}: ...\n"}, "feat: change one file")
        with turn.timing():
            repository.run("git-repo", "map")
        expect(definition in repository.run("git-repo", "map", "changed.py").stdout, "the map to show the change")

    return {GITEXT: after_a_change, FIRST_RUN: first_run}


BENCHMARKS = [
    Benchmark("map", "`map`, 10,000 files, one changed", contenders, [Target(FIRST_RUN, faster=10)], rounds=3),
]
