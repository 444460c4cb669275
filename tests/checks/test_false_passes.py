"""Each test is a way in which a broken tree could pass."""

import os
import shutil
import sys
import venv

import pytest

from gitext.errors import EnvironmentFailure
from tests.scratch import Checkout

PYTHON = f"{sys.executable} -S"


def environment_for(path, source):
    """A Python environment with an editable install of `source`."""
    venv.create(path, symlinks=True)
    (next(path.glob("lib/*/site-packages")) / "_app.pth").write_text(f"{source}\n")
    return {"VIRTUAL_ENV": str(path), "PATH": f"{path}/bin:{os.environ['PATH']}"}


def test_the_main_checkouts_environment_reaches_neither_setup_nor_checks(plain, gate, config, monkeypatch):
    plain.write({"src/app.py": ""})
    active = environment_for(plain.path / ".venv", plain.path / "src") | {"PYTHONPATH": str(plain.path / "src")}
    for name, value in active.items():
        monkeypatch.setenv(name, value)

    result = gate(config("python -c 'import app'", setup=f'! echo "$VIRTUAL_ENV$PATH" | grep {plain.path}'))

    assert "No module named 'app'" in result.tail


def test_an_editable_install_of_another_checkout_is_refused_with_a_fix(plain, gate, config, tmp_path, monkeypatch):
    plain.write({"src/app.py": ""})
    for name, value in environment_for(tmp_path / "shared", plain.path / "src").items():
        monkeypatch.setenv(name, value)

    with pytest.raises(EnvironmentFailure, match="another checkout") as refusal:
        gate(config("python -c 'import app'"))
    own = config("python -c 'import app'", setup='test -z "$VIRTUAL_ENV" && python -m venv --without-pip .venv')

    assert "setup = " in refusal.value.remediation
    assert "No module named 'app'" in gate(own).tail


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_node_does_not_find_the_main_checkouts_packages(plain, gate, config):
    plain.write({"node_modules/undeclared/index.js": ""}).run("node", "-e", "require('undeclared')")

    assert "Cannot find module" in gate(config("node -e \"require('undeclared')\"")).tail


def test_checks_run_outside_the_checkout_even_if_the_cache_folder_is_in_it(plain, gate, config, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(plain.path / ".cache"))

    assert gate(config(f"! pwd | grep {plain.path}")).passed


def test_leftovers_and_ignored_files_do_not_help(plain, gate, config):
    plain.commit({".gitignore": "generated\nhelper\n"}).write({"helper": ""})
    assert gate(config("mkdir -p generated/deep && git init -q nested && chmod 500 generated")).passed

    assert gate(config("test ! -e generated && test ! -e nested && test ! -e helper")).passed


def test_a_deleted_package_is_not_imported_through_its_bytecode(plain, gate, config):
    importing = config(f"{PYTHON} -c 'import pkg'")
    plain.commit({"pkg/__init__.py": "", ".gitignore": "__pycache__\n"})
    assert gate(importing).passed

    plain.commit({"pkg/__init__.py": None})

    assert gate(importing).state == "failed"


def test_a_same_size_edit_within_a_second_does_not_run_old_bytecode(plain, gate, config):
    importing = config(f"touch -t 202001010000 app.py; {PYTHON} -c 'import app'")
    plain.commit({"app.py": "assert 1"})
    assert gate(importing).passed

    plain.commit({"app.py": "assert 0"})

    assert gate(importing).state == "failed"


def test_nor_does_it_in_place(plain):
    plain.configure(f"[checks.test]\nrun = \"{PYTHON} -c 'import app'\"").write({"app.py": "assert 1"})
    os.utime(plain.path / "app.py", (1_600_000_000.1,) * 2)
    plain.gitext("check")
    os.utime(next(plain.path.glob("__pycache__/*")), (1_600_000_000.2,) * 2)

    plain.write({"app.py": "assert 0"})
    os.utime(plain.path / "app.py", (1_600_000_000.3,) * 2)

    assert plain.gitext("check", check=False).status == 1


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_is_told_to_overlook_counts_in_place(plain, flag):
    plain.configure('[checks.test]\nrun = "grep project README.md"').gitext("check")
    plain.git("update-index", flag, "README.md")

    plain.write({"README.md": "Broken.\n"})

    assert plain.gitext("check", check=False).status == 1


def test_a_dirty_submodule_counts_in_place_and_never_reaches_a_gate(plain, tmp_path):
    library = Checkout.create(tmp_path / "library").commit({"value": "bad"})
    plain.git("submodule", "add", library.path, "lib")
    plain.configure('[checks.test]\nrun = "grep good lib/value"\npaths = ["lib/value"]\ntrust_in_place = true')

    plain.write({"lib/value": "good"}).gitext("check")

    assert plain.gitext("check", "--clean", check=False).status == 1
    assert plain.write({"lib/value": "bad"}).gitext("check", check=False).status == 1


@pytest.mark.parametrize(
    "tampering",
    [
        "git update-index --assume-unchanged README.md; echo 'A cheater.' > README.md",
        "git update-index --skip-worktree README.md; rm README.md",
        "git switch -qc mine; echo cheat > README.md; git commit -qam cheat",
        "cp -p README.md old; echo 'A cheater.' > README.md; touch -r old README.md",
        "rm .git README.md; git init -q",
    ],
)
def test_a_check_that_tampers_is_stale_and_helps_no_later_one(plain, gate, config, tampering):
    plain.git("config", "core.trustctime", "false")

    assert gate(config(tampering)).state == "stale"

    assert plain.notes("checks", "HEAD^{tree}") == []
    assert gate(config(f"grep project README.md && test $(git rev-parse HEAD) = {plain.tip()}")).passed


def test_a_changed_copy_file_voids_the_pass(plain, gate, config):
    reading = config("grep good .env", copy=(".env",))
    plain.commit({".gitignore": ".env\n"}).write({".env": "good"})
    assert gate(reading).passed

    plain.write({".env": "bad"})

    assert gate(reading).state == "failed"


BACKEND = """\
import zipfile
def build_wheel(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(f"{folder}/app-1-py3-none-any.whl", "w") as wheel:
        wheel.write("code/app.py", "app.py")
        wheel.writestr("app-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: app\\nVersion: 1\\n")
        wheel.writestr("app-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("app-1.dist-info/RECORD", "app.py,,\\n")
    return "app-1-py3-none-any.whl"
"""


def test_a_project_that_is_installed_as_a_copy_is_installed_again(plain, gate, config):
    if not shutil.which("uv"):
        pytest.skip("needs uv")
    manifest = '[project]\nname = "app"\nversion = "1"\n'
    manifest += '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    plain.commit({"pyproject.toml": manifest, "backend.py": BACKEND, "code/app.py": "assert 1"})
    plain.run("uv", "lock", "-q", "--offline")
    plain.commit({"uv.lock": plain.read("uv.lock")})
    importing = config("python -c 'import app'", setup="uv sync --offline --no-editable")
    assert gate(importing).passed

    plain.commit({"code/app.py": "assert 0"})

    assert "AssertionError" in gate(importing).tail


@pytest.mark.parametrize(("hidden", "new"), [("part", "part/inner"), ("part/inner", "part")])
def test_an_overlooked_file_may_change_places_with_a_folder(plain, hidden, new):
    plain.commit({hidden: "old"}).configure(f'[checks.test]\nrun = "grep new {new}"')
    plain.git("update-index", "--assume-unchanged", hidden)
    plain.run("rm", "-r", "part")

    assert plain.write({new: "new"}).gitext("check").status == 0


def test_an_editable_install_is_built_again_when_a_native_source_changes(plain, gate, config, tool):
    tool("uv")
    manifest = '[project]\nname = "app"\nversion = "1"\n'
    manifest += '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    backend = BACKEND.replace("build_wheel", "build_editable").replace("code/app.py", "code/app.c")
    plain.commit({"pyproject.toml": manifest, "backend.py": backend, "code/app.c": "assert 1"})
    plain.run("uv", "lock", "-q", "--offline")
    plain.commit({"uv.lock": plain.read("uv.lock")})
    importing = config("python -c 'import app'", setup="uv sync --offline")
    assert gate(importing).passed

    plain.commit({"code/app.c": "assert 0"})

    assert "AssertionError" in gate(importing).tail
