import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitext.plans.lessons import matches, patterns, store
from gitext.plans.lessons.model import Lesson, Text
from gitext.project.globs import Globs

SEGMENTS = st.sampled_from(["a", "b", "a.py", "*", "**", "*.py", "a*", "*a*b", "?", "[ab]", "[^a]", "{a,b/a}", ".h"])
NAMES = st.sampled_from(["a", "b", "ab", "a.py", "[ab]", ".h", "aab"])


@given(st.lists(SEGMENTS, min_size=1, max_size=3), st.lists(st.lists(NAMES, min_size=1, max_size=4), min_size=10))
def test_compiled_globs_agree_with_the_dialect_of_the_config(segments, paths):
    glob = "/".join(segments)
    reference = Globs([glob])
    for path in map("/".join, paths):
        found = [it for it in patterns.alternatives(glob) if patterns.matches(it, path)]
        # Brackets may stand for themselves in one segment while a wildcard works in another.
        assert bool(found) == reference.matches(path) or (found and "[" in path)
        assert all(patterns.needle(it) in path and path.startswith(patterns.stem(it)) for it in found)


@pytest.mark.parametrize("glob", ["*a" * 100 + "b", "*a?" * 60 + "b", "**/a*/" * 40 + "b"])
def test_a_glob_that_would_make_a_regex_backtrack_gets_an_answer(glob):
    assert not patterns.matches(patterns.alternatives(glob)[0], "/".join(["a" * 250] * 60))


def test_a_plans_paths_find_the_lessons_that_could_concern_them(plain, project):
    plain.commit({"Makefile": "", "conf.d/a": ""})
    globs = {"sql": ("**/*.sql",), "cli": ("src/cli.ts",), "docs": ("docs", "!docs/old"), "conf": ("conf.d/a",)}
    lessons = [Lesson(slug=slug, text=Text(title="T", paths=it, mistake="M", fix="F")) for slug, it in globs.items()]
    store.put_many(project, lessons)
    expected = {
        "src/cli.ts": ["cli"],
        "src/": ["cli", "sql"],
        "src/*.{py,ts}": ["cli"],
        "Makefile": [],
        "conf.d": ["conf", "sql"],
        "docs/new.md": ["docs"],
        "docs/old/*.md": [],
        "**/*.md": ["docs"],
    }

    assert {glob: [it.slug for it in matches.for_patterns(project, [glob])] for glob in expected} == expected
    assert [len(matches.not_yet_shown(project, ["a.sql"], key)) for key in ("one", "one", "two")] == [1, 0, 1]
