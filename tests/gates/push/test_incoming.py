"""A bare repository after `init --server`, pushed to by clones that run no hooks."""

import pytest

from tests.gates.push.pushes import refused, unjudged_commit
from tests.scratch import Checkout
from tests.setup.hooked import write_hook


@pytest.fixture
def server(plain, tmp_path):
    server = Checkout.create(tmp_path / "server", "--bare")
    server.gitext("init", "--server")
    plain.git("remote", "add", "origin", server.path)
    plain.git("config", "push.default", "current")
    return server


def test_no_client_can_skip_the_rules_and_the_server_runs_no_check(plain, server, home):
    unjudged_commit(plain, "From before gitext")
    plain.configure("[checks.test]\nrun = 'touch \"$HOME/ran\"'\n").git("tag", "v1")
    plain.git("push", "origin", "main", "v1")
    published = plain.tip()

    assert "would drop commits" in refused(plain, "--force", "--no-verify", "origin", "main^:main")
    assert "cannot be deleted" in refused(plain, "origin", ":main")
    assert "cannot be moved" in refused(plain, "origin", "+main^:refs/tags/v1")
    unjudged_commit(plain, "fixup! chore: start")
    plain.git("push", "origin", "main:topic")
    assert "folded" in refused(plain)

    plain.git("reset", "--hard", published)
    plain.configure('[commit]\npreset = "off"\n')
    unjudged_commit(plain, "Anything goes")
    plain.git("push", "origin", "main:refs/elsewhere/main")
    assert "Anything goes" in refused(plain)
    assert server.tip("main") == published
    plain.git("push", "origin", "main^:main")
    plain.git("push")
    plain.configure("workflow = 7\n")
    assert "is not valid" in refused(plain)
    assert not (home / "ran").exists()


def test_notes_only_grow(plain, server):
    notes = "refs/notes/repo/checks"
    plain.git("notes", f"--ref={notes}", "add", "-m", "{}")
    plain.git("push", "origin", "main", notes)
    plain.git("notes", f"--ref={notes}", "append", "-m", '{"more":1}')
    plain.git("push", "origin", notes)

    plain.git("notes", f"--ref={notes}", "remove")

    assert "cannot be overwritten" in refused(plain, "origin", notes)
    assert "cannot be deleted" in refused(plain, "origin", f":{notes}")
    assert len(server.git("notes", f"--ref={notes}", "show", "main").split()) == 2


def test_under_pull_requests_the_default_branch_moves_on_the_server_alone(plain, server):
    plain.configure('workflow = "pull-request"\n').git("push")
    plain.commit({"a": ""}).git("push", "origin", "main:topic")

    assert "only moves through pull requests" in refused(plain)
    server.git("fetch", ".", "topic:main")
    assert server.tip("main") == plain.tip()


def test_a_protected_branch_needs_the_evidence_that_the_config_requires(plain, server):
    plain.configure("[verify]\nsigned_checks = true\n[checks.test]\nrun = 'true'\n").git("push")
    plain.commit({"a": ""}).git("push", "origin", "main:topic")

    assert "evidence" in refused(plain)


def test_the_hook_runs_beside_an_earlier_one_is_repaired_and_goes_away(plain, tmp_path, home):
    server = plain.publish(tmp_path / "server")
    hook = server.path / "hooks/pre-receive"
    write_hook(hook, '#!/bin/sh\ncat >>"$HOME/log"\n')
    theirs = hook.read_text()
    assert plain.json("init", "--server", check=False).error["code"] == "NOT_BARE"
    server.gitext("init", "--server", "--dry-run")
    assert hook.read_text() == theirs

    server.gitext("init", "--server")
    assert "pre-receive hook fires" in server.gitext("doctor").stdout
    plain.git("push", "origin", "main:topic")
    assert (home / "log").read_text().count("refs/heads/topic") == 1

    shim = server.path / "gitext/shims/pre-receive"
    shim.write_text(shim.read_text().replace("gitext_python=", "gitext_python=/gone"))
    assert "no longer installed" in refused(plain, "origin", "main:other")
    server.gitext("doctor", "--fix")
    plain.git("push", "origin", "main:other")

    server.git("config", "core.hooksPath", "/elsewhere")
    elsewhere = server.json("init", "--server", check=False).error
    assert elsewhere["code"] == "HOOKS_ELSEWHERE"
    server.run("sh", "-c", elsewhere["remediation"].partition(": ")[2])
    assert "pre-receive hook fires" in server.gitext("doctor").stdout
    assert server.json("uninstall").result["hooks"] == ["pre-receive"]
    assert hook.read_text() == theirs
