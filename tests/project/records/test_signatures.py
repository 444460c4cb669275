import subprocess

import pytest

from gitext.errors import EnvironmentFailure
from gitext.project.records import store
from gitext.project.records.kinds import CheckRecord, OverrideRecord
from gitext.project.records.signatures import SIGNERS_PATH, Signers, sign, sign_if_possible


def make_key(path, passphrase=""):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", path], check=True)
    return path.with_suffix(".pub").read_text().strip()


def check_record(project, **changes):
    fields = {"name": "tëst", "result": "pass", "definition": "abc", "seconds": 2, "clean": True}
    return CheckRecord.new(project, project.repo.tree_of("HEAD"), **fields | changes)


def test_a_signature_holds_for_that_record_that_actor_and_the_kinds_allowed(plain, project, tmp_path, monkeypatch):
    ours, theirs = make_key(tmp_path / "ours"), make_key(tmp_path / "theirs")
    allowed = f'\ufefftester@example.com namespaces="gitext-check" {ours}\r\nother@example.com {theirs}\r\n'
    plain.commit({SIGNERS_PATH: allowed})
    signers = Signers.at(project, "HEAD")
    assert sign(project, check_record(project)).signature is None
    monkeypatch.setenv("GITEXT_SIGNING_KEY", str(tmp_path / "ours"))

    record = store.parse_line(sign(project, check_record(project)).line())

    assert signers.signer_of(record) == "tester@example.com"
    assert Signers.at(project, "HEAD~").signer_of(record) is None
    for change in ({"subject": plain.tip()}, {"result": "fail"}, {"via": "agent"}, {"signature": "junk"}):
        assert signers.signer_of(record.replace(**change)) is None
    for actor in ("other@example.com", "*", "", "-f", "a\0b"):
        assert signers.signer_of(sign(project, check_record(project, actor=actor))) is None
    override = OverrideRecord.new(project, plain.tip(), gate="finish", reason="because")
    assert signers.signer_of(sign(project, override)) is None
    plain.commit({SIGNERS_PATH: f'tester@example.com valid-before="20200101" {ours}\n'})
    assert Signers.at(project, "HEAD").signer_of(record) is None


def test_a_key_with_a_passphrase_fails_at_once_without_a_terminal(project, tmp_path, monkeypatch):
    make_key(tmp_path / "locked", "a passphrase")
    monkeypatch.setenv("GITEXT_SIGNING_KEY", str(tmp_path / "locked"))
    record = check_record(project)

    with pytest.raises(EnvironmentFailure, match="passphrase"):
        sign(project, record)
    assert sign_if_possible(project, record) == record


def test_a_key_given_in_place_of_its_path_is_not_repeated(project, tmp_path, monkeypatch):
    make_key(tmp_path / "key")
    monkeypatch.setenv("GITEXT_SIGNING_KEY", (tmp_path / "key").read_text())

    with pytest.raises(EnvironmentFailure, match="must hold the path") as failure:
        sign(project, check_record(project))
    assert "BEGIN" not in failure.value.message
