"""Packages: installing them, refusing damaged ones, and their checks at the gates."""

import pytest

from gitext.checks.commands import catalog, named, package_installs
from gitext.errors import GitextError
from gitext.project.packages import installed
from tests.scratch import Checkout

MANIFEST = """\
name: {name}
version: 0.1.0
commands:
  hello:
    run: '"$AW_PACKAGE_DIR/hello.sh"'
checks:
  tidy:
    run: sh "$GITEXT_PACKAGE_DIR/tidy.sh"
    paths: ["*.md"]
    stages: [{stages}]
"""


def package(folder, name="tools", stages="finish, push"):
    source = Checkout(folder).write(
        {
            "package.yaml": MANIFEST.format(name=name, stages=stages),
            "hello.sh": '#!/bin/sh\necho "hello $1"\n',
            "tidy.sh": "! grep mess README.md\n",
        }
    )
    (folder / "hello.sh").chmod(0o755)
    return source


def test_a_git_package_is_pinned_survives_autocrlf_and_can_be_updated_and_removed(plain, tmp_path):
    source = Checkout.create(tmp_path / "source")
    package(source.path / "tools").git("add", ".")
    source.commit({"other": ""})
    arguments = ("install", source.path.as_uri(), "--ref", "main", "--subdir", "tools")

    plain.gitext(*arguments, "--dry-run")
    assert not (plain.path / ".repo").exists()
    assert plain.json(*arguments).result["lock"]["commit"] == source.tip()
    plain.git("add", ".repo")
    clone = plain.configure("").clone(tmp_path / "clone", "--config", "core.autocrlf=true")
    source.commit({"tools/hello.sh": "#!/bin/sh\necho newer\n"})

    assert clone.gitext("run", "tools:hello", "--", "you").stdout == "hello you\n"
    clone.gitext("install", "--update", "tools")
    assert clone.gitext("run", "tools:hello").stdout == "newer\n"
    clone.gitext("install", "--remove", "tools")
    assert clone.json("run").result["commands"] == []


def test_a_modified_package_is_refused_alone_and_its_edits_are_kept(project, plain, tmp_path):
    for name in ("tools", "other"):
        package_installs.install(project, str(package(tmp_path / name, name).path), None, "", dry_run=False)
    trusted = project.checkout_config()
    plain.write({".repo/packages/tools/tidy.sh": "true\n", ".repo/packages/other/tidy.sh": "! grep mess README.md\r\n"})

    assert list(catalog.read(project).commands) == ["other:hello"]
    assert plain.json("run", "tools:hello", check=False).error["code"] == "PACKAGE_INVALID"
    assert plain.gitext("check", "tools:tidy", check=False).status == 1
    with pytest.raises(GitextError, match="was not run"):
        named.run(project, trusted, "tools:hello", str(plain.path), {})
    plain.gitext("install", "--update", "tools")
    plain.gitext("check")
    assert [it.read_text() for it in plain.path.glob(".git/gitext/modified-packages/*/tools/tidy.sh")] == ["true\n"]


@pytest.mark.parametrize(
    ("damage", "ref", "subdir", "cause"),
    [
        ("link", None, "", "symbolic link"),
        ("link", "main", "", "symbolic link"),
        ("link", None, "link", "symbolic link"),
        ({}, None, "../source", "leaves"),
        ({}, "--upload-pack=x", "", "not a branch"),
        ({}, "missing", "", "missing"),
        ({"package.yaml": "name: ../out"}, None, "", "name: String should match"),
        ({"package.yaml": "name: [a"}, None, "", "not valid YAML"),
        ({"package.yaml": None}, None, "", "no package.yaml"),
    ],
)
def test_a_bad_package_changes_nothing(project, plain, tmp_path, damage, ref, subdir, cause):
    source = package(Checkout.create(tmp_path / "source").path)
    if damage == "link":
        (source.path / "link").symlink_to(tmp_path)
    else:
        source.write(damage)
    source.git("add", ".")
    source.commit({"other": ""})

    with pytest.raises(GitextError, match=cause):
        package_installs.install(project, str(source.path), ref, subdir, dry_run=False)
    assert not (plain.path / ".repo").exists()


def test_a_packages_check_guards_the_default_branch_and_no_branch_can_drop_it(repo, tmp_path):
    adding = repo.worktree("adding")
    adding.gitext("install", package(tmp_path / "source").path)
    adding.git("add", ".repo")
    assert [check["name"] for check in adding.commit({"a": ""}).finish().result["checks"]] == ["tools:tidy"]

    messy = repo.worktree("messy").commit({"README.md": "mess"})
    assert "tools:tidy" in messy.finish(check=False).stdout
    messy.commit({".repo/packages/tools/tidy.sh": "true\n"})
    assert "is refused" in messy.finish(check=False).stdout
    messy.git("rm", "-rq", ".repo/packages")
    assert messy.commit({"b": ""}).finish(check=False).status == 1
    assert repo.read("README.md", "main") == "A project.\n"


def test_a_packages_commit_check_runs_on_commit(repo, tmp_path):
    work = repo.worktree("work")
    work.gitext("install", package(tmp_path / "source", stages="commit").path)
    work.git("add", ".repo")
    work.commit({"a": ""}).finish()

    messy = repo.worktree("messy").write({"README.md": "mess"})

    assert "tools:tidy" in messy.run("git", "commit", "-am", "feat: make a mess", check=False).stderr


def test_a_push_that_drops_a_package_must_still_pass_its_check(plain, tmp_path):
    plain.gitext("install", package(tmp_path / "source").path)
    plain.git("add", ".repo")
    plain.adopt('workflow = "main"').publish(tmp_path / "remote")
    plain.git("rm", "-rq", ".repo/packages")

    refused = plain.commit({"README.md": "mess"}).run("git", "push", check=False)

    assert refused.status != 0
    assert "tools:tidy" in refused.stderr
    assert "This push changes .repo/packages, so" in refused.stderr


def test_the_hint_removes_a_stray_folder_whatever_its_name(plain, project):
    plain.write({".repo/packages/my $(tools)/package.yaml": ""})
    (stray,) = installed.on_disk(str(plain.path), project.cache)

    plain.run("sh", "-c", stray.repair.replace("git repo", "git-repo"))

    assert not (plain.path / ".repo/packages").exists()
