import json

import pytest

from gitext.git.history import Commit
from gitext.policy import versions
from gitext.releasing import changelog, manifests
from tests.landing.stories import branch

PYPROJECT = '[project]\nname = "notes"\nversion = "1.0.0"  # Set by release.\n'


@pytest.mark.parametrize(
    ("last", "messages", "expected"),
    [
        ("1.2.3", ["docs: a", "fix(cli): b"], "1.2.4"),
        ("1.2.3", ["fix: a", "feat: b"], "1.3.0"),
        ("1.2.3", ["refactor!: a"], "2.0.0"),
        ("1.2.3", ["fix: a\n\nBREAKING CHANGE: b"], "2.0.0"),
        ("0.2.3", ["feat!: a"], "0.3.0"),
        ("1.2.3", ["feat: a", 'Revert "feat: a"\n\nThis reverts commit 0000000.', "fix: b"], "1.2.4"),
    ],
)
def test_the_next_version_follows_from_the_commits(last, messages, expected):
    commits = [Commit(id=str(at) * 40, tree="", parents=(), message=text) for at, text in enumerate(messages)]

    assert versions.written(versions.following(versions.parsed(last), versions.entries(commits))) == expected


def test_only_the_projects_own_version_changes():
    own, other = '[[package]]\nname = "a"\nversion = "1.0.0"\n', '[[package]]\nname = "b"\nversion = "1.0.0"\n'
    package = '{\r\n\t"engines": {"version": "1.0.0"},\r\n\t"version": "1.0.0"\r\n}'
    files = {
        "pyproject.toml": PYPROJECT,
        "uv.lock": own + 'source = { editable = "." }\n' + other + 'source = { registry = "r" }\n',
        "Cargo.toml": '[package]\nversion.workspace = true\n[workspace.package]\nversion = "1.0.0"\n',
        "Cargo.lock": own + other + 'source = "registry"\n',
        "package.json": package,
        "package-lock.json": json.dumps(
            {"version": "1.0.0", "packages": {name: {"version": "1.0.0"} for name in ("", "b")}}
        ),
        "notes.py": '"""Needs 3.11.0."""\n__version__ = "1.0.0"\n',
    }

    updated = manifests.updated(files.get, "1.1.0", ["notes.py"])

    assert {name: (text.count("1.1.0"), text.replace("1.1.0", "1.0.0")) for name, text in updated.items()} == {
        name: (2 if name == "package-lock.json" else 1, text) for name, text in files.items()
    }
    assert json.loads(updated["package.json"])["version"] == "1.1.0"


def test_what_people_wrote_under_unreleased_moves_into_the_section():
    before = "# Log\n\n## Unreleased\n\nBy hand.\n\n## 1.0.0\n\nOld.\n"
    first = changelog.with_section(before, "1.0.1 - today", "### Fixes\n\n- a", replacing=None)

    assert changelog.with_section(first, "1.1.0 - today", "### Features\n\n- b", replacing="1.0.1") == (
        "# Log\n\n## Unreleased\n\n## 1.1.0 - today\n\nBy hand.\n\n### Features\n\n- b\n\n## 1.0.0\n\nOld.\n"
    )


@pytest.fixture
def released(plain, tmp_path, forge):
    def start(config):
        repo = plain.commit({"pyproject.toml": PYPROJECT}, "chore: add a manifest").adopt(config)
        remote = repo.publish(tmp_path / "remote.git")
        remote.git("tag", "v1.0.0")
        return repo, remote, forge(repo, remote)

    return start


def test_a_release_is_tagged_only_once_ci_has_passed(released):
    repo, remote, mock = released("")
    assert repo.json("release").result["state"] == "nothing"
    branch(repo, "export").finish()
    assert (repo.json("release", "--dry-run").result["tag"], repo.subjects()[-1]) == ("v1.1.0", "feat: add export")

    mock.set_ci(None, "failure")
    for _ in range(2):
        assert repo.json("release", check=False).error["code"] == "CI_FAILED"
    failed = remote.tip()
    assert (remote.subjects()[-2:], repo.git("tag")) == (["feat: add export", "chore: release 1.1.0"], "v1.0.0")

    repo.worktree("repair").commit({"export.txt": "whole"}, "fix: make it whole").finish()
    mock.set_ci(None, "success")
    mock.set_ci(failed, "failure")
    remote.write({"hooks/update": '#!/bin/sh\ntest "$1" != refs/tags/v1.1.0\n'}).run("chmod", "+x", "hooks/update")
    assert repo.json("release", check=False).status == 4
    remote.write({"hooks/update": None})

    assert repo.json("release").result["commit"] == remote.tip("v1.1.0^{commit}") == remote.tip() != failed
    assert remote.read("pyproject.toml", "v1.1.0") == PYPROJECT.replace("1.0.0", "1.1.0")
    log = remote.read("CHANGELOG.md", "v1.1.0")
    assert (log.count("## 1.1.0"), log.count("- add export"), log.count("- make it whole")) == (1, 1, 1)
    assert repo.json("release").result["state"] == "nothing"


@pytest.mark.parametrize("method", ["squash", "merge"])
def test_a_release_goes_through_a_pull_request(released, method):
    repo, remote, mock = released('workflow = "pull-request"')
    mock.set_ci(None, "success")
    mock.merge(branch(repo, "export").finish().result["pull_request"]["number"], method=method)

    assert [repo.json("release").result["state"] for _ in range(2)] == ["proposed", "proposed"]
    assert (remote.git("tag"), len(mock.pulls)) == ("v1.0.0", 2)
    mock.merge(2, method=method)

    assert repo.json("release").result["commit"] == remote.tip("v1.1.0^{commit}") == remote.tip()
    assert 'version = "1.1.0"' in repo.read("pyproject.toml")


def test_a_release_keeps_a_script_executable_and_a_link_a_link(plain):
    plain.write({"tool.sh": "VERSION=1.0.0\n", "NEWS.md": "# News\n"}).run("chmod", "+x", "tool.sh")
    (plain.path / "CHANGELOG.md").symlink_to("NEWS.md")
    plain.git("add", "--all")
    plain.git("commit", "--message", "feat: add a tool")
    repo = plain.adopt('[release]\nfiles = ["tool.sh"]')

    assert "CHANGELOG.md is a symbolic link" in repo.json("release", check=False).error["message"]

    config = '[release]\nfiles = ["tool.sh"]\nchangelog = "NEWS.md"\n'
    repo.worktree("news").commit({".repo/config.toml": config}, "chore: name the changelog").finish()
    repo.gitext("release", "--version", "1.1.0")

    assert repo.read("tool.sh", "v1.1.0").strip() == "VERSION=1.1.0"
    assert repo.git("ls-tree", "--format=%(objectmode)", "v1.1.0", "CHANGELOG.md", "tool.sh").split() == [
        "120000",
        "100755",
    ]
