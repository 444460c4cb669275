"""A real Gitea on loopback. The `gitea` fixture starts one for the session, when a test first asks.

    hosted = gitea.host(repo)                    # a new user's project, which becomes the checkout's origin
    friend = hosted.add_collaborator()           # or gitea.user(), for someone with no rights there
    fork = hosted.fork(gitea.user())
    clone = fork.clone(tmp_path / "clone")       # logged in as the fork's owner
    hosted.status(commit, "success")
    hosted.api("GET", "pulls/1")

Users and API calls cost milliseconds. A push costs most of a second, because the server's hooks start Gitea.
"""

import base64
import http.client
import itertools
import json
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.scratch import FORMAT, Checkout, wait_until

PASSWORD = "only-for-tests"
SETTINGS = """\
RUN_USER = {user}
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = {url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$10$50
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
BATCH_LENGTH = 1
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
LEVEL = Warn
"""


class Refused(AssertionError):
    def __init__(self, request, status, text):
        super().__init__(f"{request} answered {status}: {text}")
        self.status, self.text = status, text


class LiveGitea:
    def __init__(self, program):
        self._is_root = os.geteuid() == 0
        # Gitea refuses to run as root, and `nobody` may be unable to reach TMPDIR or the checkout.
        self.folder = Path(tempfile.mkdtemp(prefix="gitea", dir="/tmp" if self._is_root else None))
        self._program = self.folder / "gitea"
        self._process = None
        self._numbers = itertools.count(1)
        try:
            self._install(Path(program).resolve())
            self.start()
        except BaseException:
            self.remove()
            raise
        self.admin = User(self, "boss")

    def _install(self, program):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        settings = self.folder / "custom/conf/app.ini"
        settings.parent.mkdir(parents=True)
        user = "nobody" if self._is_root else self.folder.owner()
        settings.write_text(SETTINGS.format(user=user, port=self.port, url=self.url))
        if self._is_root:
            for path in (self.folder, *self.folder.rglob("*")):
                shutil.chown(path, "nobody", pwd.getpwnam("nobody").pw_gid)
            shutil.copyfile(program, self._program)
            self._program.chmod(0o755)
        else:
            self._program.symlink_to(program)
        account = ("--username", "boss", "--password", PASSWORD, "--email", "boss@example.com")
        for command in (["migrate"], ["admin", "user", "create", "--admin", *account, "--must-change-password=false"]):
            assert self._spawn(*command).wait() == 0, self.log

    def _spawn(self, *arguments):
        demotion = ["--reuid=nobody", f"--regid={self.folder.stat().st_gid}", "--clear-groups"] if self._is_root else []
        # With --pdeathsig, a test run that is killed leaves no server behind.
        setpriv = [shutil.which("setpriv"), *demotion, "--pdeathsig=KILL"] if shutil.which("setpriv") else []
        home = str(self.folder)
        environment = {"HOME": home, "GITEA_WORK_DIR": home, "PATH": "/usr/local/bin:/usr/bin:/bin"}
        environment["USER"] = self.folder.owner()
        with open(self.folder / "output", "ab") as output:
            command = [*setpriv, self._program, *arguments]
            return subprocess.Popen(
                command, cwd=home, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )

    @property
    def log(self):
        return (self.folder / "output").read_text()

    @property
    def pid(self):
        return self._process.pid

    def start(self):
        """Starts the server unless it runs. It keeps its port and its data."""
        if self._process is None:
            self._process = self._spawn("web")
            wait_until(self._answers, seconds=180)

    def _answers(self):
        assert self._process.poll() is None, self.log
        try:
            return self.call("GET", "version")
        except OSError:
            return False

    def stop(self):
        """Kills the server, as a crash would."""
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def call(self, method, path, body=None, authorization=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        headers = {"Content-Type": "application/json"} | ({"Authorization": authorization} if authorization else {})
        try:
            connection.request(method, f"/api/v1/{path}", body and json.dumps(body), headers)
            answer = connection.getresponse()
            text = answer.read().decode()
        finally:
            connection.close()
        if answer.status >= 300:
            raise Refused(f"{method} {path}", answer.status, text)
        return json.loads(text) if text.strip() else None

    def user(self):
        """Makes a new account with a token."""
        name = f"user{next(self._numbers)}"
        account = {"username": name, "email": f"{name}@example.com", "password": PASSWORD}
        self.admin.api("POST", "admin/users", **account, must_change_password=False)
        return User(self, name)

    def host(self, checkout, remote="origin", **fields):
        """Makes a new user's project that holds the checkout's current branch, and logs the checkout in to it."""
        owner = self.user()
        fields = {"default_branch": "main", "object_format_name": "sha256" if FORMAT == "sha256" else "sha1", **fields}
        owner.api("POST", "user/repos", name="widgets", **fields)
        hosted = Hosted(owner, f"{owner.name}/widgets")
        owner.log_in(checkout).git("remote", "add", remote, hosted.url)
        checkout.unguarded("push", "-q", "-u", remote, "HEAD")
        # The server takes in a push after it has answered.
        wait_until(lambda: not hosted.api("GET", "")["empty"])
        return hosted


class User:
    def __init__(self, server, name):
        self.server, self.name = server, name
        self._numbers = itertools.count(1)
        self.new_token()

    def new_token(self, *scopes):
        """Makes the token that this user has from now on. Checkouts get it with the next `log_in`."""
        made = self._with_password("POST", "", {"name": f"token{next(self._numbers)}", "scopes": scopes or ["all"]})
        self.token, self._token_id = made["sha1"], made["id"]
        return self.token

    def revoke_token(self):
        self._with_password("DELETE", f"/{self._token_id}")

    def _with_password(self, method, path, body=None):
        login = base64.b64encode(f"{self.name}:{PASSWORD}".encode()).decode()
        return self.server.call(method, f"users/{self.name}/tokens{path}", body, f"Basic {login}")

    def api(self, method, path, /, **body):
        return self.server.call(method, path, body or None, f"token {self.token}")

    @property
    def credential_helper(self):
        """Stores the token with git's own `store` helper in the test's HOME, and returns that helper's setting."""
        store = Path(os.environ["HOME"], f"credentials-{self.name}")
        store.write_text(f"http://{self.name}:{self.token}@127.0.0.1%3a{self.server.port}\n")
        return f"store --file={store}"

    def log_in(self, checkout):
        checkout.git("config", "credential.helper", self.credential_helper)
        checkout.git("config", "gitext.pollInterval", "0.05")
        return checkout


@dataclass
class Hosted:
    """A project on the server. Calls are made as its owner, unless `by` names someone else."""

    owner: User
    path: str

    @property
    def url(self):
        return f"{self.owner.server.url}/{self.path}.git"

    def api(self, method, path, /, by=None, **body):
        return (by or self.owner).api(method, f"repos/{self.path}/{path}".rstrip("/"), **body)

    def clone(self, path, *options, by=None):
        user = by or self.owner
        helper = f"credential.helper={user.credential_helper}"
        subprocess.run(["git", "-c", helper, "clone", "-q", *options, self.url, path], check=True)
        return user.log_in(Checkout(path))

    def fork(self, user):
        return Hosted(user, self.api("POST", "forks", by=user, name=self.path.partition("/")[2])["full_name"])

    def add_collaborator(self, permission="write"):
        user = self.owner.server.user()
        self.api("PUT", f"collaborators/{user.name}", permission=permission)
        return user

    def tip(self, branch):
        """The branch's commit, or None."""
        try:
            listed = self.api("GET", f"git/refs/heads/{branch}")
        except Refused as refusal:
            assert refusal.status == 404, refusal
            return None
        refs = listed if isinstance(listed, list) else [listed]
        return next((ref["object"]["sha"] for ref in refs if ref["ref"] == f"refs/heads/{branch}"), None)

    def protect(self, branch="main", statuses=(), approvals=0, **rules):
        """Protects a branch. Nobody may push to it, unless `enable_push=True` is among the rules."""
        checks = {"enable_status_check": bool(statuses), "status_check_contexts": list(statuses)}
        self.api("POST", "branch_protections", rule_name=branch, required_approvals=approvals, **checks, **rules)

    def status(self, commit, state, name="test", **fields):
        """Posts a commit status: pending, success, failure, error, warning or skipped."""
        self.api("POST", f"statuses/{commit}", state=state, context=name, **fields)

    def review(self, number, by, event="APPROVED", text="", **fields):
        """Submits a review: APPROVED, REQUEST_CHANGES or COMMENT."""
        return self.api("POST", f"pulls/{number}/reviews", by=by, event=event, body=text, **fields)

    def close(self, number):
        self.api("PATCH", f"pulls/{number}", state="closed")

    def merge(self, number, method="merge", delete_branch=False):
        """Presses the button, and returns the merge's commit. A refusal raises `Refused`.

        The methods are merge, squash, rebase, rebase-merge and fast-forward-only.
        """

        def is_merged():
            try:
                self.api("POST", f"pulls/{number}/merge", Do=method, delete_branch_after_merge=delete_branch)
            except Refused as refusal:
                # The server is still looking for conflicts.
                if "try again later" not in refusal.text:
                    raise
                return False
            return True

        wait_until(is_merged)
        return self.api("GET", f"pulls/{number}")["merge_commit_sha"]

    def webhook(self, url, events=("push",), **fields):
        """Has the server post JSON to a loopback address."""
        config = {"url": url, "content_type": "json"}
        return self.api("POST", "hooks", type="gitea", active=True, events=list(events), config=config, **fields)
