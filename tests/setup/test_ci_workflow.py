"""`init --ci`: where the workflow goes, what it leaves alone, and what its steps do in a job's checkout."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from gitext.errors import GitextError
from gitext.setup.ci_workflow import jobs, source, writing
from tests.scratch import Checkout

ROOT = Path(__file__).parents[2]
SOURCE = "git+https://code.test/acme/gitext.git@" + "a" * 40
CONFIG = '[checks.suite]\nrun = "test ! -e broken"\non = "ci"\n[checks.lint]\nrun = "false"\n'
GITHUB = ".github/workflows/gitext.yml"


def load(text):
    return YAML(typ="safe", pure=True).load(text)


def failure_of(call, *arguments, **options):
    with pytest.raises(GitextError) as caught:
        call(*arguments, **options)
    return caught.value


def test_the_workflow_follows_the_config_until_someone_edits_it(plain):
    plain.git("remote", "add", "origin", "git@github.com:acme/widgets.git")
    file = plain.path / GITHUB
    assert plain.json("init", "--ci", "--source", SOURCE).result["written"] == [GITHUB]

    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n").rstrip())
    plain.write({".repo/config.toml": CONFIG + "[verify]\nsigned_checks = true"}).gitext("init", "--ci")
    workflow = load(file.read_text())
    assert workflow["on"]["push"]["branches"] == ["main", "gitext/candidate/**"]
    assert [job.get("name") for job in workflow["jobs"].values()] == [None, "suite"]
    assert "merge_group" in workflow["jobs"]["gitext-verify"]["steps"][-1]["env"]["RUN"]
    assert SOURCE in file.read_text()

    edited = file.read_text().replace("ubuntu-latest", "self-hosted")
    file.write_text(edited)
    assert plain.json("init", "--ci", check=False).error["code"] == "CI_WORKFLOW_KEPT"
    assert "ubuntu-latest" in plain.gitext("init", "--ci", "--dry-run").stdout
    assert file.read_text() == edited


@pytest.mark.parametrize(
    ("host", "kind", "own", "written"),
    [
        ("gitlab.com", "gitlab", None, [".gitlab/gitext.yml", ".gitlab-ci.yml"]),
        ("gitlab.com", "gitlab", ".gitlab-ci.yml", [".gitlab/gitext.yml"]),
        ("code.test", "gitea", None, [".gitea/workflows/gitext.yml"]),
        ("code.test", "gitea", ".github/workflows/ci.yml", [GITHUB]),
        ("code.test", "gitea", ".forgejo/workflows/ci.yml", [".forgejo/workflows/gitext.yml"]),
        ("codeberg.org", "gitea", None, [".forgejo/workflows/gitext.yml"]),
    ],
)
def test_it_goes_where_the_forge_reads_it_and_hides_no_other(plain, project, host, kind, own, written):
    plain.git("remote", "add", "origin", f"https://{host}/acme/widgets.git")
    plain.write({".repo/config.toml": f'{CONFIG}[forge]\nkind = "{kind}"', own or "other": "suite: {}\n"})
    warnings = []
    project.listener.warn = warnings.append

    assert writing.write(project, SOURCE, dry_run=False).written == written
    assert len(warnings) == (2 if own == ".gitlab-ci.yml" else 0)
    assert writing.write(project, None, dry_run=False).written == []
    assert (plain.path / (own or "other")).read_text() == "suite: {}\n"


def test_a_hand_written_file_and_a_link_stay(plain, project, tmp_path):
    plain.git("remote", "add", "origin", "https://github.com/acme/widgets.git")
    plain.write({GITHUB: "on: push\n"})
    assert failure_of(writing.write, project, SOURCE, dry_run=False).code == "CI_WORKFLOW_KEPT"

    shutil.rmtree(plain.path / ".github")
    (plain.path / ".github").symlink_to(tmp_path)
    assert failure_of(writing.write, project, SOURCE, dry_run=False).code == "CI_WORKFLOW_KEPT"


def test_actionlint_accepts_each_flavour(plain, tool):
    for flavour in ("github", "gitea", "forgejo"):
        for checks in ([], ["suite", "3", "verify"]):
            plain.write({f".github/workflows/{flavour}{len(checks)}.yml": jobs.render(flavour, SOURCE, "c++", checks)})
    plain.write({".github/actionlint.yml": "self-hosted-runner: {labels: [docker]}"}).run(tool("actionlint"))

    assert failure_of(jobs.render, "gitlab", SOURCE, "main", ["types"]).code == "CI_JOB_NAME_TAKEN"


def test_the_jobs_run_the_check_and_verify_in_a_shallow_clone(plain, tmp_path):
    """With GITEXT_TEST_LONG, the workflow's own step installs gitext, which needs a package index."""
    remote = plain.configure(CONFIG).publish(tmp_path / "remote.git")
    plain.git("switch", "-q", "-c", "topic")
    plain.commit({"broken": ""}, "whatever").git("push", "-q", "origin", "topic")
    actions = load(jobs.render("github", str(ROOT), "main", ["suite"]))["jobs"]
    *_, install, check = actions["check-1"]["steps"]
    gitlab_check = load(jobs.render("gitlab", SOURCE, "main", ["suite"]))["suite"]["script"][0]
    runner = {"RUNNER_TEMP": str(tmp_path), "DEFAULT_BRANCH": "main", "GITHUB_REF": "refs/pull/1/merge"}
    if os.environ.get("GITEXT_TEST_LONG"):
        plain.run("bash", "-ec", install["run"], env=runner | install["env"] | {"PYTHON": sys.executable})
    else:
        (tmp_path / "gitext").symlink_to(sys.prefix)

    for number, (branch, script, said) in enumerate(
        [
            ("main", check["run"], "suite passed"),
            ("topic", gitlab_check, "suite"),
            ("topic", actions["gitext-verify"]["steps"][-1]["run"], "1 violation"),
        ]
    ):
        plain.git("clone", "-q", "--depth=1", "--branch", branch, remote.path.as_uri(), f"{tmp_path}/job{number}")
        clone = Checkout(tmp_path / f"job{number}")
        clone.git("switch", "-q", "--detach")
        job = clone.run("bash", "-ec", script, env=runner | {"TIP": clone.tip()}, check=False)
        assert said in job.stdout + job.stderr
        assert job.status == (branch == "topic")


@pytest.mark.parametrize(
    ("url", "facts", "expected"),
    [
        (
            "ssh://git@code.test:22/a/g.git",
            {"vcs_info": {"vcs": "git", "commit_id": "c"}},
            "git+https://code.test/a/g.git@c",
        ),
        (
            "https://me:pw@code.test:8443/g.whl",
            {"archive_info": {"hashes": {"sha256": "f"}}},
            "https://code.test:8443/g.whl#sha256=f",
        ),
    ],
)
def test_the_source_is_pinned_and_holds_no_login(url, facts, expected):
    assert source.from_origin({"url": url, **facts}, ROOT) == expected


@pytest.mark.parametrize(
    "given", ["gitext", "", "-e.", "https://token@code.test/g", "https://code.test/${{secrets.A}}", "./missing", "./.."]
)
def test_a_source_is_no_name_no_secret_and_no_expression(given, tmp_path):
    assert failure_of(source.accept_given, given, str(tmp_path)).code == "USAGE"


def test_an_install_from_a_clone_names_its_commit_only_if_a_job_gets_the_same(plain, tmp_path):
    plain.commit({"gitext/__init__.py": "one"}).publish(tmp_path / "remote.git")
    installed = Path(shutil.copytree(plain.path / "gitext", tmp_path / "site"))
    origin = {"url": plain.path.as_uri(), "dir_info": {}}

    def complaint(origin=origin):
        return failure_of(source.from_origin, origin, installed).message

    assert "no record" in complaint({})
    assert "no git clone" in complaint(origin | {"url": (tmp_path / "gone").as_uri()})
    assert "only this machine" in complaint()
    plain.git("remote", "set-url", "origin", "git@code.test:acme/gitext.git")
    assert source.from_origin(origin, installed) == f"git+https://code.test/acme/gitext.git@{plain.tip()}"
    plain.commit({"README": "unpushed"})
    assert "on no remote" in complaint()
    plain.commit({"gitext/__init__.py": "two"})
    assert "differs" in complaint()
