"""No input breaks an analyser. Without its limit, each long input here would take minutes or all the memory."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitext.agents.shell.interpreter import find_effects
from gitext.errors import Refusal
from gitext.gates.messages.presets import PRESETS
from gitext.gates.messages.rules import judge_message
from gitext.markdown import DocumentInvalid
from gitext.plans import parser, rules
from gitext.plans.lessons import documents
from gitext.plans.shared_files import SharedFiles
from gitext.project.config.model import PlansConfig
from gitext.project.sealed.dotenv_files import read_dotenv
from gitext.project.sealed.values import import_values
from gitext.project.secrets import secrets_in
from tests.agents.test_tool_gate import Aliased
from tests.gates.contents.test_secrets import TOKEN

STEPS = "# Title\n## Goal\nIt works.\n## Steps\n"
MARKDOWN = ["\n", "\r", "---\n", "# ", "## Steps\n", "- ", "[ ] ", "1.", "> ", "```", "paths: ", "name: ", *"[]{}\"' "]


def texts(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=25).map("".join)


def plan_faults(text):
    document, faults = parser.parse(text.encode())
    return [fault.problem for fault in (*faults, *rules.judge(document, None, SharedFiles(PlansConfig().shared)))]


@given(texts(*MARKDOWN), texts(*MARKDOWN))
def test_any_document_is_judged_or_refused(front, body):
    for text in (body, f"---\n{front}\n---\n{STEPS}{body}"):
        with contextlib.suppress(DocumentInvalid):
            assert all(plan_faults(text))
        with contextlib.suppress(DocumentInvalid):
            assert documents.parse(text.encode(), "lesson.md").text.title


@given(texts("feat", "(", ")", "!", ": ", "\n", "\r", "A", "BREAKING CHANGE: ", 'Revert "', "\u00a0"))
def test_each_fault_of_any_message_has_a_fix(message):
    for preset in PRESETS.values():
        assert all(fault.fix for fault in judge_message(message, preset.replace(scopes=("é",)), 500))


@given(*[texts("sk-", "AKIA", "-----BEGIN ", "PRIVATE KEY-----", "Private-Lines: 1", "ghp_", "\n", "A1" * 30)] * 2)
def test_a_token_is_found_whatever_surrounds_it(before, after):
    found = secrets_in(f"{before} {TOKEN} {after}".encode())

    assert len(before.encode()) + 1 in [secret.offset for secret in found]


@given(texts("A", "=", "\n", "\r", "export ", "${A}", "${B:-", *"\"'\\#} "))
def test_any_dotenv_file_is_read_or_refused(text):
    with contextlib.suppress(Refusal):
        assert all(read_dotenv(text))


def test_a_document_past_a_limit_is_refused(project):
    boxes = "".join(f"- [ ] it (parallel: {','.join(f'{side}{at}' for at in range(30_000))})\n" for side in "ab")

    assert any("Parallel boxes may list" in problem for problem in plan_faults(STEPS + boxes))
    with pytest.raises(DocumentInvalid):
        plan_faults(STEPS + "- [ ] a\r" * 100_000)
    with pytest.raises(Refusal, match="limit of 10 MB"):
        read_dotenv("A0=ab\n" + "".join(f"A{at + 1}=${{A{at}}}${{A{at}}}\n" for at in range(26)))
    with pytest.raises(Refusal, match="limit of 1,000"):
        import_values(project, "dev", {f"K{at}": "1" for at in range(1001)}, plain=True, replace=True, dry_run=True)


@pytest.mark.parametrize(
    "rest",
    [
        ")" * 500_000,
        "a=(" * 200_000,
        "env " + " ".join(f"v{number}=1" for number in range(45_000)),
        "x=" + "a" * 200_000 + "; echo " + "$x " * 2000,
    ],
    ids=["brackets", "arrays", "variables", "expansions"],
)
def test_a_shell_line_is_followed_only_up_to_a_limit(rest):
    found = find_effects(f"git stash\ntrue\n{rest}\ngit clean -f", "/", {}, Aliased())

    assert [effect.command for effect in found] == ["stash"]


def test_a_long_here_document_is_within_the_limits():
    text = "| a table | (with brackets) |\n" * 5000

    found = find_effects(f"cat >notes.md <<'END'\n{text}END\ngit stash", "/", {}, Aliased())

    assert found[-1].command == "stash"


@pytest.mark.parametrize("revision", ["@{u}", "HEAD@{99}", "HEAD:../outside"])
def test_a_revision_that_git_dies_at_is_unknown(plain, revision):
    for command in (["verify", f"{revision}..HEAD"], ["ci", "status", revision]):
        assert plain.json(*command, check=False).error["code"] == "REVISION_UNKNOWN"
