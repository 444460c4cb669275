"""A small CI system for the live Gitea: it hears of each pushed candidate by webhook, and posts one job's statuses."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class WebhookJob:
    """`work(branch, commit)` says whether the job passes. While `may_run` is cleared, jobs stay pending."""

    def __init__(self, hosted, name, work):
        self.started = []
        self.most_at_once = 0
        self.may_run = threading.Event()
        self.may_run.set()
        self._running = set()
        # The job has a login of its own, which outlasts the owner's.
        self._account = hosted.add_collaborator()
        self._hosted, self._name, self._work = hosted, name, work
        job = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                push = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                self.send_response(204)
                self.end_headers()
                if push["ref"].startswith("refs/heads/gitext/candidate/") and push["after"].strip("0"):
                    job._run(push["ref"].removeprefix("refs/heads/"), push["after"])

            def log_message(self, *_arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        hosted.webhook(f"http://127.0.0.1:{self._server.server_port}/")

    def _run(self, branch, commit):
        self._post(commit, "pending")
        self._running.add(branch)
        self.most_at_once = max(self.most_at_once, len(self._running))
        self.started.append(branch)
        self.may_run.wait()
        state = "success" if self._work(branch, commit) else "failure"
        self._running.remove(branch)
        self._post(commit, state)

    def _post(self, commit, state):
        url = f"http://ci.example.com/{commit}"
        self._hosted.status(commit, state, self._name, by=self._account, target_url=url)

    def stop(self):
        self.may_run.set()
        self._server.shutdown()
        self._server.server_close()
