"""Gives a check the values of the scope that it asks for."""

from __future__ import annotations

from gitext.checks.environment import is_reserved
from gitext.checks.processes import Job, Outcome
from gitext.errors import Refusal
from gitext.project.config.model import Config
from gitext.project.project import Project
from gitext.project.sealed import cipher, env_file
from gitext.project.sealed.model import ENV_PATH, BadContent
from gitext.text import some

PROD_SETTING = "gitext.prodChecks"


def add_to_jobs(project: Project, jobs: list[Job], config: Config) -> tuple[list[Job], dict[str, Outcome]]:
    """Returns the jobs that can run, each with its scope's values, and the outcomes of those that cannot.

    A fault in the file fails the check, so that only its branch drops out of a batch. A missing key blames no branch.
    """
    ready = []
    failed = {}
    for job in jobs:
        scope = config.checks[job.name].env
        try:
            ready.append(_add_scope(project, job, scope) if scope else job)
        except BadContent as error:
            fault = f"{job.name} did not run. {error.message}"
            failed[job.name] = Outcome(fault=fault, seconds=0, log="", tail=error.remediation)
    return ready, failed


def _add_scope(project: Project, job: Job, scope: str) -> Job:
    """Adds the scope's values to a job. They come from the tree being checked, so the result is bound to them."""
    # Any branch can write a config that asks for prod, but none can change this clone's settings.
    if scope == "prod" and not project.repo.is_enabled(PROD_SETTING.lower()):
        raise Refusal(
            "ENV_PROD_NOT_ALLOWED",
            f"The check {job.name} asks for prod, which would hand production's values to code that has not landed.",
            remediation=f"Ask for dev. To allow it in this clone: git config {PROD_SETTING} true",
        )
    file = env_file.read(job.root)
    entries = file.view(scope)
    if reserved := sorted(filter(is_reserved, entries)):
        raise BadContent(
            "ENV_RESERVED",
            f"{ENV_PATH} sets {some(reserved)}, which would change what program a check runs.",
            remediation="Set it in the check's own command.",
        )
    variables = cipher.variables(file, scope, project.variables)
    secrets = tuple(variables[name] for name, entry in entries.items() if entry.is_sealed)
    return job.replace(environment=job.environment | variables, secrets=secrets)
