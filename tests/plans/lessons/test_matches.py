from gitext.plans.lessons import edits, matches
from gitext.plans.lessons.model import Lesson, LessonText
from gitext.project.globs import Globs


def store_lessons(project, paths_by_slug):
    texts = {slug: LessonText(title="T", paths=paths, mistake="M", fix="F") for slug, paths in paths_by_slug.items()}
    edits.put_many(project, [Lesson(slug=slug, text=text) for slug, text in texts.items()])


def test_lessons_match_the_same_files_as_the_config(plain, project):
    segments = ["a", "*", "**", "*.py", "*a*b", "?", "[ab]", "[^a]", "[ab].*", "{a,b/a}"]
    lists = [(f"{first}/{second}",) for first in segments for second in segments]
    lists += [("a", f"!{pattern}") for (pattern,) in lists]
    paths_by_slug = {f"lesson-{number:03}": paths for number, paths in enumerate(lists)}
    store_lessons(project, paths_by_slug)

    for path in ["a", "a/b", "a/a.py", "b/a/aab", "[ab]/b.py", "a/[ab].py", ".h/ab/c"]:
        found = [lesson.slug for lesson in matches.for_files(project, [path], len(lists))]
        assert found == [slug for slug, paths in paths_by_slug.items() if Globs(paths).matches(path)]


def test_a_hook_gives_up_on_a_lesson_that_stands_for_thousands_of_slow_patterns(plain, project):
    slow = tuple(f"**/{'*[ab]' * 40}[{number}x{{1..99}}]" for number in range(99))
    store_lessons(project, {"first": ("src",), "slow": (*slow, "src")})
    paths = [f"src/{number}/{'a' * 200}" for number in range(2000)]

    assert [lesson.slug for lesson in matches.not_yet_shown(project, paths)] == ["first"]


def test_a_plans_paths_find_the_lessons_that_could_concern_them(plain, project):
    plain.commit({"Makefile": "", "conf.d/a": ""})
    globs = {"sql": ("**/*.sql",), "cli": ("src/cli.ts",), "docs": ("docs", "!docs/old"), "conf": ("conf.d/a",)}
    store_lessons(project, globs)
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
