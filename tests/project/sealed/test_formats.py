"""What `export` writes, the real readers read back."""

import json
import random
import subprocess
import sys

import dotenv
import pytest

from gitext.errors import Refusal
from gitext.project.credentials import why_credential
from gitext.project.sealed import formats

PIECES = [*"ab n'\"`\\$#={}\n\r\té😀!\x1b\u2028\xa0", "${HOME}", "$(id)", "\\n", "export ", "B=1"]
PRINT_ENVIRONMENT = "import json, os; print(json.dumps(dict(os.environ)))"


def samples():
    chance = random.Random(7)
    return {f"V{number}": "".join(chance.choices(PIECES, k=chance.randrange(7))) for number in range(3000)}


def fit_for_dotenv():
    kept = {}
    for name, value in samples().items():
        try:
            formats.export({name: value}, "dotenv")
        except Refusal:
            continue
        kept[name] = value
    assert len(kept) > 1500
    return kept


def differences(values, read):
    return {value: read.get(name) for name, value in values.items() if read.get(name) != value}


def test_json_holds_every_value():
    assert json.loads(formats.export(samples(), "json")) == samples()


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_shells_read_every_value_back(shell, tmp_path):
    (tmp_path / "values").write_bytes(formats.export(samples(), "shell").encode())
    words = [shell, "-c", '. ./values; exec "$@"', shell, sys.executable, "-c", PRINT_ENVIRONMENT]
    assert not differences(samples(), json.loads(subprocess.check_output(words, cwd=tmp_path)))


def test_python_dotenv_reads_back_whatever_is_not_refused(tmp_path):
    values = fit_for_dotenv()
    (tmp_path / ".env").write_bytes(formats.export(values, "dotenv").encode())
    assert not differences(values, dotenv.dotenv_values(tmp_path / ".env"))


def test_node_reads_back_whatever_is_not_refused(tmp_path, tool):
    values = fit_for_dotenv()
    (tmp_path / ".env").write_bytes(formats.export(values, "dotenv").encode())
    words = [tool("node"), "--env-file=.env", "-p", "JSON.stringify(process.env)"]
    assert not differences(values, json.loads(subprocess.check_output(words, cwd=tmp_path)))


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("DB_PASSWORD", "hunter2", True),
        ("DATABASE_URL", "postgres://app:hunter2@db/app", True),
        ("STRIPE", "sk_test_abc", True),
        ("ANY", "q8Zr2LmX0vTb7KpW4nYc9HsD", True),
        ("APP_KEY", "base64:q8Zr2LmX0vTb7KpW4nYc9HsD", True),
        ("JWT_KEY", "28fa26220c1d4e5f8a9b7c6d5e4f3a2b", True),
        ("DB_PASSWORD_PROD", "hunter2", True),
        ("KMS_KEY_ID", "28fa26220c1d4e5f8a9b7c6d5e4f3a2b", False),
        ("STRIPE_API_KEY", "pk_live_q8Zr2LmX0vTb7KpW4nYc9HsD", False),
        ("ACCOUNT_ID", "28fa26220c1d4e5f8a9b7c6d5e4f3a2b", False),
        ("TOKEN_URL", "https://example.com:8443/oauth/token", False),
        ("REQUIRE_PASSWORD", "true", False),
        ("BUCKET", "AcmeWidgets-Production-Assets-2", False),
    ],
)
def test_what_looks_like_a_credential(name, value, expected):
    assert bool(why_credential(name, value)) == expected
