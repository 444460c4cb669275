import os
import random
import string
import sysconfig

import pytest

from gitext.policy.secrets import secrets_in
from tests.landing.stories import branch


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(seed).choices(alphabet, k=length))


TOKEN = "ghp_" + noise(36)


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        (f'token = "{TOKEN}"', ["GitHub token"]),
        ("id=AKIA" + noise(16, string.ascii_uppercase), ["AWS access key"]),
        ("sk-ant-api03-" + noise(95), ["Anthropic key"]),
        ('{"key": "-----BEGIN PRIVATE KEY-----\\n' + noise(64) + '\\n"}', ["private key"]),
        ("AKIAIOSFODNN7EXAMPLE and ghp_" + "x" * 36, []),
        ('if "-----BEGIN RSA PRIVATE KEY-----" in text:', []),
        ("task-proj-" + noise(60), []),
    ],
)
def test_only_a_secrets_own_shape_counts(text, kinds):
    assert [secret.kind for secret in secrets_in(text.encode())] == kinds


def test_pythons_standard_library_has_none_outside_its_test_keys():
    root = sysconfig.get_path("stdlib")
    found = []
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in ("site-packages", "dist-packages", "__pycache__")]
        for name in (name for name in names if not name.endswith((".pem", ".so", ".a", ".whl"))):
            with open(os.path.join(folder, name), "rb") as file:
                found += [name for _ in secrets_in(file.read())]

    assert found == []


def test_a_secret_is_refused_even_if_a_later_commit_removes_it(repo, tmp_path):
    remote = repo.publish(tmp_path / "remote.git")
    work = branch(repo, "work", {"a.env": f"A=1\nTOKEN={TOKEN}\n".encode("utf-16"), ".gitattributes": "* -diff\n"})
    adding = work.tip()
    work.commit({"a.env": None}).git("tag", "v1")

    refused = work.finish(check=False)

    assert refused.error["fields"]["findings"] == [
        {"commit": adding, "path": "a.env", "line": 2, "kind": "GitHub token"}
    ]
    for target in ("wt/work", "v1", "HEAD:refs/for/main"):
        pushed = work.run("git", "push", "origin", target, check=False)
        assert (pushed.status, "a.env:2" in pushed.stderr, TOKEN in pushed.stderr + refused.stdout) == (1, True, False)
    assert work.json("verify", "main..HEAD", check=False).error["code"] == "SECRET_FOUND"
    assert remote.git("for-each-ref", "--contains", remote.tip(), "--format=%(refname)") == "refs/heads/main"


def test_a_marked_secret_passes_and_one_that_only_moves_is_not_new(plain, tmp_path):
    for name in ("old", "new"):
        plain.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name)
    repo = plain.commit({"old.key": (tmp_path / "old").read_text()}).adopt('[secrets]\nallow = ["tests/keys"]')
    work = branch(repo, "work", {"old.key": None, "moved.key": f"# Ours.\n{repo.read('old.key')}", "a.py": TOKEN})
    assert [it["path"] for it in work.finish(check=False).error["fields"]["findings"]] == ["a.py"]

    work.commit({"a.py": f"# gitext:allow-secret\n{TOKEN}", "tests/keys/a": "ghp_" + noise(36, seed=1)}).finish()

    another = branch(repo, "another", {"new.key": (tmp_path / "new").read_text()})
    assert another.finish(check=False).error["code"] == "SECRET_FOUND"


def test_a_secret_added_inside_a_merge_is_found(repo):
    work = branch(repo, "work")
    branch(repo, "other").finish()
    work.git("merge", "-q", "--no-commit", "main")
    work.commit({"a.txt": TOKEN}, "Merge main")

    assert work.finish(check=False).error["code"] == "SECRET_FOUND"


def test_an_age_key_is_the_same_secret_whatever_follows_it():
    key = "AGE-SECRET-KEY-1" + noise(58, string.ascii_uppercase)

    assert len({secret.body for text in (key, f"{key}\nmore") for secret in secrets_in(text.encode())}) == 1


def test_a_secret_in_a_commits_message_is_refused_until_it_is_reworded_or_marked(repo, tmp_path):
    repo.publish(tmp_path / "remote.git")
    work = repo.worktree("work").commit({"a": "1"}, "feat: add a\n\ngitext:allow-secret")
    work.commit({"b": "1"}, f"feat: add b\n\nIt logs in with {TOKEN}")

    refused = work.finish(check=False).error

    assert refused["fields"]["findings"] == [{"commit": work.tip(), "path": None, "line": 3, "kind": "GitHub token"}]
    assert refused["remediation"].startswith("Reword")
    assert "its message:3" in work.run("git", "push", "origin", "wt/work", check=False).stderr
    assert work.json("verify", "main..HEAD", check=False).error["code"] == "SECRET_FOUND"
    work.git("commit", "--amend", "-m", f"feat: add b\n\ngitext:allow-secret\nIt logs in with {TOKEN}")
    work.finish()


def test_a_secret_in_a_tags_message_is_refused_by_the_client_and_the_server(repo, tmp_path):
    remote = repo.publish(tmp_path / "remote.git")
    remote.gitext("init", "--server")
    repo.git("tag", "-am", f"A release\n\n{TOKEN}", "v1")
    repo.git("tag", "-am", "Around it", "outer", "v1")

    for arguments in (["v1"], ["outer"], ["v1", "--no-verify"]):
        pushed = repo.run("git", "push", "origin", *arguments, check=False)
        assert (pushed.status, "line 3: GitHub token" in pushed.stderr, TOKEN in pushed.stderr) == (1, True, False)
        assert ("remote:" in pushed.stderr) == ("--no-verify" in arguments)

    repo.git("tag", "--force", "--annotate", "v1", "v1^{}", "-m", "A release")
    repo.git("push", "origin", "v1")


def test_a_secret_that_only_a_graft_would_send_is_refused(repo, tmp_path):
    repo.publish(tmp_path / "remote.git")
    private = repo.git("commit-tree", "-m", TOKEN, "main^{tree}")
    work = branch(repo, "work")
    repo.write({".git/info/grafts": f"{work.tip()} {repo.tip()} {private}\n"})

    assert f"{private[:12]} its message:1" in work.run("git", "push", "origin", "wt/work", check=False).stderr
