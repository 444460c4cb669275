"""How the mock forge speaks as GitHub and as GitLab."""

TIME = "2027-01-01T00:00:00Z"


class Dialect:
    def __init__(self, forge):
        self.forge = forge

    def read(self, _request, number):
        return 200, self.shown(self.forge.pulls[int(number) - 1])

    def edit(self, request, number):
        pull = self.forge.pulls[int(number) - 1]
        for key, value in request.body.items():
            setattr(pull, self.editable[key], value)
        return 200, self.shown(pull)

    def targeting(self, base):
        return 200, [self.shown(pull) for pull in self.forge.pulls if (pull.base, pull.state) == (base, "open")]

    def activity(self, number):
        return enumerate(self.forge.pulls[int(number) - 1].activity, 1)

    def fault_in(self, branch):
        if not self.forge.tip(branch):
            return "The branch does not exist"
        taken = any(pull.branch == branch and pull.state == "open" for pull in self.forge.pulls)
        return "A pull request already exists" if taken else None


class GitHub(Dialect):
    program = "gh"
    url = "https://github.com/acme/widgets.git"
    root = "/repos/acme/widgets/"
    head_ref = "refs/pull/{}/head"
    editable = {"title": "title", "body": "body", "base": "base"}

    def config(self, socket, _address):
        return {
            "gh/config.yml": f'version: "1"\nhttp_unix_socket: {socket}\n',
            "gh/hosts.yml": "github.com:\n  user: tester\n  oauth_token: mock-token\n",
        }

    def routes(self):
        return {
            r"GET pulls": self.find,
            r"POST pulls": self.create,
            r"PATCH pulls/(\d+)": self.edit,
            r"GET pulls/(\d+)": self.read,
            r"GET pulls/(\d+)/reviews": self.reviews,
            r"GET (?:pulls|issues)/\d+/comments": lambda _request: (200, []),
            r"GET commits/(\w+)/check-runs": self.check_runs,
            r"GET commits/\w+/status": lambda _request: (200, [], "statuses"),
            r"GET actions/runs": self.workflow_runs,
            r"GET actions/jobs/\d+/logs": lambda _request: (200, self.forge.log),
        }

    def shown(self, pull):
        return {
            "number": pull.number,
            "html_url": f"https://github.com/acme/widgets/pull/{pull.number}",
            "state": "open" if pull.state == "open" else "closed",
            "title": pull.title,
            "body": pull.body or None,
            "draft": pull.draft,
            "merged_at": TIME if pull.state == "merged" else None,
            "merge_commit_sha": pull.merge_commit or "f" * 40,
            "head": {"ref": pull.branch, "sha": pull.head, "repo": {"id": 2 if pull.from_fork else 1}},
            "base": {"ref": pull.base, "repo": {"id": 1}},
        }

    def find(self, request):
        if "base" in request.query:
            return self.targeting(request.query["base"])
        return 200, [self.shown(pull) for pull in self.forge.pulls if f"acme:{pull.branch}" == request.query["head"]]

    def create(self, request):
        sent = request.body
        if fault := self.fault_in(sent["head"]):
            return 422, {"message": "Validation Failed", "errors": [{"message": fault}]}
        pull = self.forge.open(sent["head"], sent["base"], sent["title"], sent["body"], draft=sent["draft"])
        return 201, self.shown(pull)

    def reviews(self, _request, number):
        return 200, [
            {
                "id": serial,
                "state": kind.upper().replace("-", "_"),
                "body": text,
                "user": {"login": author},
                "submitted_at": TIME,
            }
            for serial, (kind, text, author) in self.activity(number)
        ]

    def run(self, serial, name, state):
        return {
            "id": serial,
            "name": name,
            "status": "in_progress" if state == "pending" else "completed",
            "conclusion": {"pending": None, "blocked": "action_required"}.get(state, state),
            "html_url": f"https://github.com/acme/widgets/runs/{serial}",
        }

    def check_runs(self, _request, commit):
        checks = [
            self.run(serial, name, state) | {"app": {"slug": "github-actions"}, "check_suite": {"id": run.id}}
            for run in self.forge.runs_of(commit)
            for serial, (name, state) in enumerate(run.jobs.items(), 1)
        ]
        return 200, checks, "check_runs"

    def workflow_runs(self, request):
        common = {"workflow_id": 1, "event": "push", "repository": {"id": 1}, "head_repository": {"id": 1}}
        runs = [
            self.run(run.id, "CI", run.state) | common | {"check_suite_id": run.id, "head_branch": run.ref}
            for run in self.forge.runs_of(request.query["head_sha"])
        ]
        return 200, runs, "workflow_runs"


class GitLab(Dialect):
    program = "glab"
    url = "https://gitlab.test/acme/tools/widgets.git"
    root = "/api/v4/projects/acme%2Ftools%2Fwidgets/"
    head_ref = "refs/merge-requests/{}/head"
    editable = {"title": "title", "description": "body", "target_branch": "base"}
    statuses = {"pending": "running", "failure": "failed", "cancelled": "canceled", "blocked": "manual"}
    reviews = {"approved": "approved this merge request", "changes-requested": "requested changes"}

    def config(self, _socket, address):
        host = f"  gitlab.test:\n    api_host: {address}\n    api_protocol: http\n    token: mock-token\n"
        return {"glab-cli/config.yml": f"check_update: false\ntelemetry: false\nhost: gitlab.test\nhosts:\n{host}"}

    def routes(self):
        return {
            r"GET merge_requests": self.find,
            r"POST merge_requests": self.create,
            r"GET merge_requests/(\d+)": self.read,
            r"PUT merge_requests/(\d+)": self.edit,
            r"GET merge_requests/(\d+)/notes": self.notes,
            r"GET repository/commits/(\w+)/merge_requests": self.containing,
            r"GET pipelines": self.list_pipelines,
            r"GET pipelines/(\d+)/jobs": self.jobs,
            r"GET pipelines/(\d+)/trigger_jobs": self.bridges,
            r"GET jobs/\d+/trace": lambda _request: (200, self.forge.log),
        }

    def shown(self, pull):
        return {
            "iid": pull.number,
            "web_url": f"https://gitlab.test/acme/tools/widgets/-/merge_requests/{pull.number}",
            "state": "opened" if pull.state == "open" else pull.state,
            "title": pull.title,
            "draft": pull.draft,
            "description": pull.body or None,
            "sha": pull.head,
            "merge_commit_sha": pull.merge_commit,
            "source_branch": pull.branch,
            "target_branch": pull.base,
            "source_project_id": 2 if pull.from_fork else 1,
            "target_project_id": 1,
        }

    def find(self, request):
        if "target_branch" in request.query:
            return self.targeting(request.query["target_branch"])
        return 200, [self.shown(pull) for pull in self.forge.pulls if pull.branch == request.query["source_branch"]]

    def containing(self, _request, commit):
        return 200, [self.shown(pull) for pull in self.forge.pulls if pull.head == commit]

    def create(self, request):
        sent = request.body
        if fault := self.fault_in(sent["source_branch"]):
            return 409, {"message": [fault]}
        fields = [sent[name] for name in ("source_branch", "target_branch", "title", "description")]
        return 201, self.shown(self.forge.open(*fields, draft=sent["title"].startswith("Draft:")))

    def notes(self, _request, number):
        return 200, [
            {
                "id": serial,
                "system": kind in self.reviews,
                "body": self.reviews.get(kind, text),
                "author": {"username": author},
                "created_at": TIME,
            }
            for serial, (kind, text, author) in self.activity(number)
        ]

    def pipeline(self, run):
        status = self.statuses.get(run.state, run.state)
        source = "parent_pipeline" if run.parent else "push"
        return {"id": run.id, "project_id": 1, "sha": run.commit, "ref": run.ref, "source": source, "status": status}

    def list_pipelines(self, request):
        return 200, [self.pipeline(run) for run in self.forge.runs_of(request.query["sha"]) if not run.parent]

    def bridges(self, _request, pipeline):
        trigger = {"name": "trigger", "status": "success", "allow_failure": False}
        children = (run for run in self.forge.runs if run.parent == int(pipeline))
        return 200, [trigger | {"id": run.id, "downstream_pipeline": self.pipeline(run)} for run in children]

    def jobs(self, _request, pipeline):
        return 200, [
            {"id": serial, "name": name, "status": self.statuses.get(state, state), "allow_failure": False}
            for serial, (name, state) in enumerate(self.forge.runs[int(pipeline) - 1].jobs.items(), 1)
        ]


DIALECTS = {"github": GitHub, "gitlab": GitLab}
