import pytest

from tests.workflow.landing.stories import branch


@pytest.fixture
def encrypted(plain, tool):
    plain.run(tool("git-crypt"), "init")
    plain.commit({".gitattributes": "vault/** filter=git-crypt diff=git-crypt\n", "vault/db": "plain\n"})
    return plain.adopt('[checks.readable]\nrun = "grep -q plain vault/db"\n')


def test_worktrees_and_checks_see_the_plain_text_and_commits_stay_encrypted(encrypted):
    work = encrypted.write({"vault/db": "plain and edited\n"}).worktree("work", "--carry")
    work.commit({"vault/db": work.read("vault/db")})
    encrypted.gitext("worktree", "remove", "work")
    encrypted.gitext("worktree", "restore", "work")

    work.finish()

    assert encrypted.read("vault/db") == "plain and edited\n"
    assert encrypted.git("cat-file", "blob", "main:vault/db").startswith("\0GITCRYPT")


def test_checks_follow_a_lock_and_an_unlock_and_no_copy_of_the_key_stays(encrypted, tmp_path):
    encrypted.git("crypt", "export-key", tmp_path / "key")
    branch(encrypted, "first").finish()

    encrypted.git("crypt", "lock")
    key = (tmp_path / "key").read_bytes()
    assert not any(path.is_file() and path.read_bytes() == key for path in encrypted.path.rglob("*"))
    assert branch(encrypted, "second").finish(check=False).error["code"] == "CHECK_FAILED"
    encrypted.gitext("worktree", "remove", "second")

    encrypted.git("crypt", "unlock", tmp_path / "key")
    encrypted.gitext("worktree", "restore", "second")
    encrypted.finish("second")
    assert encrypted.read("second.txt") == "second"
