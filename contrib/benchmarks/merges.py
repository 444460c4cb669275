"""Measures the conflict rules on the real merges of the clones that it is given, beside `merge=union`."""

import argparse
import difflib
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from contrib.benchmarks.merge_cases import find_cases
from gitext.workflow.conflicts.rules import resolve_text

LEAST_RESOLVED, LEAST_AGREEMENT = 0.35, 0.90


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--disagreements", action="store_true", help="show how the maintainers' version differs")
    options = parser.parse_args()

    projects: defaultdict[str, Counter[str]] = defaultdict(Counter)
    rules: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for clone in options.clones:
        with tempfile.TemporaryDirectory() as scratch:
            for case in find_cases(clone.resolve(), Path(scratch)):
                found = resolve_text(case.sides)
                agrees = found is not None and case.agrees_with(found.text)
                union_agrees = case.agrees_with(case.union())
                tally = Counter(files=1, resolved=int(found is not None), agreed=int(agrees), union=int(union_agrees))
                projects[str(clone)].update(tally)
                rules[found.rule if found else "none"].update(tally)
                if found and not agrees and options.disagreements:
                    versions = found.text.splitlines(keepends=True), case.committed.splitlines(keepends=True)
                    print("".join(difflib.unified_diff(*versions, f"{clone}: {case.sides.path}", "maintainers")))

    total = sum(projects.values(), Counter[str]())
    print("| | Files | Resolved | Agreement | `merge=union` agreement |\n|---|---|---|---|---|")
    for name, tally in (*projects.items(), *((f"Rule: {rule}", rules[rule]) for rule in sorted(rules)), ("All", total)):
        resolved, agreed = _share(tally["resolved"], tally["files"]), _share(tally["agreed"], tally["resolved"])
        print(f"| {name} | {tally['files']} | {resolved} | {agreed} | {_share(tally['union'], tally['files'])} |")
    is_met = total["resolved"] >= LEAST_RESOLVED * total["files"] > 0
    is_met &= total["agreed"] >= LEAST_AGREEMENT * total["resolved"]
    print(f"\n{LEAST_RESOLVED:.0%} resolved at {LEAST_AGREEMENT:.0%} agreement: {'met' if is_met else 'short'}")


def _share(part: int, whole: int) -> str:
    return f"{part} ({part / whole:.1%})" if whole else "-"


if __name__ == "__main__":
    main()
