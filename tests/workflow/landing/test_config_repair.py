"""A check that fails only in the clean folder is explained, and the branch that repairs the config lands."""

CONFIG = ".repo/config.toml"
NEEDS_BUILD = "[checks.test]\nrun = 'cat dist/app.js'\n"
BUILD = "[worktree]\nsetup = 'mkdir -p dist; touch dist/app.js'\n"
AGENT = {"GITEXT_AGENT": "bot"}


def test_an_ignored_build_is_named_and_even_an_agent_lands_the_setup_for_it(plain):
    plain.commit({".gitignore": "dist\nnotes.txt\n"}).write({"dist/app.js": "", "notes.txt": ""})
    repo = plain.adopt(NEEDS_BUILD + "[checks.lint]\nrun = 'test ! -e broken'\n")

    error = repo.worktree("work").commit({"a.txt": "a"}).finish(check=False).error
    assert (error["code"], "broken" in error["message"]) == ("DEFAULT_BRANCH_FAILING", False)
    assert [check["not_found"] for check in error["fields"]["checks"] if check["name"] == "test"] == [["dist"]]
    assert "`setup`" in error["remediation"]

    # The old check that works still holds, and a changed command is no repair.
    repair = repo.worktree("repair").commit({CONFIG: NEEDS_BUILD + BUILD, "broken": ""})
    assert "lint" in repair.finish(check=False).error["message"]
    repair.commit({CONFIG: "[checks.test]\nrun = 'true'\n", "broken": None})
    assert repair.finish(check=False, env=AGENT).error["remediation"].endswith(" finish repair --accept-config")

    repair.commit({CONFIG: NEEDS_BUILD + BUILD}).finish(env=AGENT)
    assert "setup" in repo.read(CONFIG, "main")


def test_setup_cannot_hide_a_real_failure_of_the_default_branch(plain):
    check = "[checks.test]\nrun = 'test -e dist/app.js'\n"
    repo = plain.commit({".gitignore": "dist\n.env\n"}).write({".env": ""}).adopt(check)

    assert "clean folder" not in repo.gitext("check", "--clean", check=False).stderr
    error = repo.worktree("hide").commit({CONFIG: check + BUILD}).finish(check=False, env=AGENT).error
    assert "old config" in error["message"]


def test_a_silent_check_that_passed_in_place_gets_the_facts_and_no_cause(plain):
    repo = plain.commit({".gitignore": ".env\n"}).write({".env": ""}).adopt("[checks.test]\nrun = 'test -e .env'\n")
    repo.gitext("check")

    (check,) = repo.json("check", "--clean", check=False).error["fields"]["checks"]

    assert (check["passed_in_place"], check["left_out"], check["not_found"]) == (True, [".env"], [])


def test_a_setup_that_rewrites_a_lock_file_is_blamed_and_not_the_checks(plain):
    repo = plain.commit({"uv.lock": ""}).adopt("[worktree]\nsetup = 'echo >> uv.lock'\n[checks.test]\nrun = 'true'\n")

    error = repo.json("check", "--clean", check=False).error

    assert error["message"] == "The setup command failed before any check ran."
    assert error["fields"]["tail"] == "modified: uv.lock"
