"""The mutating commands. Each function sets a repository up, and gives the words of the command to disturb."""

import pyrage

from gitext.checks import inbox
from gitext.git.repository import Repository
from gitext.project.project import Project
from tests.checks.commands.test_packages import package
from tests.checks.ratchet import test_stories
from tests.plans import texts
from tests.plans.importing.test_importing import LESSON, OLD_PLAN
from tests.workflow.release.test_steps import PYPROJECT

SCENARIOS = {}

CHECK = '[checks.test]\nrun = "true"\n'
EDITS = {"README.md": "only copy of an edit", "new/notes.txt": "only copy of a new file"}
A_LESSON = ["lessons", "add", "cents", "--title=Use cents", "--paths=src/**", "--mistake=Floats", "--fix=Integers"]


def scenario(config="", already_done=None, spared=()):
    """`already_done` is the command's refusal once its work is complete. A config of None adopts nothing.

    `spared` are the kinds of fault after which the retry is another command.
    """

    def register(arrange):
        SCENARIOS[arrange.__name__] = (arrange, config, already_done, spared)

    return register


def work(repo, name="work", *options):
    return repo.worktree(name, *options).commit({f"{name}.txt": name, "src/shared.txt": "new"}, f"feat: add {name}")


def dirty(checkout):
    checkout.write({"staged.txt": "only copy of a staged file"}).git("add", "staged.txt")
    return checkout.write(EDITS)


def outside(repo, name, text):
    path = repo.path.parent / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def plan(repo, *, approved=False):
    saved = repo.json("plan", "save", outside(repo, "plan.md", texts.fast())).result["id"]
    if approved:
        repo.gitext("plan", "approve", saved)
    return saved


def publish(repo):
    return repo.publish(repo.path.parent / "remote.git")


def teammate(repo):
    other = publish(repo).clone(repo.path.parent.with_name("teammate"))
    other.git("config", "user.email", "other@example.com")
    return other


def sealed(repo):
    repo.gitext("env", "init")
    repo.gitext("env", "import", outside(repo, "old.env", "OLD=sealed before\n"), "--scope=dev")


def messages(repo):
    project = Project(Repository.discover(str(repo.path)))
    for summary in ("The build failed.", "The deploy passed."):
        inbox.post(project, inbox.Message(owner="me", summary=summary))
    project.repo.close()


def enqueue(repo, *names):
    """Leaves tickets that no lander has seen."""
    project = Project(Repository.discover(str(repo.path)))
    with project.lander_lock():
        for name in names:
            repo.finish(name, "--no-wait")
    project.repo.close()


@scenario(already_done="WORKTREE_EXISTS")
def add(repo):
    return ["worktree", "add", "work"]


@scenario(already_done="WORKTREE_EXISTS")
def add_carrying(repo):
    dirty(repo)
    return ["worktree", "add", "work", "--carry"]


@scenario(already_done="WORKTREE_EXISTS")
def add_for_a_plan(repo):
    return ["worktree", "add", "work", "--plan", plan(repo, approved=True)]


@scenario(CHECK)
def finish(repo):
    work(repo)
    repo.write(EDITS)
    return ["worktree", "finish", "work"]


@scenario(CHECK)
def finish_replaying(repo):
    work(repo)
    repo.worktree("first").commit({"first.txt": "first"}).finish()
    return ["worktree", "finish", "work"]


@scenario(CHECK)
def finish_several(repo):
    work(repo)
    repo.worktree("other").commit({"other.txt": "other"})
    return ["worktree", "finish", "work", "other"]


@scenario()
def finish_with_a_plan(repo):
    saved = plan(repo, approved=True)
    work(repo, "work", "--plan", saved).gitext("plan", "tick", saved, "1", "2")
    return ["worktree", "finish", "work"]


@scenario("workflow = 'pull-request'\n")
def finish_as_a_pull_request(repo, forge):
    mock = forge(repo, publish(repo))
    work(repo)
    repo.on_restart = mock.pulls.clear
    return ["worktree", "finish", "work"]


# A held lock ends the ticket, and its owner must `finish` again. The scenarios for `finish` meet the same locks.
@scenario('[checks.test]\nrun = "test ! -e broken.txt"\n', spared=("lock",))
def queue_run(repo):
    work(repo)
    repo.worktree("broken").commit({"broken.txt": "broken"})
    enqueue(repo, "work", "broken")
    return ["queue", "run"]


@scenario(already_done="NOT_QUEUED")
def queue_cancel(repo):
    work(repo)
    enqueue(repo, "work")
    return ["queue", "cancel", "work"]


def behind(repo, theirs):
    """A worktree whose commits an update will copy. Afterwards only a reflog would have them, as after a rebase."""
    checkout = work(repo).commit({"later.txt": "later"})
    repo.git("branch", "before", "wt/work")
    repo.worktree("first").commit(theirs).finish()
    return checkout.write({"new/notes.txt": "only copy of a new file"})


@scenario()
def update(repo):
    dirty(behind(repo, {"first.txt": "first"}))
    return ["worktree", "update", "work"]


@scenario()
def update_mended(repo):
    checkout = behind(repo, {"src/shared.txt": "theirs"})
    checkout.run("git-repo", "worktree", "update", check=False)
    checkout.write({"src/shared.txt": "mended"})
    return ["worktree", "update", "work"]


@scenario(already_done="NO_UPDATE_IN_PROGRESS")
def update_abort(repo):
    checkout = behind(repo, {"src/shared.txt": "theirs"})
    checkout.run("git-repo", "worktree", "update", check=False)
    checkout.write({"src/shared.txt": "only copy of half a mend"})
    return ["worktree", "update", "work", "--abort"]


@scenario()
def remove(repo):
    dirty(work(repo))
    return ["worktree", "remove", "work", "--force"]


@scenario()
def restore(repo):
    dirty(work(repo))
    repo.gitext("worktree", "remove", "work", "--force")
    return ["worktree", "restore", "work"]


@scenario('[worktree]\nsetup = "mkdir -p node_modules && echo built > node_modules/built"\n')
def restore_with_setup(repo):
    repo.write({".git/info/exclude": "node_modules/\n"})
    work(repo)
    repo.gitext("worktree", "remove", "work", "--force")
    return ["worktree", "restore", "work"]


@scenario()
def restore_from_a_branch(repo):
    repo.git("branch", "wt/work")
    return ["worktree", "restore", "work"]


@scenario()
def adopt(repo):
    repo.git("worktree", "add", "-q", "../by-hand")
    return ["worktree", "adopt", "../by-hand"]


@scenario()
def prune(repo):
    work(repo)
    repo.unguarded("merge", "-q", "--ff-only", "wt/work")
    return ["worktree", "prune"]


@scenario(already_done="NOTHING_TO_UNDO")
def undo(repo):
    work(repo).finish()
    repo.write(EDITS)
    return ["undo"]


@scenario(CHECK, already_done="NOTHING_TO_UNDO")
def undo_earlier(repo):
    work(repo).finish()
    repo.worktree("later").commit({"later.txt": "later"}).finish()
    repo.write(EDITS)
    return ["undo", "work"]


@scenario(CHECK)
def check(repo):
    return ["check"]


@scenario(CHECK)
def push(repo):
    teammate(repo).commit({"theirs.txt": "theirs"}).git("push", "-q")
    work(repo).finish()
    return ["push", "--no-wait"]


@scenario()
def sync(repo):
    other = teammate(repo)
    other.gitext(*A_LESSON)
    other.gitext("verdict", "approve", "HEAD")
    other.gitext("sync")
    plan(repo, approved=True)
    repo.gitext("verdict", "approve", "HEAD")
    return ["sync"]


@scenario(None)
def init(repo):
    publish(repo)
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\n# only copy of a hook"})
    (repo.path / ".git/hooks/pre-commit").chmod(0o755)
    return ["init"]


@scenario(None)
def uninstall(repo):
    publish(repo)
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\n# only copy of a hook"})
    (repo.path / ".git/hooks/pre-commit").chmod(0o755)
    repo.adopt()
    return ["uninstall"]


@scenario()
def override(repo):
    repo.git("branch", "fix", repo.git("commit-tree", "-p", "HEAD", "-m", "fix: it", "HEAD^{tree}"))
    return ["override", "--reason=An outage", "--", "git", "update-ref", "refs/heads/main", "fix"]


@scenario()
def ci_record(repo):
    publish(repo)
    return ["ci", "record", "--name=build", "--status=success"]


@scenario()
def verdict(repo):
    return ["verdict", "approve", "HEAD"]


# As under `queue run`, a held lock ends the ticket, and its owner must `finish` again.
@scenario(
    f"[verify]\nverdicts = 'any'\nsigned_verdicts = false\n{CHECK}", already_done="NOTHING_TO_REVIEW", spared=("lock",)
)
def verdict_on_a_held_branch(repo):
    work(repo).finish("--no-wait")
    return ["verdict", "approve", "work"]


@scenario()
def plan_save(repo):
    return ["plan", "save", outside(repo, "plan.md", texts.fast())]


@scenario()
def plan_tick(repo):
    return ["plan", "tick", plan(repo), "1"]


@scenario()
def plan_approve(repo):
    return ["plan", "approve", plan(repo)]


@scenario()
def next_claim(repo):
    publish(repo)
    plan(repo, approved=True)
    return ["next", "--claim"]


@scenario()
def claim_release(repo):
    publish(repo)
    repo.gitext("claim", "take", saved := plan(repo, approved=True))
    repo.gitext("sync")
    return ["claim", "release", saved]


@scenario()
def handoff(repo):
    repo.gitext("claim", "take", saved := plan(repo, approved=True))
    return ["handoff", saved, "--message=The tests are next."]


@scenario(already_done="LESSON_EXISTS")
def lessons_add(repo):
    return A_LESSON


@scenario()
def lessons_hit(repo):
    repo.gitext(*A_LESSON)
    return ["lessons", "hit", "cents", "--evidence=The invoice"]


@scenario()
def lessons_import(repo):
    return ["lessons", "import", outside(repo, "lessons/plan-forks.md", LESSON)]


@scenario()
def plan_import(repo):
    return ["plan", "import", outside(repo, "plans/0001-types.md", OLD_PLAN)]


@scenario()
def release(repo):
    repo.worktree("first").commit({"pyproject.toml": PYPROJECT}, "chore: add a manifest").finish()
    publish(repo).git("tag", "v1.0.0")
    work(repo).finish()
    return ["release"]


@scenario()
def agents_sync(repo):
    repo.write({"AGENTS.md": "# Rules\n\nKeep it short.\n"})
    return ["agents", "sync"]


@scenario()
def env_set(repo):
    sealed(repo)
    return ["env", "set", "TOKEN", "--scope=dev", "<", outside(repo, "token", "a new secret\n")]


@scenario()
def env_key_add(repo):
    sealed(repo)
    return ["env", "key", "add", "teammate", pyrage.x25519.Identity.generate().to_public()]


@scenario(already_done="ENV_ALREADY_SET")
def env_import(repo):
    sealed(repo)
    return ["env", "import", outside(repo, "new.env", "ONE=first\nTWO=second\n"), "--scope=dev"]


@scenario(test_stories.config())
def check_baseline(repo, tool):
    tool("ruff")
    repo.write({"a.py": test_stories.source("a")})
    return ["check", "--baseline"]


@scenario()
def install(repo):
    return ["install", package(repo.path.parent / "tools", stages="commit").path]


@scenario()
def install_update(repo):
    source = package(repo.path.parent / "tools")
    repo.gitext("install", source.path)
    source.write({"tidy.sh": "true\n"})
    repo.write({".repo/packages/tools/hello.sh": "# only copy of an edit"})
    return ["install", "--update", "tools"]


@scenario(already_done="PACKAGE_UNKNOWN")
def install_remove(repo):
    repo.gitext("install", package(repo.path.parent / "tools").path)
    return ["install", "--remove", "tools"]


@scenario()
def docs(repo):
    repo.write({"docs/guide.md": "# A guide\n", "docs/README.md": "# The manual\n\nRead it in order.\n"})
    return ["docs"]


@scenario()
def lessons_export(repo):
    repo.gitext(*A_LESSON)
    return ["lessons", "export"]


@scenario()
def inbox_claim(repo):
    messages(repo)
    return ["inbox", "claim", "--owner=me", "--lease=turn"]


@scenario()
def inbox_ack(repo):
    messages(repo)
    repo.gitext("inbox", "claim", "--owner=me", "--lease=turn")
    return ["inbox", "ack", "turn"]


@scenario()
def inbox_drain(repo):
    messages(repo)
    return ["inbox", "drain", "--owner=me"]
