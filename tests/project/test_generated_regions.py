import pytest

from gitext.project import generated_regions

OLD = "## Rules\n\n- first\n- second"
NEW = "## Rules\n\n- first\n- third"
TOP, BOTTOM = "# Ours\n\n", "\nThe end.\n"


def block(body):
    return generated_regions.put("", "rules", body)


@pytest.mark.parametrize(
    "text", ["", "a\n", "a", "a\n\n", "\ufeffa\r\nb\r\n", "a\r\nb", "```\nnever closed\n", "caf\udce9\x0c\n"]
)
def test_a_region_is_added_once_and_leaves_no_trace(text):
    written = generated_regions.put(text, "rules", OLD)

    assert written.startswith(text)
    assert generated_regions.put(written, "rules", OLD) == written
    assert generated_regions.remove(generated_regions.put(written, "rules", NEW), "rules") == text
    assert "\r" not in text or written.count("\n") == written.count("\r\n")


def test_lines_added_inside_move_below_while_the_old_ones_go():
    edited = block(OLD).replace("- first\n", "- first\nMine.\n\nMine too.\n")

    assert (
        generated_regions.put(TOP + edited + BOTTOM, "rules", NEW) == TOP + block(NEW) + "Mine.\n\nMine too.\n" + BOTTOM
    )
    assert generated_regions.remove(TOP + edited + BOTTOM, "rules") == TOP + "Mine.\n\nMine too.\n" + BOTTOM


@pytest.mark.parametrize(
    "damage",
    [
        lambda lines: lines[1:],
        lambda lines: lines[:-1],
        lambda lines: lines[1:-1],
        lambda lines: lines + lines,
        lambda lines: lines[:1] + lines,
        lambda lines: [lines[-1], *lines[1:-1], lines[0]],
        lambda lines: [line.replace(" -->", "") for line in lines],
        lambda lines: [line.replace("<!-- gitext", "  <!--GITEXT") for line in lines],
    ],
)
def test_damaged_markers_are_repaired(damage):
    damaged = "".join(damage(block(OLD).splitlines(keepends=True)))

    assert generated_regions.put(TOP + damaged + BOTTOM, "rules", OLD) == TOP + block(OLD) + BOTTOM


def test_quoted_markers_and_other_regions_are_not_ours():
    text = f"```\n{block(OLD)}```\n\n{generated_regions.put('', 'index', OLD + '!')}"

    assert generated_regions.remove(text, "rules") == text
    assert generated_regions.put(text, "rules", NEW) == f"{text}\n{block(NEW)}"
