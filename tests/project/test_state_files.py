"""Local state is JSON that another process, or another version, reads back whole."""

import json
import os
import subprocess
import sys

import pytest

from gitext.git.refs import RefUpdate
from gitext.project import state_files
from gitext.project.cache import Cache
from gitext.project.config import loading
from gitext.value import Value


class Parcel(Value):
    content: object
    note: str | None = None


class Receipt(Value):
    signed_by: str


UPDATE = RefUpdate(ref="refs/heads/main", old=None, new="a" * 40)
CONTENTS = {
    "nothing": None,
    "nested Values": Parcel(content=(UPDATE, Parcel(content=1.5, note="inner"))),
    "tuples and lists": ((1, ("a",)), [True, [], ()]),
    "dictionaries": {"updates": {"main": (UPDATE,)}, "by part": {("plan", None): ["commit"], 7: 8}},
    "a key that looks like a tag": {"$type": "RefUpdate"},
    "bytes and sets": (b"\0\xff\n", {1}, frozenset({"a"})),
    "a file name that is not UTF-8": os.fsdecode(b"caf\xe9"),
}


@pytest.mark.parametrize("content", CONTENTS.values(), ids=CONTENTS)
def test_a_value_comes_back_as_it_was_from_a_file_and_from_the_cache(tmp_path, content):
    state_files.save(str(tmp_path / "state"), Parcel(content=content))
    Cache(str(tmp_path)).put("parcels", b"key", Parcel(content=content))

    assert repr(state_files.load(str(tmp_path / "state"), Parcel)) == repr(Parcel(content=content))
    assert repr(Cache(str(tmp_path)).get("parcels", b"key")) == repr(Parcel(content=content))
    assert "gitext" not in json.dumps(json.loads((tmp_path / "state").read_text()))


def test_a_file_may_lack_optional_fields_and_hold_unknown_ones(tmp_path):
    (tmp_path / "state").write_text('{"version": 1, "content": ["a"], "added_later": {"$type": "Unknown"}}')

    assert state_files.load(str(tmp_path / "state"), Parcel) == Parcel(content=("a",))
    assert state_files.load(str(tmp_path / "state"), Receipt) is None


@pytest.mark.parametrize(
    "content",
    [b"", b"\0" * 64, b'{"content": [1', b"[]", b"7", b"\xff", b'{"content": {"$type": "Gone"}}', b"\xa9\x04."],
)
def test_a_damaged_file_counts_as_absent(tmp_path, content):
    (tmp_path / "state").write_bytes(content)

    assert state_files.load(str(tmp_path / "state"), Parcel) is None


def test_a_private_file_is_readable_by_its_owner_alone(tmp_path):
    state_files.save(str(tmp_path / "state"), Receipt(signed_by="me"), 0o600)

    assert (tmp_path / "state").stat().st_mode & 0o777 == 0o600


def test_another_process_reads_a_whole_config_without_pydantic(tmp_path):
    text = b'[checks.test]\nrun = "true"\n[commands]\nhello = "echo"\n[worktree]\nkeep = [".venv"]\n'
    config = loading.load(text, "config", Cache(str(tmp_path)))
    state_files.save(str(tmp_path / "state"), config)
    reader = (
        "import sys; from gitext.project import state_files; from gitext.project.config.model import Config;"
        "print(state_files.load(sys.argv[1], Config), any('pydantic' in name for name in sys.modules))"
    )

    printed = subprocess.check_output([sys.executable, "-c", reader, tmp_path / "state"], text=True)

    assert printed == f"{config} False\n"
