import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitext.gates.messages.presets import MessageRules, rules_for
from gitext.gates.messages.rules import MAX_CHARACTERS, judge_message
from gitext.project.config.model import CommitConfig
from tests.scratch import SHARED_CASES

REVERTS = f"This reverts commit {'a1' * 20}."


def broken(message, changed_lines=None, **table):
    return [fault.rule for fault in judge_message(message, rules_for(CommitConfig(**table)), changed_lines)]


def test_conventional_agrees_with_commitlint_on_real_headers():
    path = SHARED_CASES / "commit-headers.jsonl"
    if not path.exists():
        pytest.skip("the recorded commitlint verdicts are not here")
    cases = [json.loads(line) for line in path.read_text().splitlines()]

    differing = [case for case in cases if bool(broken(case["header"])) != bool(case["errors"])]

    for case in differing:
        stripped_by_git = case["errors"] == ["header-trim"] and case["header"].endswith(" ")
        starts_with_identifier = case["errors"] == ["subject-case"] and case["header"].startswith("ci: GitHubCI ")
        assert stripped_by_git or starts_with_identifier, case
    assert len(cases) > 700


@pytest.mark.parametrize(
    "message",
    [
        "feat: add x",
        "feat(parser)!: add x: and y",
        "fix: API returns 500",
        "fix: GitHub links break",
        "fix: Node.js 22 warns",
        "fix: S3 uploads stall",
        "fix: I/O errors are lost",
        "fix: `Makefile` lacks a target",
        "fix: API 返回错误",
        "feat: 添加登录功能",
        "fix: caf\udce9 menu",
        "feat: wait for it...",
        "\n\nfeat: add x  \r\n\r\nA body.\r\n",
        "feat: add x\n\nWhy.\nMore.\n\nCo-Authored-By: A <a@example.com>\nRefs: #1",
        f"docs: link the spec\n\nSee https://example.com/{'a' * 200}",
        f"feat: {'x' * 94}\n\n{'y' * 100}\r\n",
        f'Revert "{"Long. " * 30}"\n\n{REVERTS}',
        f'Reapply "feat: add x"\n\n{REVERTS}',
        f"Squashed commit of the following:\n\ncommit {'a' * 40}\n\n    {'y' * 100}",
    ],
)
def test_conventional_passes(message):
    assert broken(message) == []


@pytest.mark.parametrize(
    ("message", "rules"),
    [
        ("Revert my stuff", ["header-format"]),
        (f"Revert my stuff\n\n{REVERTS}", ["header-format"]),
        ('Revert "feat: add x"', ["header-format"]),
        ("Merge two helpers", ["header-format"]),
        ("Merge branch 'other'", ["header-format"]),
        ("Squashed commit of the following:", ["header-format"]),
        ("feat:add x", ["header-format"]),
        ("feat(parser: add x", ["header-format"]),
        ("feat: ", ["subject-empty"]),
        ("Feat: Add x.", ["type-enum", "subject-case", "subject-full-stop"]),
        ("feat: A new parser", ["subject-case"]),
        ("feat: Écrire plus", ["subject-case"]),
        ("feat: ADD NEW PARSER", ["subject-case"]),
        (f"feat: {'x' * 95}", ["header-max-length"]),
        (f"feat: add x\n\n{'y' * 101}", ["body-max-line-length"]),
        (" feat: add x", ["header-trim"]),
        ("\ufefffeat: add x", ["header-trim"]),
        ("f\0e\0a\0t\0", ["message-encoding"]),
        (" \n\n", ["message-empty"]),
        ("fixup! feat: add x", ["fixup"]),
        ("squash! feat: add x", ["fixup"]),
        ("amend! feat: add x\n\nfeat: add y", ["fixup"]),
    ],
)
def test_conventional_refuses(message, rules):
    assert broken(message) == rules


@pytest.mark.parametrize(
    ("body", "changed_lines", "rules"),
    [
        ("", 200, []),
        ("", 201, ["why-missing"]),
        ("It was slow.", 200, ["why-unneeded"]),
        ("It was slow.", 201, []),
        ("It was slow.\nAnd wrong.", 201, ["why-too-long"]),
        ("", None, []),
        ("It was slow.", None, []),
        ("It was slow.\n\nAnd wrong.", None, ["why-too-long"]),
        ("BREAKING CHANGE: x is gone\nand so is y\nMigration: use z", 1, []),
        ("BREAKING CHANGE: x is gone", 201, ["why-missing"]),
        ("It was slow.\n\nBREAKING CHANGE: x is gone", 201, []),
        ("BREAKING CHANGE: x is gone\n\nAn afterthought.", 1, ["why-unneeded"]),
        ("BREAKING CHANGE: x is gone\nSigned-off-by: A <a@example.com>", 1, ["trailer"]),
        ("Breaking: x is gone", 1, ["trailer"]),
        ("Why: it was slow", 201, ["trailer", "why-missing"]),
        ("Co-Authored-By: A <a@example.com>\nRefs: 1", 1, ["trailer", "trailer"]),
        ("🤖 Made by a tool", 1, ["attribution"]),
        ("Generated with a tool", 1, ["attribution"]),
        ("Co-Authored-By: A <NoReply@anthropic.com>", 1, ["attribution"]),
        (REVERTS, 1, []),
        ("This reverts commit nothing.", 1, ["why-unneeded"]),
        (f"(cherry picked from commit {'a' * 64})", 1, []),
    ],
)
def test_strict_bodies(body, changed_lines, rules):
    assert broken(f"feat: add x\n\n{body}\n", changed_lines, preset="strict") == rules


@pytest.mark.parametrize(
    ("message", "table", "rules"),
    [
        ("style: indent", {"preset": "strict"}, ["type-enum"]),
        ("feat: add x 🤖", {"preset": "strict"}, ["attribution"]),
        ("docs: list files generated with protoc", {"preset": "strict"}, []),
        (f'Revert "feat: x"\n\n{REVERTS}', {"preset": "strict", "max_changed_lines": 5}, []),
        (f'Revert "feat: x"\n\n{REVERTS}\n\nRefs: 1', {"preset": "strict"}, ["trailer"]),
        ("feat: x\n\nSigned-off-by: A", {"preset": "strict", "allow_trailers": True}, []),
        ("feat: x\n\nWhy.", {"preset": "strict", "body": "free"}, []),
        ("feat: x\n\nRefs: 1", {"max_changed_lines": 5}, ["why-missing"]),
        ("feat: x\n\nOne.\nTwo.", {"max_changed_lines": 5}, []),
        ("wip: x", {"types": ("wip",)}, []),
        ("feat: x", {"types": ("wip",)}, ["type-enum"]),
        ("feat: x", {"scopes": ("api",)}, []),
        ("feat(api, ui/api): x", {"scopes": ("api", "ui")}, []),
        ("feat(api,db): x", {"scopes": ("api",)}, ["scope-enum"]),
        ("feat: x", {"require_scope": True}, ["scope-empty"]),
        ("feat: Add x.", {"allow_capital": True, "allow_full_stop": True}, []),
        (f"feat: {'x' * 200}", {"max_header_length": 0}, []),
        ("Any words.", {"preset": "off", "max_header_length": 10}, []),
        ("Any more words.", {"preset": "off", "max_header_length": 10}, ["header-max-length"]),
        ("Bump x from 1 to 2", {"exempt_prefixes": ("Bump ",)}, []),
        ("fixup! feat: x", {"allow_fixups": True}, []),
    ],
)
def test_each_rule_can_be_set_by_itself(message, table, rules):
    assert broken(message, 10, **table) == rules


def test_every_rule_has_a_config_key():
    assert set(CommitConfig.FIELDS) == {"preset", *MessageRules.FIELDS}


def test_a_message_past_the_limit_is_refused_for_its_size_alone():
    assert broken("x" * (MAX_CHARACTERS + 1)) == ["message-max-length"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"():! \n\r\t.,A\ufeff\x0b\udce9", "feat", ": ", "feat: ", REVERTS])).map("".join))
def test_line_ends_never_change_a_verdict(message):
    table = {"preset": "strict", "scopes": ("A",)}
    assert broken(message.replace("\n", "\r\n") + "\r\n", **table) == broken(message, **table)
