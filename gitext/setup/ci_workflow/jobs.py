"""Builds a forge's workflow from the recipes in contrib/, with one more job for each check that runs on CI."""

from __future__ import annotations

import io
import os
import re
from typing import Any, Literal

from gitext.errors import Refusal
from gitext.project.config.loading import CONFIG_PATH
from gitext.project.config.model import CANDIDATE_PREFIX

Flavour = Literal["github", "gitlab", "gitea", "forgejo"]

_VERIFY_JOB = "gitext-verify"
_GITLAB_KEYWORDS = (
    *("after_script", "before_script", "cache", "default", "false", "image", "include", "nil"),
    *("pages", "services", "spec", "stages", "true", "types", "variables", "workflow"),
)


def render(flavour: Flavour, source: str, default_branch: str, checks: list[str], signed_checks: bool = False) -> str:
    """Returns the workflow's text. `source` is what pip installs."""
    from ruamel.yaml import YAML

    for name in checks:
        if name == _VERIFY_JOB or (flavour == "gitlab" and name in _GITLAB_KEYWORDS):
            raise Refusal(
                "CI_JOB_NAME_TAKEN",
                f"The check {name} needs a job of its own name, which means something else in a workflow.",
                remediation=f"Rename the check in {CONFIG_PATH}, then run: git repo init --ci",
            )
    if flavour == "gitlab":
        workflow = _build_pipeline(source, checks)
    else:
        workflow = _build_actions(flavour, source, default_branch, checks)
    if flavour == "github" and signed_checks:
        # Nobody can have signed a pass for a merge group's content, so `verify` runs the checks there.
        workflow["jobs"][_VERIFY_JOB]["steps"][-1]["env"]["RUN"] = "${{ github.event_name == 'merge_group' }}"
    yaml, text = YAML(), io.StringIO()
    yaml.width = 1000
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(workflow, text)
    return text.getvalue()


def _read_recipe(*path: str) -> Any:
    """Reads a recipe anew for each job, as YAML would write a shared part as an alias."""
    from ruamel.yaml import YAML

    yaml = YAML()
    yaml.preserve_quotes = True
    with open(os.path.join(os.path.dirname(__file__), *path), encoding="utf-8") as file:
        return yaml.load(file)


def _build_pipeline(source: str, checks: list[str]) -> dict[str, Any]:
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString

    def make_job() -> Any:
        job = _read_recipe("gitlab", "verify.gitlab-ci.yml")[_VERIFY_JOB]
        job["variables"]["GITEXT_SOURCE"] = source
        return job

    pipeline = {_VERIFY_JOB: make_job()}
    candidates = CANDIDATE_PREFIX.replace("/", r"\/")
    for name in checks:
        job = make_job()
        rules = [*job["rules"], {"if": f"$CI_COMMIT_BRANCH =~ /^{candidates}/"}]
        # GitLab reads YAML 1.1, where a bare `on` or `no` is no text.
        pipeline[DoubleQuotedScalarString(name)] = {
            **job,
            "rules": rules,
            "script": [f"git-repo check --clean {name}"],
            "needs": [],
        }
    return pipeline


def _build_actions(flavour: Flavour, source: str, default_branch: str, checks: list[str]) -> dict[str, Any]:
    example = _read_recipe("github", "workflow.yml")
    # A branch filter is a pattern, in which these two of a branch's characters have a meaning.
    branches = [re.sub(r"[+!]", r"\\\g<0>", default_branch), *([f"{CANDIDATE_PREFIX}**"] if checks else [])]
    events = {**example["on"], "push": {"branches": branches}}
    workflow = {"name": "gitext", "on": events, "permissions": dict(example["permissions"])}
    if flavour != "github":
        del events["merge_group"], workflow["permissions"]

    jobs = {_VERIFY_JOB: _make_verify_job(flavour, source)}
    if checks:
        # The lander has judged a candidate's commits already.
        only_others = f"${{{{ !startsWith(github.ref, 'refs/heads/{CANDIDATE_PREFIX}') }}}}"
        jobs[_VERIFY_JOB] = {"if": only_others, **jobs[_VERIFY_JOB]}
    for number, name in enumerate(checks, 1):
        job = _make_verify_job(flavour, source)
        job["steps"][-1] = {"name": "Check", "run": f'"$RUNNER_TEMP/gitext/bin/git-repo" check --clean {name}'}
        jobs[f"check-{number}"] = {"name": name, **job}
    return {**workflow, "jobs": jobs}


def _make_verify_job(flavour: Flavour, source: str) -> dict[str, Any]:
    """Makes the example's job with the Action's steps in it, as `uses` reaches only a gitext that is on that forge."""
    job = dict(_read_recipe("github", "workflow.yml")["jobs"]["verify"])
    python, install, verify = map(dict, _read_recipe("github", "action.yml")["runs"]["steps"])
    install["env"]["SOURCE"] = source
    verify["env"].update(RANGE="", RUN="false")
    if flavour == "forgejo":
        # Its runners are containers of any kind, and setup-python has builds for Ubuntu alone.
        job = {"runs-on": "docker", "container": {"image": "node:22-bookworm"}, "steps": job["steps"]}
        python = {"name": "Install Python", "run": "apt-get update -qq && apt-get install -qq python3-venv"}
        install["env"]["PYTHON"] = "python3"
    return {**job, "steps": [job["steps"][0], python, install, verify]}
