"""A forge on this machine, for the real gh and glab to talk to. Git talks to a real bare repository."""

import hashlib
import json
import os
import re
import socketserver
import tempfile
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from tests.forge.dialects import DIALECTS


@dataclass
class Pull:
    number: int
    branch: str
    base: str
    title: str
    body: str
    head: str
    draft: bool = False
    state: str = "open"
    merge_commit: str | None = None
    from_fork: bool = False
    activity: list = field(default_factory=list)


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: dict | None
    status: int = 0


@dataclass
class Run:
    """A workflow run or a pipeline. Only GitLab has a `parent`, whose trigger job passes as soon as this exists."""

    id: int
    commit: str
    ref: str | None
    jobs: dict
    parent: int | None = None

    @property
    def state(self):
        worst_first = ("pending", "failure", "cancelled", "blocked", "success")
        return next(state for state in worst_first if state in self.jobs.values())


class MockForge:
    def __init__(self, repo, bare, kind):
        self.bare = bare
        self.kind = kind
        self.dialect = DIALECTS[kind](self)
        self.url = self.dialect.url
        self.requests = []
        self.page_size = 100
        self.log = "the log\n"
        self.before_answer = lambda request: None
        """May return (status, content, headers) to answer in the forge's place."""
        self._pulls = []
        self._ci = {}
        self.runs = []
        self._set_runs = {}
        self._turn = threading.RLock()
        # A socket's path must be short.
        self._folder = tempfile.TemporaryDirectory(prefix="forge")
        self._serve()
        self.connect(repo)

    def connect(self, repo):
        """Makes a clone's origin look like this forge's project."""
        repo.git("config", "remote.origin.url", self.url)
        repo.git("config", f"url.{self.bare.path}.insteadOf", self.url)
        repo.git("config", "gitext.pollInterval", "0.05")
        return repo

    @property
    def pulls(self):
        for pull in self._pulls:
            if pull.state == "open":
                pull.head = self.tip(pull.branch) or pull.head
        return self._pulls

    def tip(self, branch):
        return self.bare.git("rev-parse", "--verify", "-q", f"refs/heads/{branch}", check=False)

    def open(self, branch, base="main", title="A change", body="", **fields):
        self._pulls.append(Pull(len(self._pulls) + 1, branch, base, title, body, self.tip(branch), **fields))
        return self._pulls[-1]

    def close(self, number):
        self.pulls[number - 1].state = "closed"

    def review(self, number, kind="commented", text="", author="reviewer"):
        self.pulls[number - 1].activity.append((kind, text, author))

    def merge(self, number, method="merge", delete_branch=False):
        """Merges as the forge's button does, and returns the base's new tip."""
        with self._turn, tempfile.TemporaryDirectory() as folder:
            pull = self.pulls[number - 1]
            work = self.bare.clone(Path(folder, "work"), "--branch", pull.base)
            work.git("config", "user.name", "Forge")
            if method == "rebase":
                work.git("switch", "-q", "--detach", pull.head)
                work.git("rebase", "-q", "--force-rebase", pull.base)
            elif method == "squash":
                work.git("merge", "-q", "--squash", pull.head)
                work.git("commit", "-q", "-m", f"{pull.title} (#{number})")
            else:
                work.git("merge", "-q", "--no-ff", "-m", f"Merge pull request #{number}", pull.head)
            deletion = [f":refs/heads/{pull.branch}"] if delete_branch else []
            kept_head = f"{pull.head}:{self.dialect.head_ref.format(number)}"
            work.git("push", "-q", "origin", f"HEAD:refs/heads/{pull.base}", kept_head, *deletion)
            pull.state, pull.merge_commit = "merged", work.tip()
            return pull.merge_commit

    def set_ci(self, commit, state):
        """Sets the jobs of a commit, or with None of every other commit.

        `state` is "none", a state for one job named test, or a dictionary of names and states. A state is
        pending, success, failure, cancelled or blocked.
        """
        self._ci[commit] = {} if state == "none" else {"test": state} if isinstance(state, str) else state

    def add_run(self, commit, ref, jobs, parent=None):
        """Adds a run for a branch or a tag, newer than all before it."""
        self.runs.append(Run(len(self.runs) + 1, commit, ref, jobs, parent and parent.id))
        return self.runs[-1]

    def runs_of(self, commit):
        """The added runs, and one for no ref in particular with the jobs of `set_ci`."""
        if commit not in self._set_runs:
            self._set_runs[commit] = self.add_run(commit, None, {})
        self._set_runs[commit].jobs = self._ci.get(commit, self._ci.get(None, {}))
        return [run for run in reversed(self.runs) if run.commit == commit and run.jobs]

    def stop(self):
        for server in self._servers:
            server.shutdown()
            server.server_close()
        self._servers = []
        self._folder.cleanup()

    def answer(self, request):
        with self._turn:
            self.requests.append(request)
            status, content, headers = self.before_answer(request) or self.route(request)
        body = content.encode() if isinstance(content, str) else json.dumps(content).encode()
        headers = {"Content-Type": "text/plain" if isinstance(content, str) else "application/json", **headers}
        if status == 200:
            headers["ETag"] = f'W/"{hashlib.sha256(body).hexdigest()}"'
            if request.headers.get("if-none-match") == headers["ETag"]:
                status, body = 304, b""
        request.status = status
        return status, body, headers

    def route(self, request):
        if "mock-token" not in request.headers.get("authorization", "") + request.headers.get("private-token", ""):
            return 401, {"message": "Bad credentials"}, {}
        for pattern, handle in self.dialect.routes().items():
            if found := re.fullmatch(pattern, f"{request.method} {request.path.removeprefix(self.dialect.root)}"):
                status, content, *key = handle(request, *found.groups())
                return self._paged(request, content, *key) if isinstance(content, list) else (status, content, {})
        return 404, {"message": "Not Found"}, {}

    def _paged(self, request, items, key=None):
        page = int(request.query.get("page", 1))
        shown = items[(page - 1) * self.page_size : page * self.page_size]
        more = {"Link": f'<{request.path}?page={page + 1}>; rel="next"'} if len(items) > page * self.page_size else {}
        return 200, {"total_count": len(items), key: shown} if key else shown, more

    def _serve(self):
        socket = os.path.join(self._folder.name, "api")
        self._servers = [
            ThreadingHTTPServer(("127.0.0.1", 0), Handler),
            socketserver.ThreadingUnixStreamServer(socket, Handler),
        ]
        for server in self._servers:
            server.forge = self
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.address = f"127.0.0.1:{self._servers[0].server_port}"
        for name, content in self.dialect.config(socket, self.address).items():
            path = Path(os.environ["HOME"], ".config", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
            path.chmod(0o600)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        target = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        sent = self._body()
        request = Request(self.command, target.path, dict(parse_qsl(target.query)), headers, sent and json.loads(sent))
        status, body, extra = self.server.forge.answer(request)
        self.send_response(status)
        for name, value in {**extra, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_PATCH = do_POST = do_PUT = do_GET

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def log_message(self, *_arguments):
        pass
