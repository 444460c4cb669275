import random
import subprocess
import sys

import pytest
from wcmatch import glob

from gitext.errors import Refusal
from gitext.project import globs, overlap
from gitext.project.globs import Globs

SEGMENTS = ["a", "b", "a.py", ".h", "*", "**", "*.py", "a*", "a*a", "*a*b", "a**", "?", "{a,b/a}", "{*.py,b}", "é"]
SEGMENTS += ["[ab]", "[^a]", "[!a]*.py", "[ab].*", "[]a]", "a[", "[[:alpha:]]b", r"\[ab\]", r"a\*", r"\a*", r"[a\]]"]
NAMES = ["a", "b", "aa", "ab", "aab", "a.py", "b.py", ".h", "[ab]", "[ab].py", "a*", "a[", "]", "é", "e\u0301"]


def random_paths(generator, parts, count):
    return sorted({"/".join(generator.choices(parts, k=generator.randint(1, 3))) for _ in range(count)})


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
        (["app/[id]/*.tsx"], ["app/[id]/page.tsx", "app/i/page.tsx"], ["app/id/page.tsx"]),
        (["pages/[id].*"], ["pages/[id].tsx", "pages/d.tsx"], ["pages/id.tsx"]),
        ([r"app/\[id\]"], ["app/[id]/page.tsx"], ["app/i"]),
        (["src/[^a]*.py", "lib/[!a]*.py"], ["src/b.py", "lib/b.py"], ["src/a.py", "lib/a.py"]),
        (["{{name}}/*.py"], ["{{name}}/a.py"], ["name/a.py"]),
        (["!src/old", "src"], ["src/new"], ["src/old/a"]),
        (["!**/*.md"], ["a.py"], ["docs/a.md"]),
        (["."], ["a/b"], []),
        ([], [], ["a"]),
    ],
)
def test_the_dialect(patterns, matched, missed):
    assert [path for path in matched + missed if Globs(patterns).matches(path)] == matched


@pytest.mark.parametrize("seed", range(3))
def test_matching_agrees_with_wcmatch_on_whole_paths(seed):
    generator = random.Random(seed)
    # Brackets that stand for themselves and the two spellings of an accent go beyond wcmatch.
    paths = random_paths(generator, [name for name in NAMES if "[ab]" not in name and name != "e\u0301"], 200)
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.FORCEUNIX

    for pattern in random_paths(generator, SEGMENTS, 200):
        expected = glob.globfilter(paths, [pattern, f"{pattern}/**"], flags=flags)
        assert list(filter(Globs([pattern]).matches, paths)) == expected, pattern


@pytest.mark.parametrize("seed", range(3))
def test_two_patterns_that_match_one_path_overlap(seed):
    generator = random.Random(seed)
    paths = random_paths(generator, NAMES, 400)
    matched = {
        pattern: set(filter(Globs([pattern]).matches, paths)) for pattern in random_paths(generator, SEGMENTS, 90)
    }
    pairs = [(one, other) for one in matched for other in matched if matched[one] & matched[other]]

    assert len(pairs) > 200
    for one, other in pairs:
        assert overlap.overlap(one, other), (one, other)
        assert overlap.OverlapIndex({"live": [one]}).first_overlapping([other]) == "live", (one, other)
        assert any(
            globs.may_share_a_path((*ours, "**"), (*theirs, "**"))
            for ours in globs.parse(one)
            for theirs in globs.parse(other)
        ), (one, other)


@pytest.mark.parametrize("seed", range(3))
def test_no_shortcut_rules_out_a_path_that_matches(seed):
    generator = random.Random(seed)
    paths = random_paths(generator, NAMES, 200)

    for pattern in random_paths(generator, SEGMENTS, 200):
        whole = Globs([pattern])
        for segments in globs.parse(pattern):
            for path in filter(globs.PathMatcher([segments]).matches, paths):
                assert path.startswith(globs.literal_prefix(segments)), (pattern, path)
                assert globs.longest_literal(segments) in path, (pattern, path)
                assert "/" not in path or whole.may_match_below(path.rpartition("/")[0]), (pattern, path)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("src/[^a]*.py", "src/b.py", True),
        ("src/[^a]*.py", "src/a.py", False),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", True),
        ("{api,web}/config", "web", True),
        ("{api,web}/config", "docs", False),
        ("src/*.py", "src/*.ts", True),
        ("src/a{1..100000000}", "src/a7", True),
        ("src/a{1..100000000}", "docs", False),
    ],
)
def test_overlap_reads_brackets_and_braces(first, second, expected):
    assert overlap.overlap(first, second) == overlap.overlap(second, first) == expected


@pytest.mark.parametrize(
    "pattern",
    [
        "*a" * 100 + "b",
        "*a?" * 60 + "b",
        "**/a*/" * 40 + "b",
        "*a" * 100 + "[b]",
        "*?" * 100 + "[b]",
        "*[a]" * 70 + "[b]",
    ],
)
def test_a_glob_that_would_make_a_regex_backtrack_gets_an_answer(pattern):
    assert not Globs([pattern]).matches("/".join(["a" * 250] * 60))


def test_runaway_braces_are_refused():
    with pytest.raises(Refusal, match="more than 1000"):
        Globs(["{1..100000000}"])


def test_a_warm_run_does_not_import_wcmatch(tmp_path):
    script = f"""
import sys
from gitext.project.cache import Cache
from gitext.project.globs import Globs
print(Globs(["**/?.py"], Cache({str(tmp_path)!r})).matches("a/b.py"), "wcmatch" in sys.modules)
"""
    runs = [subprocess.check_output([sys.executable, "-c", script], text=True) for _ in range(2)]

    assert runs == ["True True\n", "True False\n"]
