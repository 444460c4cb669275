import pytest

from gitext.gates.messages.forge_squash import find_request_number, judge_forge_squash
from gitext.gates.messages.presets import PRESETS
from gitext.git.history import Commit

LONG = "feat: " + "x" * 94
MESSAGES = ("feat: add one\n\nIt was slow.\n", "fix: mend two\n", LONG)
ORIGINALS = [Commit(id="", tree="", parents=(), message=message) for message in MESSAGES]
ANN = "Ann <ann@example.com>"
GITEA = f"Reviewed-on: https://git.example.com/acme/widgets/pulls/7\nReviewed-by: {ANN}\nCo-committed-by: {ANN}\n"


@pytest.mark.parametrize(
    ("message", "rules"),
    [
        ("feat: add one (#7)\n\nIt was slow.\n", []),
        (f"{LONG} (#7)", []),
        ("feat: do both (#7)\r\n\r\n* feat: add one\r\n\r\nIt was slow.\r\n\r\n* fix: mend two\r\n", []),
        (f"feat: do both (#7)\n\n* fix: mend two\n\n---------\n\nCo-authored-by: {ANN}\n", []),
        (f"feat: do both (!7)\n\n## Why\n\nA description.\n\n{GITEA}", []),
        ("feat: do both\n\nSee merge request acme/tools/widgets!7", []),
        ("Whatever (#7)\n\n* fix: mend two", ["header-format"]),
        ("feat: do both (#7)\n\n* fix: mend two\n\nAnything else.", ["squash-body"]),
        ("feat: do both (#7)\n\n* fix: never a commit", ["squash-body"]),
        ("feat: do both (#7)\n\nCo-authored-by: any text", ["squash-body"]),
        (f"feat: do both (#7)\n\n{GITEA}Anything else.", ["squash-body"]),
        (f"feat: do both (#7)\n\nGenerated with a tool\n\n{GITEA}", ["attribution"]),
    ],
)
def test_a_squash_holds_only_what_a_forge_writes(message, rules):
    assert find_request_number(message) == 7
    faults = judge_forge_squash(message, ORIGINALS, PRESETS["strict"], may_be_giteas=True)
    assert [fault.rule for fault in faults] == rules


def test_giteas_link_frees_no_text_on_another_forge():
    message = f"feat: do both (#7)\n\nAnything.\n\n{GITEA}"
    (fault,) = judge_forge_squash(message, ORIGINALS, PRESETS["strict"], may_be_giteas=False)
    assert fault.rule == "squash-body"


def test_a_merges_subject_vouches_for_no_title():
    merge = Commit(id="", tree="", parents=("a", "b"), message="Whatever")
    (fault,) = judge_forge_squash("Whatever (#7)", [merge], PRESETS["strict"], may_be_giteas=False)
    assert fault.rule == "header-format"
