"""`import` gives a line the value that the real readers give it, or refuses the line."""

import json
import os
import random
import subprocess
import sys

import dotenv
import pytest

from gitext.errors import Refusal
from gitext.project.sealed.dotenv_files import read_dotenv

EARLIER = "HOST=db\nEMPTY=\nPRICE='5$'\n"
PIECES = [
    *"n1'\"\\$#={}~:-/!*%é",
    "${HOST}",
    "${EMPTY}",
    "${UNSET:-d}",
    "${EMPTY:-d}",
    "${UNSET:-",
    "$HOST",
    "${PRICE}",
]
PRINT_ENVIRONMENT = [sys.executable, "-c", "import json, os; print(json.dumps(dict(os.environ)))"]


@pytest.fixture
def accepted(tmp_path):
    """Writes the random lines that are not refused to one file, and gives their values."""
    chance, text = random.Random(7), EARLIER
    for number in range(2000):
        quote = chance.choice(["", "'", '"'])
        line = f"V{number}={quote}{''.join(chance.choices(PIECES, k=chance.randrange(5)))}{quote}\n"
        try:
            read_dotenv(EARLIER + line)
        except Refusal:
            continue
        # Node's dotenv-expand expands in single quotes too, which no writer of a password hash means.
        if not (quote == "'" and "$" in line):
            text += line
    (tmp_path / ".env").write_text(text)
    values = read_dotenv(text)
    assert len(values) > 700
    return values


def differences(values, read):
    return {name: (value, read.get(name)) for name, value in values.items() if read.get(name) != value}


def environment_after(words, folder):
    printed = subprocess.check_output([*words, *PRINT_ENVIRONMENT], cwd=folder, env={"PATH": os.environ["PATH"]})
    return json.loads(printed)


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_shells_agree_with_whatever_is_imported(accepted, tmp_path, shell):
    assert not differences(accepted, environment_after([shell, "-aec", '. ./.env; exec "$@"', shell], tmp_path))


def test_python_dotenv_agrees_with_whatever_is_imported(accepted, tmp_path):
    assert not differences(accepted, dotenv.dotenv_values(tmp_path / ".env"))


def test_nodes_dotenv_expand_agrees_with_whatever_is_imported(accepted, tmp_path, tool):
    assert not differences(accepted, environment_after([tool("dotenv"), "--"], tmp_path))


def test_a_file_is_read_as_people_write_it():
    lines = [
        "# note",
        " export A = one two # why",
        'B="x',
        '${A}"',
        "HASH='$2y$10$abc'",
        "URL=postgres://db/app?ssl=1&pool=5",
        "PORT=${PORT:-80}",
        "C=first",
        "C=",
    ]

    assert read_dotenv("\r\n".join(lines)) == {
        "A": "one two",
        "B": "x\none two",
        "HASH": "$2y$10$abc",
        "URL": "postgres://db/app?ssl=1&pool=5",
        "PORT": "80",
        "C": "",
    }


@pytest.mark.parametrize(
    "line",
    [
        "V=${V:-${HOST}-eu}",
        "V=${HOST-x}",
        "V=${HOME}",
        "V=${LATER:-x}",
        "HOST=${HOST}2",
        "V=pa$$word",
        "V=$(id)",
        "V='${HOST}'",
        "V='$HOST'",
        r'V="a\nb"',
        r"V=C:\new",
        "V=a#b",
        'V="a"#b',
        'V={"a":1}',
        "V=~/data",
        "export V=1 W=2",
        "export V=1;",
        "V=encrypted:" + "Ab1+" * 20,
    ],
)
def test_a_line_that_readers_disagree_on_is_refused(line):
    with pytest.raises(Refusal, match="line 4 ") as refused:
        read_dotenv(f"{EARLIER}{line}\nLATER=1\n")

    assert line.partition("=")[2] not in refused.value.message


def test_every_doubtful_line_is_named_at_once_and_nothing_is_stored(sealed):
    before = sealed.read(".repo/env.toml")

    refused = sealed.json("env", "import", "--scope", "dev", stdin="A=hunter$2\nB=${A}\n\nC=hunter#2\n", check=False)

    assert refused.error["fields"]["lines"] == [1, 4]
    assert "hunter" not in refused.stdout
    assert sealed.read(".repo/env.toml") == before
