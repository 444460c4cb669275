"""A repository in which an agent has something to be denied, taught and reminded of."""

import json

LESSON = "Round money with Decimal"


class Site:
    def __init__(self, repo):
        self.repo = repo
        self.shim = repo.path / ".git/gitext/shims/agent"
        words = ["--title", LESSON, "--paths", "src/**", "--mistake", "Floats lost cents.", "--fix", "Use Decimal."]
        repo.gitext("lessons", "add", "money", *words)
        self.work = repo.worktree("work")
        repo.write({"README.md": "Someone's unsaved work.\n"})

    def raw(self, host, event, stdin, env=None):
        return self.repo.run("sh", self.shim, host, event, stdin=stdin, env=env)

    def send(self, host, event, env=None, **payload):
        """The hook's reply, or None if it has no opinion."""
        payload = {"hook_event_name": event, "cwd": str(self.repo.path), "session_id": "one", **payload}
        output = self.raw(host, event, json.dumps(payload), env).stdout
        return json.loads(output) if output else None

    @property
    def log(self):
        path = self.repo.path / ".git/gitext/agent-hooks.log"
        return path.read_text() if path.exists() else ""
