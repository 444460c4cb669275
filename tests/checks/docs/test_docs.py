"""The docs check, as a writer meets it."""

import pytest

from gitext.checks.docs.page import parse
from gitext.checks.docs.samples import find_fault

GUIDE = """\
---
title: not a heading
---
# The `guide` & more

## Use
## Use
<a name="Old"></a>

[a](#the-guide--more) [b](#use-1) [c](#Old) [d](my%20page.md#%C3%BCber) [e](/README.md) [f](../src/) [g][ok]
[h](https://example.com/x) `[i](code.md)` cell[row][column] [j](../src/a.py#L2) [k](<my page.md>) note[^1]

[ok]: ../README.md
[^1]: Footnote
"""

BROKEN = """\
# Broken
`a span over
two lines` [a](gone.md)
![b](gone.png)
[c](guide.md#use-2)
[d](Guide.md)
[e](../build/out.html)
[f][nowhere]
<img alt="x"
 src="gone.svg">
[g](../../outside.md)
[h](../src/a.py#L3)
[i](guide.md#title-not-a-heading)

| head |
|---|
| [j](gone.md) |

[label]: gone.md
"""


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_each_broken_link_is_named_with_its_line(plain, saved):
    pages = {"docs/guide.md": saved(GUIDE), "docs/my page.md": "# Über\n", "src/a.py": "a\nb\n"}
    plain.write(pages | {".gitignore": "build/\n", "build/out.html": ""}).gitext("docs")

    refusal = plain.write({"docs/broken.md": saved(BROKEN)}).json("docs", check=False)

    problems = {it["line"]: it["message"] for it in refusal.error["fields"]["problems"]}
    assert refusal.status == 1
    assert list(problems) == [3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 17, 19]
    assert "the nearest is #use-1" in problems[5]
    assert "letter case differs from docs/guide.md" in problems[6]
    assert "git ignores build/out.html" in problems[7]


@pytest.mark.parametrize(
    ("block", "line"),
    [
        ("```python\na = 1\ndef (\n```", 3),
        ("```TOML title=x\na = 1\na = 2\n```", 3),
        ("```toml\na = [\n```", 2),
        ("```python\n>>> 1\n1\n>>> def (\n```", 4),
        ("- item\n\n  ~~~py\n  def (\n  ~~~", 4),
        ("```python\n>>> print('a b')\na b\n```", None),
        ("```python\n    await call()\n```", None),
        ("```python fragment\ndef (\n```", None),
        ("<!-- gitext:fragment -->\n```toml\n...\n```", None),
        ("````text\n```python\ndef (\n```\n````", None),
    ],
)
def test_samples_must_parse_unless_marked(block, line):
    found = [sample.line + fault.line - 1 for sample in parse(block).samples if (fault := find_fault(sample))]
    assert found == ([line] if line else [])


def test_anchors_follow_github():
    page = parse("# A\n# A-1\n# A\n# [C++](x) *is* snake_case!\n# 🚀 Go Ⓜ\n<h2>Raw <b>one</b></h2>\n")
    assert page.anchors == {"a", "a-1", "a-2", "c-is-snake_case", "-go-ⓜ", "raw-one"}


@pytest.mark.parametrize(
    ("text", "links", "undefined"),
    [
        ("ééééé 🚀🚀🚀\n[a](x.md)\n\n\n[b][y]\n", [(2, "x.md")], [(5, "y")]),
        ("caf\udce9\udce9\udce9\n[a](x.md)\n\n\n", [(2, "x.md")], []),
        ("![a][x] [y][] [z] é[row][column] [1][2] [a][b][c]", [], [(1, "x"), (1, "y")]),
        ("[![a](x.png)](y.md) ![[b](no.md)](z.png)", [(1, "y.md"), (1, "x.png"), (1, "z.png")], []),
        ("note[^1]\n\n[^1]: [a](x.md)", [(3, "x.md")], []),
        ("[a]: x.md\n[A]: unused.md", [(1, "x.md")], []),
        ("- [a]: x.md\n    \t\n", [(1, "x.md")], []),
    ],
)
def test_links_are_found_on_their_lines(text, links, undefined):
    page = parse(text)

    assert [(link.line, link.target) for link in page.links] == links
    assert [(link.line, link.target) for link in page.undefined] == undefined


@pytest.mark.parametrize("mark", [">", "- ", ">[^a]: "])
def test_a_page_that_nests_without_end_is_read(mark):
    """Without the limit on depth, this takes time by marks times lines."""
    page = parse(mark * 200_000 + "a\n" * 200_000 + "[a](x.md)")

    assert [(link.line, link.target) for link in page.links] == [(200_001, "x.md")]


def test_a_stale_index_stops_a_landing_and_peoples_lines_survive_its_update(plain):
    repo = plain.adopt('[checks.docs]\nrun = "git-repo docs --check"\n')
    work = repo.worktree("docs").commit({"docs/README.md": "Mine.\n", "docs/a [1].md": "# One [1]\n"})
    assert "The index is out of date" in work.finish(check=False).error["fields"]["tail"]

    work.gitext("docs")
    edited = work.read("docs/README.md").replace("- [One", "Also mine.\n- [One")
    work.write({"docs/README.md": edited, "docs/deep/b.md": "No heading.\n"}).gitext("docs")
    work.git("add", ".")
    work.git("commit", "-m", "docs: index the pages")
    work.finish()

    index = repo.read("docs/README.md", "main")
    assert index.startswith("Mine.\n")
    assert "- [One \\[1\\]](a%20%5B1%5D.md)\n\n## deep\n\n- [b.md](deep/b.md)\n" in index
    assert index.endswith("Also mine.\n")


def test_an_index_behind_a_link_is_left_alone(plain):
    plain.write({"docs/a.md": "# A\n"})
    (plain.path / "docs/README.md").symlink_to("../README.md")

    assert plain.json("docs", check=False).error["code"] == "DOCS_INDEX_UNUSABLE"
    assert plain.read("README.md") == "A project.\n"


def test_a_conflicted_index_is_not_passed(plain):
    plain.write({"docs/a.md": "# A\n"}).gitext("docs")
    conflicted = plain.read("docs/README.md").replace("<!--", "<<<<<<< HEAD\n=======\n>>>>>>> other\n<!--", 1)
    plain.write({"docs/README.md": conflicted.replace("HEAD\n", "HEAD\n<!-- gitext:docs begin AAAA -->\n")})

    assert plain.json("docs", check=False).error["code"] == "DOCS_INDEX_CONFLICTED"


def test_a_symbolic_link_that_loops_is_a_problem_like_any_other(plain):
    plain.write({"README.md": "# Top\n[a](loop.md#L1)\n[b](loop.md/below.md)\n"})
    for name in ("loop.md", "mkdocs.yml"):
        (plain.path / name).symlink_to(name)

    problems = plain.json("docs", check=False).error["fields"]["problems"]

    assert [(problem["path"], problem["line"]) for problem in problems] == [
        ("README.md", 2),
        ("README.md", 3),
        ("loop.md", 1),
    ]
