"""Kept folders make a run quicker, and never change its verdict."""

import json
import os
import pwd

import pytest

CARGO_MANIFEST = '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n'
BUILD_SCRIPT = 'fn main() { std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", "fn main() {}").unwrap(); }'


@pytest.fixture
def crate(plain, tool, monkeypatch):
    tool("cargo")
    # Where rustup installed it, the toolchain is in the real home folder.
    monkeypatch.setenv("RUSTUP_HOME", f"{pwd.getpwuid(os.getuid()).pw_dir}/.rustup")
    return plain.commit({"Cargo.toml": CARGO_MANIFEST, "src/lib.rs": "", "src/bin/tool.rs": "fn main() {}"})


def test_cargo_builds_incrementally_but_the_program_of_a_renamed_source_is_gone(crate, gate, config):
    building = config("cargo build --offline -v 2> ~/log && target/debug/tool")
    assert gate(building).passed

    crate.commit({"src/bin/tool.rs": "fn main() { }"})
    assert gate(building).passed
    assert "--crate-name app" not in crate.run("sh", "-c", "cat ~/log").stdout

    crate.commit({"src/bin/tool.rs": None, "src/bin/other.rs": "fn main() {}"})
    assert gate(building).exit_status == 127


def test_what_a_build_script_no_longer_writes_is_gone(crate, gate, config):
    crate.commit({"build.rs": BUILD_SCRIPT, "src/bin/tool.rs": 'include!(concat!(env!("OUT_DIR"), "/made.rs"));'})
    assert gate(config("cargo build --offline")).passed

    crate.commit({"build.rs": "fn main() {}"})

    assert "made.rs" in gate(config("cargo build --offline")).tail


def test_a_target_folder_that_is_not_cargos_is_kept_only_on_request(gate, config):
    leaving = "test ! -e target && mkdir target"

    assert [gate(config(f"{leaving} # {run}")).passed for run in (1, 2)] == [True, True]
    assert not gate(config(leaving, keep=("target",))).passed


def test_an_edited_patch_is_applied_to_fresh_packages(plain, gate, config):
    patching = "mkdir -p node_modules; cat patches/* >> node_modules/left-pad"
    patched = config("cmp patches/* node_modules/left-pad", setup=patching, setup_paths=())
    plain.commit({"patches/left-pad+1.3.0.patch": "one"})
    assert gate(patched).passed

    plain.commit({"patches/left-pad+1.3.0.patch": "two"})

    assert gate(patched).passed


def test_a_setup_script_that_builds_into_a_kept_folder_follows_the_source(plain, gate, config):
    plain.commit({"build.sh": "mkdir -p node_modules; cp -R src node_modules", "src/a": "one", "src/b": ""})
    building = config("diff -r src node_modules/src", setup="sh build.sh")
    assert gate(building).passed

    for change in ({"src/a": "two"}, {"src/b": None}):
        plain.commit(change)
        assert gate(building).passed


@pytest.mark.parametrize(("script", "installs"), [("cp README.md node_modules", 2), ("patch-package || true", 1)])
def test_npm_installs_again_only_if_a_script_may_build_from_the_source(
    plain, gate, config, tool, home, script, installs
):
    tool("npm")
    plain.commit({"package.json": json.dumps({"scripts": {"postinstall": script}})})
    installing = config("true", setup="npm install --offline --no-package-lock")
    shell = home / "shell"
    (home / ".npmrc").write_text(f"script-shell={shell}\nupdate-notifier=false\naudit=false\n")
    shell.write_text('#!/bin/sh\necho >> ~/installs; mkdir -p node_modules; exec sh "$@"\n')
    shell.chmod(0o755)
    assert gate(installing).passed

    plain.commit({"README.md": "Changed.\n"})

    assert gate(installing).passed
    assert len((home / "installs").read_text()) == installs


@pytest.mark.parametrize("leftover", ["node_modules/.cache", "node_modules/extra", ".venv/lib/python3/site-packages/x"])
def test_what_a_check_adds_to_the_installed_packages_is_gone(plain, gate, config, leftover):
    setup = "mkdir -p node_modules .venv/lib/python3/site-packages; touch .venv/pyvenv.cfg"
    adding = config(f"mkdir {leftover}", setup=setup, setup_paths=())
    assert gate(adding).passed

    plain.commit({"README.md": "Changed.\n"})

    assert gate(adding).passed


def test_no_cache_starts_from_nothing_kept(plain):
    plain.configure("worktree.keep = ['built']\nchecks.test.run = 'mkdir built'").gitext("check", "--clean")

    assert plain.gitext("check", "--clean", "--no-cache").status == 0
