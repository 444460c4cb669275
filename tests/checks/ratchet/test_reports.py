"""What counts as a linter's report."""

import json

import pytest

from gitext.checks.ratchet import reports

RUFF = json.dumps([{"filename": "a.py", "code": "F401", "location": {"row": 3}, "message": "unused"}], indent=2)


def sarif(*results, **run):
    return json.dumps({"runs": [{"results": list(results), **run}]})


def result(location, **more):
    place = {"physicalLocation": {"artifactLocation": location}}
    return {"ruleId": "R", "message": {"text": "bad"}, "locations": [place], **more}


def read(text, form):
    return [(it.path, it.rule) for it in reports.read(text.encode(), form, "/project")]


@pytest.mark.parametrize(
    ("text", "count"),
    [("[]", 0), (f"\ufeff{RUFF}", 1), (f"> lint\r\n[INFO] go\r\n{RUFF}make: Leaving", 1), (f"[]{RUFF}\n{RUFF}", 2)],
)
def test_chatter_is_passed_over_and_reports_add_up(text, count):
    assert read(text, "ruff") == [("a.py", "F401")] * count


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("", "ruff"),
        ("All checks passed!", "ruff"),
        (f"[]\n{RUFF[:-5]}", "ruff"),
        ("[]\n[", "ruff"),
        ("{}", "ruff"),
        (sarif(), "ruff"),
        ("[]", "sarif"),
        ('{"runs": []}', "sarif"),
        ('{"runs": [{}]}', "sarif"),
        (sarif(invocations=[{"executionSuccessful": False}]), "sarif"),
    ],
)
def test_anything_else_proves_nothing(text, form):
    with pytest.raises(reports.Unusable):
        read(text, form)


def test_sarif_as_other_tools_write_it():
    report = sarif(
        result({"uri": "a%20b.py", "uriBaseId": "SRC"}),
        result({"index": 0}, ruleId=None, ruleIndex=0),
        result({}),
        result({"uri": "quiet.py"}, suppressions=[{"kind": "inSource"}]),
        result({"uri": "fine.py"}, kind="pass"),
        originalUriBaseIds={"SRC": {"uri": "file:///project/src/"}},
        artifacts=[{"location": {"uri": "./c.py"}}],
        tool={"driver": {"rules": [{"id": "INDEXED"}]}},
    )
    assert read(report, "sarif") == [("src/a b.py", "R"), ("c.py", "INDEXED"), (reports.NO_FILE, "R")]
