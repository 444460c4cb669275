import pytest

from gitext.errors import GitextError
from gitext.git.refs import RefUpdate
from gitext.plans.merge import record_sync
from tests.project.sharing.team import NOTES

PLAN = "refs/repo/plans/parser"


def test_two_clones_that_wrote_offline_end_with_the_same_records(first, second, remote):
    first.record("first")
    second.record("second")
    first.gitext("sync")
    before = second.record_refs(), remote.record_refs()

    planned = second.json("sync", "--dry-run").result
    assert (planned["received"], planned["sent"]) == ([NOTES], [NOTES])
    assert (second.record_refs(), remote.record_refs()) == before

    assert second.gitext("sync").stdout == f"Received from origin: {NOTES}\nSent to origin: {NOTES}\n"
    record_sync.sync(first.project)
    assert first.reasons() == second.reasons() == remote.reasons() == {"first", "second"}
    assert first.gitext("sync").stdout == "Nothing new to exchange with origin.\n"


def test_sync_restores_what_the_remote_deleted_rewound_or_erased(first, remote):
    first.record("old")
    first.record("new")
    first.edit(PLAN, {"plan.md": b"A plan."})
    record_sync.sync(first.project)

    for loss in (
        ("update-ref", NOTES, f"{NOTES}^"),
        ("notes", f"--ref={NOTES}", "remove", "HEAD"),
        ("update-ref", "-d", NOTES),
        ("update-ref", "-d", PLAN),
    ):
        remote.git(*loss)
        assert record_sync.sync(first.project).sent
        assert first.reasons() == remote.reasons() == {"old", "new"}
        assert remote.record_refs() == first.record_refs()


def test_a_note_removed_in_a_clone_is_not_erased_on_the_remote(first, remote):
    first.record("kept")
    record_sync.sync(first.project)
    first.git("notes", f"--ref={NOTES}", "remove", "HEAD")

    assert record_sync.share(first.project) is None
    assert first.reasons() == remote.reasons() == {"kept"}


def test_notes_merge_by_object_and_keep_the_lines_that_nobody_understands(first, second):
    first.record("understood")
    second.git("notes", f"--ref={NOTES}", "add", "-m", '{"version":2,"kind":"future"}', "HEAD")
    second.edit(NOTES, {"a" * len(second.head): b"\xff broken\n" + b"x" * 70_000, "not-a-note": b"stray"})
    for clone in (first, second, first):
        record_sync.sync(clone.project)

    assert first.reasons(first.head, "a" * len(first.head)) == {"understood"}
    assert len(first.project.listener) == 1
    assert len(first.notes("overrides", "HEAD")) == 2
    assert b"\xff broken\n" in b"".join(first.files(NOTES).values())


def test_sync_touches_nothing_else_whatever_the_clones_settings(first, remote):
    first.git("tag", "-a", "-m", "local", "local")
    remote.git("tag", "theirs", "HEAD")
    for key in ("fetch.prune", "fetch.pruneTags", "push.followTags", "remote.origin.mirror"):
        first.git("config", key, "true")
    first.write({".git/hooks/pre-push": "#!/bin/sh\nexit 1\n"}).run("chmod", "+x", ".git/hooks/pre-push")
    first.record("shared")

    first.gitext("sync")

    assert remote.reasons() == {"shared"}
    assert (first.git("tag"), remote.git("tag")) == ("local", "theirs")
    assert not (first.path / ".git" / "FETCH_HEAD").exists()


@pytest.mark.parametrize("refspec", [None, "+refs/notes/*:refs/notes/*"])
def test_fetch_prune_and_gc_never_harm_records(first, remote, refspec):
    if refspec:
        first.git("config", "--add", "remote.origin.fetch", refspec)
    first.record("shared")
    record_sync.sync(first.project)
    first.record("not yet shared")
    first.edit("refs/notes/repo/local", {first.head: b"only here\n"})
    before = first.git("for-each-ref")

    first.git("fetch", "--prune")
    first.git("gc", "--quiet", "--prune=now")

    assert first.git("for-each-ref") == before
    assert record_sync.share(first.project) is None
    assert remote.reasons() == {"shared", "not yet shared"}


@pytest.mark.parametrize("option", ["--depth=1", "--filter=tree:0"])
def test_init_in_a_fresh_clone_fetches_whole_records(first, remote, member, tmp_path, option):
    remote.git("config", "uploadpack.allowFilter", "true")
    first.record("one")
    first.record("two")
    record_sync.sync(first.project)
    fresh = member(remote.clone(tmp_path / "fresh", option))

    fresh.gitext("init")
    remote.path.rename(tmp_path / "away")

    assert fresh.reasons() == {"one", "two"}
    assert "The records were not fetched" in fresh.gitext("init").stderr
    assert fresh.json("sync", check=False).status == 4


def test_a_merging_fetch_needs_no_identity_and_pushes_nothing(first, second, remote, home, member):
    first.record("first")
    record_sync.sync(first.project)
    second.record("second")
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")

    record_sync.fetch(member(second).project, remote.path.as_uri())

    assert (second.reasons(), remote.reasons()) == ({"first", "second"}, {"first"})


def test_hostile_refs_give_one_warning_and_affect_nothing_else(first, second, remote):
    second.record("sound")
    second.edit("refs/repo/clash/inner", {"a": b"a"})
    record_sync.sync(second.project)
    first.edit("refs/repo/clash", {"b": b"b"})
    first.edit(PLAN, {"plan.md": b"A plan."})
    remote.git("update-ref", "refs/repo/$(id)\u202e", "HEAD")
    remote.git("update-ref", "refs/repo/blob", "HEAD:README.md")

    done = first.json("sync")

    assert done.stderr.count("warning:") == 1 and "\u202e" not in done.stderr
    assert len(done.result["skipped"]) == 4
    assert first.reasons() == {"sound"}
    assert set(first.record_refs()) == {NOTES, PLAN, "refs/repo/clash"}
    assert PLAN in remote.record_refs()


def test_a_name_too_long_for_the_file_system_does_not_stop_the_rest(first, second, remote):
    if not (remote.path / "refs" / "heads").is_dir():
        pytest.skip("reftable has no such limit")
    second.record("sound")
    record_sync.sync(second.project)
    remote.write({"packed-refs": f"{remote.head} refs/repo/{'x' * 300}\n"})

    assert len(record_sync.sync(first.project).skipped) == 1
    assert first.reasons() == {"sound"}


def test_a_remote_that_rejects_custom_refs_still_gets_the_notes_and_the_rest_is_named(first, remote):
    remote.hook("pre-receive", "! grep -q refs/repo/")
    first.record("taken")
    first.edit(PLAN, {"plan.md": b"A plan."})

    sentence = record_sync.share(first.project)
    refusal = first.json("sync", check=False)

    assert f"origin rejected {PLAN} (pre-receive hook declined)" in sentence
    assert (refusal.status, refusal.error["fields"]["rejected"]) == (4, [PLAN])
    assert remote.reasons() == {"taken"}
    remote.hook("pre-receive", "true")
    assert record_sync.sync(first.project).sent == (PLAN,)


def test_a_branch_push_stands_when_the_remote_rejects_the_records(first, remote):
    first.gitext("init")
    remote.hook("pre-receive", "! grep -q refs/notes/")
    first.record("rejected")

    pushed = first.run("git", "push", "origin", "HEAD:refs/heads/topic")

    assert remote.tip("topic") == first.head
    assert f"origin rejected {NOTES}" in pushed.stderr


def test_share_uses_the_network_only_for_news_and_survives_a_dropped_connection(first, second, remote, tmp_path):
    second.record("second")
    record_sync.sync(second.project)
    first.record("first")
    assert record_sync.share(first.project) is None

    remote.path.rename(tmp_path / "away")
    assert record_sync.share(first.project) is None
    assert record_sync.share(first.project, remote.path.as_uri()) is None
    (tmp_path / "away").rename(remote.path)

    first.record("later")
    remote.hook("pre-receive", "kill -9 $PPID")
    assert f"Could not share {NOTES} with origin" in record_sync.share(first.project)
    remote.hook("pre-receive", "exec sleep 600")
    assert "did not answer in time" in record_sync.share(first.project, seconds=0.3)
    remote.hook("pre-receive", "true")
    assert record_sync.share(first.project) is None
    assert remote.reasons() == {"first", "second", "later"}


def test_the_remote_decides_between_two_claims(first, second, remote):
    ref = "refs/repo/claims/parser"
    claims = [RefUpdate(ref=ref, old=None, new=clone.edit(ref, {"claim": b"mine"})) for clone in (first, second)]

    assert record_sync.publish(first.project, claims[0])
    assert not record_sync.publish(second.project, claims[1])
    assert remote.tip(ref) == claims[0].new

    remote.hook("pre-receive", "exit 1")
    with pytest.raises(GitextError, match="rejected"):
        record_sync.publish(second.project, claims[1].replace(ref="refs/repo/claims/other"))


def test_sync_names_the_fix_when_there_is_no_remote_and_takes_no_remote_for_an_option(plain):
    assert plain.json("sync", check=False).error["code"] == "NO_REMOTE"
    assert plain.json("sync", "--remote=--upload-pack=touch ran", check=False).status == 4
    assert not (plain.path / "ran").exists()
