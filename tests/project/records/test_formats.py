import json

import pytest

from contrib import formats
from gitext.project.records import store
from gitext.project.records.kinds import KINDS
from gitext.project.records.model import VERSION
from gitext.value import as_data

SAMPLES = formats.FOLDER.parent / "samples"


def test_the_stored_schemas_are_those_of_the_models():
    stored = {path.name: path.read_text() for path in formats.FOLDER.iterdir()}

    assert stored == formats.schemas(), "run: make formats"


def test_every_kind_has_a_sample_of_the_current_version():
    lines = [line for path in SAMPLES.glob(f"v{VERSION}/*.jsonl") for line in path.read_text().splitlines()]

    assert {json.loads(line)["kind"] for line in lines} == set(KINDS)


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*/*.jsonl")), ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_every_sample_is_still_read_with_all_its_fields(path):
    for line in path.read_bytes().splitlines():
        record = store.parse_line(line)

        assert not isinstance(record, str), record
        assert json.loads(line).items() <= as_data(record).items()
        assert getattr(record, "NOTES", path.stem) == path.stem


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b'{"version":1,"kind":"over', "not JSON"),
        (b"\xff\xfe\x00", "not JSON"),
        (b"[" * 60_000, "not JSON"),
        (b"[]", "not a JSON object"),
        (b'"' + b"x" * 70_000 + b'"', "larger than 64 KB"),
        (b'{"version":2,"kind":"override"}', "newer gitext"),
        (b'{"version":1,"kind":"\\u001b[2J"}', "kind is unknown"),
        (b'{"version":1,"kind":"override"}', "id: is required"),
    ],
    ids=range(8),
)
def test_a_line_that_is_no_record_says_why(line, reason):
    assert reason in store.parse_line(line)
