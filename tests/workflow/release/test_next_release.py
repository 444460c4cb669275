import pytest

from tests.workflow.release.stories import follow_hint, note, refusal, tagged

PACKAGE = {"package.json": '{"name": "app", "version": "@V@"}\n'}


def planned(repo, *arguments):
    return repo.json("release", "--dry-run", *arguments).result["tag"]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (["1.2.0"], "1.2.1"),
        (["v1.1", "v1.2"], "v1.2.1"),
        (["v1.2.0", "v1", "v1.2"], "v1.2.1"),
        (["v2.0.0-rc.1", "v2.0.0"], "v2.0.1"),
        (["1.0.0.beta0", "0.28.1"], "0.28.2"),
        (["v1.2.0", "helper-0.3.0"], "v1.2.1"),
    ],
)
def test_the_last_release_is_found_in_any_plain_spelling(plain, tags, expected):
    assert planned(note(tagged(plain, {}, *tags), "fix: close it").adopt()) == expected


@pytest.mark.parametrize("tags", [["app@1.2.0"], ["v1.0.0", "release-1.2.0"]])
def test_another_prefix_is_refused_until_it_is_set(plain, tags):
    repo = note(tagged(plain, {}, *tags), "fix: close it").adopt()

    follow_hint(repo, refusal(repo))

    assert planned(repo) == tags[-1].replace("1.2.0", "1.2.1")


@pytest.mark.parametrize(
    ("tag", "message", "suggested"),
    [("v2.0.0-rc.1", "fix: a", "2.0.0"), ("2024.10.1", "feat: a", "X.Y.Z"), ("v1.0.0", "Drop the old API", "1.0.1")],
)
def test_a_version_that_commits_cannot_tell_is_asked_for(plain, tag, message, suggested):
    repo = note(tagged(plain, {}, tag), message).adopt()

    assert refusal(repo)["remediation"].endswith(f"release --version {suggested}")
    assert refusal(repo, "--dry-run")["remediation"].endswith(f"release --version {suggested} --dry-run")
    assert repo.git("tag") == tag


def test_a_manifest_with_a_number_in_place_of_a_list_is_still_released(plain):
    manifest = '[project]\nname = "app"\nversion = "@V@"\ndynamic = 5\ndependencies = 5\n'

    assert planned(note(tagged(plain, {"pyproject.toml": manifest}, "v1.0.0"), "fix: close it").adopt()) == "v1.0.1"


def test_a_pre_release_leads_up_to_its_release(plain):
    repo = note(tagged(plain, PACKAGE, "v1.0.0"), "feat!: change it").adopt()

    assert refusal(repo, "--version", "2.0.0rc1")["remediation"].endswith("2.0.0-rc.1")
    for version in ("2.0.0-rc.1", "2.0.0"):
        repo.gitext("release", "--version", version)
        assert f'"{version}"' in repo.read("package.json", f"v{version}")


def test_a_chosen_version_may_be_lower_than_the_derived_one(plain):
    repo = note(tagged(plain, {}, "v1.0.0"), "feat: add it").adopt('[release]\nignore = ["CHANGELOG.md"]')
    tip = repo.tip()

    assert repo.json("release", "--version", "1.0.1").result["commit"] == tip == repo.tip("v1.0.1^{commit}")


def test_a_version_that_another_branch_took_is_refused_before_anything_lands(plain):
    tagged(plain, {}, "v1.0.0").git("switch", "--create", "hotfix")
    tagged(plain, {}, "1.0.1").git("switch", "main")
    repo = note(plain, "fix: close it").adopt()
    tip = repo.tip()

    assert refusal(repo)["remediation"].endswith("--version 1.0.2")
    assert refusal(repo, "--version", "1.0.1")["code"] == "VERSION_UNCLEAR"
    assert (repo.tip(), planned(repo, "--version", "1.0.2")) == (tip, "v1.0.2")


@pytest.mark.parametrize("option", ["--depth=1", "--no-tags"])
def test_a_clone_that_lacks_the_last_release_fetches_it(plain, tmp_path, option):
    repo = note(note(tagged(plain, {}, "v3.2.0"), "feat: add it"), "fix: close it").adopt()
    remote = repo.publish(tmp_path / "remote.git")
    repo.git("push", "origin", "v3.2.0")
    repo.git("clone", option, remote.path.as_uri(), str(tmp_path / "ci"))
    clone = type(repo)(tmp_path / "ci")
    clone.gitext("init")

    assert refusal(clone, "--dry-run")["code"] == "HISTORY_INCOMPLETE"
    clone.gitext("release")
    assert remote.git("tag").split() == ["v3.2.0", "v3.3.0"]


def test_a_last_tag_that_the_remote_does_not_share_is_refused(plain, tmp_path):
    repo = note(tagged(plain, {}, "v1.0.0"), "fix: close it").adopt()
    remote = repo.publish(tmp_path / "remote.git")
    assert "does not have v1.0.0" in refusal(repo)["message"]
    remote.git("tag", "v1.0.0", repo.tip("v1.0.0^"))

    repo.run(*refusal(repo)["remediation"].split())

    assert repo.json("release").result["tag"] == "v1.0.1"


def test_a_reverted_release_commit_is_not_tagged(plain):
    note(tagged(plain, PACKAGE, "v1.0.0"), "fix: close it")
    plain.commit({"package.json": '{"version": "2.0.0"}'}, "chore: release 2.0.0").git("revert", "--no-edit", "HEAD")

    assert plain.adopt().json("release").result["tag"] == "v1.0.1"


def test_go_gets_no_major_version_that_its_module_path_lacks(plain):
    repo = note(tagged(plain, {"go.mod": "module example.com/app\n"}, "v1.4.0"), "feat!: change it").adopt()

    assert "Go would reject 2.0.0" in refusal(repo)["message"]
