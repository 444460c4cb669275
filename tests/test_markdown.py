"""The headings and fences of a plan, a lesson or a changelog."""

import pytest

from gitext.markdown import outline


def outline_of(text):
    return outline(tuple(text.split("\n")))


@pytest.mark.parametrize(
    ("text", "headings"),
    [
        ("# Über 🚀🚀\n\n## [1.0] <b> ##\n## C#", [(1, "Über 🚀🚀", 0, 1), (2, "[1.0] <b>", 2, 3), (2, "C#", 3, 4)]),
        ("Title\n===\nGoal\n---\ntext", [(1, "Title", 0, 2), (2, "Goal", 2, 4)]),
        ("<details>\n## Steps", [(2, "Steps", 1, 2)]),
        ("[a]: b\n===", [(1, "[a]: b", 0, 2)]),
        ("    # Title\n    ## Goal\n\n\t## Steps", [(1, "Title", 0, 1), (2, "Goal", 1, 2), (2, "Steps", 3, 4)]),
        ("a\rb\n## caf\udce9", [(2, "caf\udce9", 1, 2)]),
        ("1 [ ] one\n2 [ ] two\n---", []),
        ("1 [ ] step\n      # more\n      # of it\n      ---", []),
        ("> # Quoted\n\n10. item\n\n    # Inside", []),
    ],
)
def test_headings(text, headings):
    assert [(it.level, it.text, it.start, it.end) for it in outline_of(text).headings] == headings


@pytest.mark.parametrize(
    ("opening", "indent"),
    [
        ("1 [ ] step\n\n      ```", 6),
        ("1 [ ] step\n      ```sh", 6),
        ("- [ ] step\n    - [ ] inner\n      ```", 6),
        ("- step\n  - ```", 4),
        ("10. ```", 4),
        ("<details>\n```", 0),
    ],
)
def test_a_fence_counts_however_far_it_is_indented(opening, indent):
    first, pad = opening.count("\n"), " " * indent

    found = outline_of(f"{opening}\n{pad}2 [ ] sample\n\n{pad}# comment\n{pad}```\n## Verify")

    assert found.fenced == set(range(first, first + 5))
    assert [heading.text for heading in found.headings] == ["Verify"]


def test_deep_nesting_hides_no_later_heading():
    found = outline_of("- " * 400_000 + "a\n" * 19_000 + "## Verify")

    assert [heading.start for heading in found.headings] == [19_000]
