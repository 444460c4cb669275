import os
import pathlib
import re
import time

import pytest

import gitext
from gitext.git import snapshots
from gitext.git.snapshots import LaterWrites

SECOND = 1_700_000_000


def date(path, fraction, second=SECOND):
    moment = second * 10**9 + fraction
    os.utime(path, ns=(moment, moment))


@pytest.mark.parametrize("index_version", ["2", "3", "4"])
def test_a_rewrite_is_seen_even_within_the_second_of_the_last_one(plain, project, monkeypatch, index_version):
    plain.commit({"src/fresh é": "a", "src/fresh too": "b", "src/old": "c", "linked": "d"}).write({"new": "e"})
    plain.write({"planned": "f"}).git("add", "--intent-to-add", "planned")
    plain.git("update-index", "--index-version", index_version)
    for name in ("src/fresh é", "src/fresh too", "new", "planned"):
        date(plain.path / name, 1)
    date(plain.path / "src/old", 1, SECOND - 60)
    monkeypatch.setattr(time, "time", lambda: SECOND + 0.5)

    with snapshots.survey(project.repo) as found:
        rewrites = LaterWrites(found)
        assert found.is_surely_current()
        assert rewrites.all() == set()

        for name in ("src/fresh é", "src/old", "new", "planned"):
            date(plain.path / name, 2)
        os.link(plain.path / "linked", plain.path / ".git/link")

        assert not found.is_surely_current()
        assert rewrites.all() == {"src/fresh é", "src/old", "new", "planned"}


def test_a_survey_knows_its_folders_and_notices_a_new_file(plain, project):
    plain.commit({"a/1": "", "a/b/2": "", "a/c": "", "a/d\te/3": "", "z/y/x": ""})

    with snapshots.survey(project.repo) as found:
        assert found.folders() == {"", "a/", "a/b/", "a/d\te/", "z/y/"}
        plain.write({"z/new": ""})
        assert not found.is_surely_current()


def test_no_pattern_repeats_a_group_possessively():
    """Before 3.11.5, as in Debian 12, such a group keeps what its failed last round took. `(?>(?:...)*)` is safe."""
    possessive = re.compile(r"(?<!\\)(?:\)|\{[A-Z_]+\})[*+?]\+")

    sources = pathlib.Path(gitext.__file__).parent.rglob("*.py")

    assert [source.name for source in sources if possessive.search(source.read_text())] == []
