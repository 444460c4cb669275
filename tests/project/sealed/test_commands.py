"""`git repo env`, as one person and as a team."""

import base64
import shlex
import subprocess
import sys
import tomllib

import pyrage
import pytest

from tests.scratch import wait_until

FILE = ".repo/env.toml"
SECRET = "correct horse battery staple é"


def put(repo, name, scope, value=SECRET, *options, **settings):
    return repo.json("env", "set", name, "--scope", scope, *options, stdin=f"{value}\n", **settings)


def get(repo, name, scope, **settings):
    return repo.json("env", "get", name, "--scope", scope, "--reveal", **settings)


def test_a_value_is_sealed_and_reaches_only_those_who_ask(sealed, home):
    [key_file] = (home / ".config/gitext/keys").iterdir()
    key = key_file.read_text()
    assert key_file.stat().st_mode & 0o777 == 0o600
    assert sealed.json("env", "init").result["new_key_file"] is None
    assert key_file.read_text() == key
    sealed.write({FILE: "\ufeff# ours\r\n" + sealed.read(FILE).replace("\n", "\r\n") + 'WORD = "x" # why\r\n'})

    put(sealed, "WORD", "prod")
    put(sealed, "WORD", "global", "\x1b\x7f", "--plain")

    stored = (sealed.path / FILE).read_bytes().decode()
    assert stored.startswith("\ufeff# ours\r\n") and stored.endswith("} # why\r\n") and "horse" not in stored
    assert sealed.gitext("env", "get", "WORD", "--scope", "prod").stdout == "corr…••••\n"
    assert get(sealed, "WORD", "dev").result["value"] == "\x1b\x7f"

    key_file.unlink()
    assert get(sealed, "WORD", "prod", check=False).error["code"] == "ENV_KEY_MISSING"
    script = "import os; from gitext import env; print(env.current['WORD'], 'GITEXT_ENV_KEY' in os.environ); exit(7)"
    words = ("env", "run", "--scope", "prod", "--", sys.executable, "-c", script)
    ran = sealed.gitext(*words, env={"GITEXT_ENV_KEY": key}, check=False)
    assert (ran.status, ran.stdout) == (7, f"{SECRET} False\n")

    stranger = str(pyrage.x25519.Identity.generate())
    assert sealed.json("env", "key", "import", stdin=stranger, check=False).error["code"] == "ENV_KEY_WRONG"
    sealed.gitext("env", "key", "import", stdin=key)
    assert sealed.run(sys.executable, "-c", script, env={"GITEXT_ENV": "prod"}, check=False).stdout == ran.stdout
    sealed.gitext("env", "rm", "WORD", "--scope", "prod")
    assert sealed.json("env", "ls").result["values"] == [{"name": "WORD", "scope": "global", "kind": "plain"}]


def test_bad_input_changes_nothing_and_is_not_repeated(sealed):
    before = sealed.read(FILE)
    for words, value in [
        (["set", "A=hunter2"], "x"),
        (["set", "A", "hunter2"], "x"),
        (["set", "A", "--hunter2"], "x"),
        (["set", "A"], ""),
        (["set", "A"], "hunter2\0"),
        (["set", "DB_PASSWORD", "--plain"], "hunter2"),
        (["import"], 'A=1\nB="hunter2\n'),
        (["key", "add", "bob", "hunter2"], ""),
    ]:
        refused = sealed.gitext("env", *words, "--scope", "dev", stdin=value, check=False)
        assert refused.status in (1, 2) and "hunter2" not in refused.stderr, words
    assert sealed.read(FILE) == before


def test_a_teammate_reads_their_scopes_until_removed(sealed, tmp_path):
    sealed.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "bob")
    bob = {"env": {"GITEXT_ENV_KEY": (tmp_path / "bob").read_text()}, "check": False}
    for scope in ("global", "dev", "prod"):
        put(sealed, scope.upper(), scope)

    sealed.gitext("env", "key", "add", "bob", (tmp_path / "bob.pub").read_text())
    assert get(sealed, "DEV", "dev", **bob).result["value"] == SECRET
    assert get(sealed, "PROD", "prod", **bob).error["code"] == "ENV_KEY_WRONG"
    [sealed_for_bob] = [line for line in sealed.read(FILE).splitlines() if line.startswith("DEV")]

    assert sealed.json("env", "key", "remove", "bob").result["rotate"] == ["global.GLOBAL", "dev.DEV"]
    assert get(sealed, "DEV", "dev", **bob).error["code"] == "ENV_KEY_WRONG"
    assert sealed.json("env", "key", "remove", "tester@example.com", check=False).error["code"] == "ENV_NO_RECIPIENT"

    # A branch from before the removal brings in a value that the removed key still opens.
    sealed.write({FILE: sealed.read(FILE).replace("[dev]\n", f"[dev]\nOLD_{sealed_for_bob}\n")})
    assert "dev.OLD_DEV is not sealed for" in sealed.json("env", "check", check=False).stdout
    assert sealed.json("env", "key", "reseal").result["resealed"] == ["dev.OLD_DEV"]
    assert get(sealed, "OLD_DEV", "dev", **bob).status == 4


def test_age_opens_our_values_and_we_open_its(sealed, home, tool):
    put(sealed, "OURS", "dev")
    stored = tomllib.loads(sealed.read(FILE))
    [key_file] = (home / ".config/gitext/keys").iterdir()
    ours = base64.b64decode(stored["dev"]["OURS"]["sealed"])
    assert subprocess.check_output([tool("age"), "-d", "-i", key_file], input=ours).decode() == SECRET

    public = stored["recipients"]["tester@example.com"]["key"]
    theirs = subprocess.check_output([tool("age"), "-r", public], input=b"from age")
    lines = [f'V{cut} = {{ sealed = "{base64.b64encode(theirs[:cut]).decode()}" }}\n' for cut in (9, 204, 999)]
    sealed.write({FILE: sealed.read(FILE) + "".join(lines)})
    assert get(sealed, "V999", "prod").result["value"] == "from age"
    for cut_short in ("V9", "V204"):
        assert get(sealed, cut_short, "prod", check=False).error["code"] == "ENV_DAMAGED"


def test_the_check_finds_plain_credentials_and_missing_names(sealed):
    sealed.gitext("env", "import", "--scope", "dev", "--plain", stdin="\ufeffHOST=a\r\nAPI_TOKEN=hunter2\r\n")
    sealed.write({FILE: sealed.read(FILE) + 'API_TOKEN = "hunter2"\n'})

    refused = sealed.json("env", "check", check=False)

    assert [fault.split()[0] for fault in refused.error["fields"]["faults"]] == ["prod.API_TOKEN", "prod.HOST"]
    assert "hunter2" not in refused.stdout
    put(sealed, "API_TOKEN", "prod", "hunter2", "--not-secret")
    put(sealed, "HOST", "global", "b", "--plain")
    sealed.gitext("env", "check")


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_ci_gets_a_key_of_its_own(sealed, forge, tmp_path, kind):
    put(sealed, "WORD", "dev")
    mock = forge(sealed, sealed.publish(tmp_path / "remote.git"), kind)
    before = sealed.read(FILE)
    sealed.gitext("env", "key", "ci", "--dry-run")
    assert not mock.requests
    assert sealed.gitext("env", "key", "ci", check=False).status == 4
    assert sealed.read(FILE) == before

    def answer(request):
        if request.path.endswith("/public-key"):
            return 200, {"key_id": "1", "key": base64.b64encode(bytes(range(32))).decode()}, {}
        return (201, {}, {}) if request.path.endswith(("/secrets/GITEXT_ENV_KEY", "/variables")) else None

    mock.before_answer = answer
    done = sealed.gitext("env", "key", "ci")

    assert "AGE-SECRET" not in done.stdout + done.stderr
    sent = mock.requests[-1].body
    if kind == "gitlab":
        assert get(sealed, "WORD", "dev", env={"GITEXT_ENV_KEY": sent["value"]}).result["value"] == SECRET
    else:
        # An age key has 74 characters, and GitHub's sealed box adds 48 bytes.
        assert len(base64.b64decode(sent["encrypted_value"])) == 74 + 48


def test_ending_a_run_ends_the_command_that_holds_the_values(sealed):
    running = sealed.start("git-repo", "env", "run", "--json", "--", "sh", "-c", "sleep 20 & touch up; wait")
    wait_until((sealed.path / "up").exists)

    running.process.terminate()

    assert running.wait(check=False).status == 143


def test_an_edit_keeps_the_files_permissions(sealed):
    (sealed.path / FILE).chmod(0o600)

    sealed.gitext("env", "set", "WORD", "--scope", "dev", stdin=SECRET)

    assert (sealed.path / FILE).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("address", [None, "1+o'bot[bot]@example.com"])
def test_the_command_that_init_gives_a_second_machine_adds_its_key_beside_the_first(sealed, tmp_path, address):
    sealed.gitext("env", "set", "TOKEN", "--scope", "global", stdin=SECRET)
    laptop = {"XDG_CONFIG_HOME": str(tmp_path / "laptop")} | ({"GIT_AUTHOR_EMAIL": address} if address else {})

    advice = sealed.gitext("env", "init", env=laptop).stdout.partition("Ask a recipient to run: ")[2]
    sealed.gitext(*shlex.split(advice)[2:])

    for machine in (laptop, None):
        assert sealed.run("git-repo", "env", "run", "--", "printenv", "TOKEN", env=machine).stdout == f"{SECRET}\n"
