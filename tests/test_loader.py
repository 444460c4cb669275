import os
import py_compile
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gitext

PROGRAM = """
import sys; sys.path.insert(0, sys.argv[1])
from gitext import loader; loader.install()
from gitext.part import piece
print(piece.WORD, type(piece.__loader__).__name__, piece.__file__)
"""


@pytest.fixture
def piece(tmp_path):
    (tmp_path / "gitext/part").mkdir(parents=True)
    shutil.copy(Path(gitext.__file__).with_name("loader.py"), tmp_path / "gitext")
    for package in ("gitext", "gitext/part"):
        (tmp_path / package / "__init__.py").touch()
    piece = tmp_path / "gitext/part/piece.py"
    piece.write_text("WORD = 'old'")
    return piece


def imported(piece):
    word, loader, path = subprocess.check_output([sys.executable, "-S", "-c", PROGRAM, piece.parents[2]]).split()
    assert os.fsdecode(path) == str(piece)
    return word.decode(), loader == b"BytecodeLoader"


def test_current_bytecode_is_loaded_directly_and_an_edit_never_is_missed(piece):
    assert imported(piece) == ("old", False)
    assert imported(piece) == ("old", True)

    piece.write_text("WORD = 'new'")
    os.utime(piece, (1, 1))
    assert imported(piece) == ("new", False)
    piece.write_text("WORD = 'longer'")
    os.utime(piece, (1, 1))
    assert imported(piece) == ("longer", False)
    assert imported(piece) == ("longer", True)


def test_bytecode_that_a_packager_checks_by_hash_is_left_to_python(piece):
    py_compile.compile(piece, invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH)

    assert imported(piece) == ("old", False)
