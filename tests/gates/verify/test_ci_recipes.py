import json
import re
import shutil
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[3]
ACTION = ROOT / "contrib" / "github-action"


def last_script(path):
    return textwrap.dedent(path.read_text().rpartition(" |\n")[2])


def test_actionlint_accepts_a_workflow_that_uses_the_action(plain, tool):
    workflow = (ACTION / "workflow.yml").read_text().replace("OWNER/gitext/contrib/github-action@COMMIT", "./action")
    shutil.copytree(ACTION, plain.path / "action")

    plain.write({".github/workflows/verify.yml": workflow}).run(tool("actionlint"))

    plain.write({".github/workflows/verify.yml": workflow.replace("run:", "walk:")})
    assert 'input "walk" is not defined' in plain.run("actionlint", check=False).stdout


def test_the_recipes_judge_a_branch_by_its_target(plain, tmp_path, ci_clone):
    before = plain.configure("").tip()
    remote = plain.commit({"a": "1"}).publish(tmp_path / "remote.git")
    plain.git("switch", "-q", "-c", "topic")
    weakened = plain.configure('[commit]\npreset = "off"').tip()
    plain.commit({"a": "2"}, "whatever").git("push", "-q", "origin", "topic")
    main, topic = plain.tip("main"), plain.tip()
    (tmp_path / "gitext").symlink_to(sys.prefix)
    github = {"RUNNER_TEMP": str(tmp_path), "DEFAULT_BRANCH": "main"}
    action, gitlab = ACTION / "action.yml", ROOT / "contrib" / "gitlab" / "verify.gitlab-ci.yml"

    for recipe, tip, env, said in [
        (action, main, {**github, "GITHUB_REF": "refs/heads/main", "BEFORE": before, "RUN": "true"}, "Verified 1 "),
        (action, topic, {**github, "GITHUB_REF": "refs/heads/topic", "BEFORE": weakened}, "1 violation"),
        (action, topic, {**github, "GITHUB_REF": "refs/pull/1/merge", "BASE": main}, "1 violation"),
        (gitlab, main, {"CI_COMMIT_BEFORE_SHA": before}, "Verified 1 "),
        (gitlab, topic, {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}, "1 violation"),
    ]:
        env |= {"TIP": tip, "CI_COMMIT_SHA": tip}
        job = ci_clone(remote, tip).run("bash", "-ec", last_script(recipe), env=env, check=False)
        assert said in job.stdout + job.stderr
        assert job.status == (tip == topic)


def test_text_from_the_range_is_no_workflow_command_and_no_markup(plain, tmp_path):
    base = plain.configure('[checks.test]\nrun = "cat output; false"').tip()
    plain.commit({"output": "::add-mask::x\n  ::warning::y\n```\n# heading\n"}, "100%0A ##[error]z \x1b[31m <img>")
    plain.gitext("override", "--reason", "first\n::notice::second", "--", "true")
    summary = tmp_path / "summary.md"
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary)}

    for options in ([], ["--json"]):
        job = plain.gitext("verify", "--run", *options, f"{base}..", env=env, check=False)
        log = job.stdout + job.stderr
        commands = re.findall(r"(?m)^\s*::(.*?)::", log)
        assert commands == ["error title=MESSAGE_REFUSED", "error title=CHECK_FAILED", "warning title=OVERRIDE"]
        assert "100%250A" in log and "##[" not in log and "\x1b" not in log

    assert json.loads(job.stdout)["ok"] is False
    outside_code = re.sub(r"(?ms)^(`{3,})text\n.*?^\1$", "", summary.read_text())
    assert "### Violations" in outside_code and "<img>" in summary.read_text()
    assert "<img>" not in outside_code and "heading" not in outside_code


def test_the_job_in_the_docs_reads_the_notes_with_git_and_jq(plain, tmp_path, tool, ci_clone):
    tool("jq")
    script = (ROOT / "docs" / "verify.md").read_text().rpartition("```sh\n")[2].partition("```")[0]
    remote = plain.configure('[checks.test]\nrun = "test ! -e broken"').publish(tmp_path / "remote.git")
    plain.gitext("check", "--clean")
    plain.commit({"broken": ""}).gitext("check", "--clean", check=False)
    plain.commit({"never": "checked"}).git("push", "-q", "origin", "main", "refs/notes/repo/*")

    jobs = [ci_clone(remote, plain.tip(f"HEAD~{age}")).run("sh", "-ec", script, check=False) for age in (2, 1, 0)]

    assert [job.status for job in jobs] == [0, 1, 1]
