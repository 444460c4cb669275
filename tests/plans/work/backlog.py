"""Plans that are ready to be claimed, made in this process to save time."""

from gitext.git.repository import Repository
from gitext.plans.save import save_plan
from gitext.project.project import Project
from gitext.project.records import store
from gitext.project.records.kinds import ApprovalRecord
from tests.plans import texts


def approved(checkout, title, **front):
    project = Project(Repository.discover(str(checkout.path)))
    plan = save_plan(project, texts.fast(title, **front).encode())
    store.append(
        project, [ApprovalRecord.new(project, plan.scope, plan=plan.id, revision=plan.revision, decision="approve")]
    )
    project.repo.close()
    return plan.id


def second_clone(repo, tmp_path):
    remote = repo.publish(tmp_path / "remote.git")
    repo.gitext("sync")
    other = remote.clone(tmp_path / "other")
    other.git("config", "user.email", "other@example.com")
    other.gitext("init")
    return remote, other


def holders(checkout):
    return {claim["plan"]: claim["owner"] for claim in checkout.json("claim", "list").result["claims"]}


def race(*clones):
    """Each entry asks for work at once, under a name of its own."""
    asking = [it.start("git-repo", "next", "--claim", "--json", f"--owner=w{n}") for n, it in enumerate(clones)]
    return [running.wait(check=False) for running in asking]
