import sys

from gitext.project.project import Listener
from gitext.project.records import store
from gitext.project.records.kinds import OverrideRecord


def override(project, subject, reason):
    return OverrideRecord.new(project, subject, gate="ref-guard", reason=reason)


def reasons(project, subject):
    return [record.reason for record in store.read(project, OverrideRecord, subject)]


def test_records_are_readable_with_git_alone(plain, project):
    store.append(project, [override(project, plain.tip(), "first"), override(project, plain.tip(), "zweite Änderung")])

    assert [line["reason"] for line in plain.notes("overrides", "HEAD")] == ["first", "zweite Änderung"]
    assert plain.git("rev-list", "--count", "refs/notes/repo/overrides") == "1"
    assert plain.git("for-each-ref", "refs/gitext") == ""


def test_appending_a_record_again_changes_nothing(plain, project):
    record = override(project, plain.tip(), "once")
    store.append(project, [record])
    store.append(project, [record])

    assert plain.git("rev-list", "--count", "refs/notes/repo/overrides") == "1"


def test_a_withdrawn_record_stays_in_the_note_but_no_longer_counts(plain, project):
    first, second = override(project, plain.tip(), "first"), override(project, plain.tip(), "second")
    store.append(project, [first, second])
    store.append(project, [], withdraw=[first])

    assert reasons(project, plain.tip()) == ["second"]
    assert [line["kind"] for line in plain.notes("overrides", "HEAD")] == ["override", "override", "tombstone"]


def test_a_foreign_line_is_skipped_with_a_warning_and_kept(plain, project):
    class Warnings(Listener, list):
        warn = list.append

    project.listener = Warnings()
    store.append(project, [override(project, plain.tip(), "before")])
    plain.git("notes", "--ref=repo/overrides", "append", "-m", "not a record")
    store.append(project, [override(project, plain.tip(), "after")])

    assert reasons(project, plain.tip()) == ["before", "after"]
    assert project.listener == ["Skipped a record in refs/notes/repo/overrides: it is not JSON."]
    assert "not a record" in plain.git("notes", "--ref=repo/overrides", "show")


def test_a_note_copied_onto_another_commit_does_not_count_there(plain, project):
    store.append(project, [override(project, plain.tip(), "original")])
    plain.commit({"a.txt": "a"}).git("notes", "--ref=repo/overrides", "copy", "HEAD^", "HEAD")

    assert reasons(project, plain.tip()) == []
    assert reasons(project, plain.tip("HEAD^")) == ["original"]


WRITER = """
import sys
from gitext.git.repository import Repository
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import OverrideRecord

project = Project(Repository.discover())
number = int(sys.argv[1])
if number % 8 == 0:
    # Stands for a writer that does not share the lock, so that only the swap protects the others.
    lock = project.lock(f"own-{number}")
    project.lock = lambda name: lock
sys.stdin.read()
store.append(project, [OverrideRecord.new(project, project.repo.resolve("HEAD"), gate="test", reason=str(number))])
"""


def test_64_concurrent_writers_lose_no_record(plain):
    writers = [plain.start(sys.executable, "-c", WRITER, number) for number in range(64)]
    for writer in writers:
        writer.process.stdin.close()
        writer.process.stdin = None
    for writer in writers:
        writer.wait()

    assert sorted(int(line["reason"]) for line in plain.notes("overrides", "HEAD")) == list(range(64))
