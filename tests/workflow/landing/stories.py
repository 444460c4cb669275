"""Steps that the landing tests share."""

from gitext.locks import Lock
from tests.scratch import wait_until


def counting_check(log, test="test ! -e broken"):
    """A config whose one check adds a line to `log` each time it runs."""
    return f"[checks.test]\nrun = 'echo run >> {log}; {test}'\n"


def runs(log):
    return len(log.read_text().splitlines()) if log.exists() else 0


def branch(repo, name, files=None, *options):
    return repo.worktree(name, *options).commit(files or {f"{name}.txt": name}, f"feat: add {name}")


def finish_together(repo, names, environments=None):
    """Queues the worktrees in this order while the lock is taken, so that they form one batch."""
    queue = repo.path / ".git/gitext/queue"
    with Lock(str(repo.path / ".git/gitext/locks/landing")):
        started = []
        for name in names:
            started.append(
                repo.start("git-repo", "--json", "worktree", "finish", name, env=(environments or {}).get(name))
            )
            wait_until(lambda: len(list(queue.glob("*.request"))) == len(started))
    return {name: running.wait(check=False) for name, running in zip(names, started, strict=True)}
