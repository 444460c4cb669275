import os
import random
import string
import sysconfig

import pytest

from gitext.project.secrets import secrets_in
from tests.workflow.landing.stories import branch


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(seed).choices(alphabet, k=length))


TOKEN = "ghp_" + noise(36)
JWT = f"eyJ{noise(30)}.eyJ{noise(320)}.{noise(86)}"
AWS_ID = "AKIA" + noise(16, string.ascii_uppercase)
GOOGLE_KEY = "AIza" + noise(35)
BEGIN, END = (f"-----{word} PRIVATE KEY-----" for word in ("BEGIN", "END"))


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
        (f"ghs_730114_{JWT}", ["GitHub token"]),
        (f"glcbt-{JWT} gldt-{noise(20)} glrt-t1_{noise(40)}.01.{noise(9)}", ["GitLab token"] * 3),
        (f"xoxe.xoxp-1-{noise(164)} xapp-1-A0{'B2' * 4}-{noise(13, string.digits)}-{noise(64)}", ["Slack token"] * 2),
        (f"dckr_oat_{noise(32)}", ["Docker token"]),
        (f"user%3A{TOKEN} \x1b[32m{TOKEN}", ["GitHub token"] * 2),
        ("glpat-" + "put-your-own-token-in-here", []),
        ("sk_live_" + "YourStripeSecretKeyGoesHere", []),
        ("ghp_" + string.digits + string.ascii_lowercase, []),
        (f"https://a.example/b?X-Amz-Credential={AWS_ID}%2F20240101%2Feu-west-1", []),
        (f"https://a.example/b?Expires=1&AWSAccessKeyId={AWS_ID}&Signature=c", []),
        (f"AWSAccessKeyId={AWS_ID}\nAWSSecretKey=c", ["AWS access key"]),
        (f'{{"current_key": "{GOOGLE_KEY}"}}', []),
        (f"<key>API_KEY</key>\n<string>{GOOGLE_KEY}</string>\n<key>GCM_SENDER_ID</key>", []),
        (f"{{apiKey: '{GOOGLE_KEY}', authDomain: 'a'}}", []),
        (f"{{authDomain: 'a'}}; new Gemini({{apiKey: '{GOOGLE_KEY}'}})", ["Google API key"]),
        (f'HEADING = "{BEGIN}"\nDIGEST = "{noise(64)}"', []),
        (f"{BEGIN}\n{noise(64, '0123456789abcdef')}", []),
        (f"{BEGIN}\nyours\n{END}\n-----BEGIN CERTIFICATE-----\nMIIE{noise(60)}", []),
        (f"{BEGIN}\nMIIE{noise(60)}\n...\n{END}", []),
        (f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,AB12\n\n{noise(64)}", ["private key"]),
        (f'"{BEGIN}\\n" +\n    "{noise(64)}\\n"', ["private key"]),
        (f'pem.append("{BEGIN}");\npem.append("MIIE{noise(60)}");', ["private key"]),
    ],
)
def test_only_a_secrets_own_shape_counts(text, kinds):
    assert [secret.kind for secret in secrets_in(text.encode())] == kinds


@pytest.mark.parametrize("prefix, length", [("glpat-", 20), ("sk_live_", 24), ("AIza", 35), ("npm_", 36)])
def test_a_random_token_is_not_taken_for_a_placeholder(prefix, length):
    alphabet = string.ascii_letters + string.digits + ("_-" if prefix in ("glpat-", "AIza") else "")
    tokens = [prefix + noise(length, alphabet, seed) for seed in range(2000)]

    assert len(list(secrets_in("\n".join(tokens).encode()))) == len(tokens)


def test_a_secret_is_found_in_wide_text_and_in_binary_files(repo):
    def text(seed):
        return f"A=1\n令牌是ghp_{noise(36, seed=seed)}"

    encodings = ("utf-16-le", "utf-16-be", "utf-32")
    files = {encoding: text(encoding).encode(encoding) for encoding in encodings}
    files["appended"] = b"odd" + f"A=1\r\nTOKEN=ghp_{noise(36, seed=1)}\r\n".encode("utf-16-le")
    files["database"] = b"\0\xff\n\0" + TOKEN.encode() + b"\0"

    work = branch(repo, "work", files)
    refused = work.finish(check=False)

    assert {it["path"]: it["line"] for it in refused.error["fields"]["findings"]} == dict.fromkeys(files, 2)
    assert "[secrets] allow" in work.gitext("worktree", "finish", check=False).stderr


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


def test_a_file_without_comments_gets_the_setting_that_allows_it_and_no_other(repo):
    work = repo.worktree("work").commit({"keys/[a]*{b,c}.json": f'{{"token": "{TOKEN}"}}'})

    refusal = work.gitext("worktree", "finish", check=False).stderr
    setting = next(line for line in refusal.splitlines() if "allow = " in line).partition(": ")[2]
    repo.worktree("allow").commit({".repo/config.toml": f"[secrets]\n{setting}\n"}).finish()

    assert "allow-secret" not in refusal
    assert repo.worktree("other").commit({"keys/ab.json": f"ghp_{noise(36, seed=1)}"}).finish(check=False).status == 1
    assert work.finish().status == 0
