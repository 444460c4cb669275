"""What was done in one clone, and the promises about it. They are checked with git and the file system alone."""

from dataclasses import dataclass, field

from tests.scratch import Checkout

# Each half passes alone, so only a check of the combined tree keeps the pair out.
CHECK = "test ! -e broken && { test ! -e left || test ! -e right; }"

# Reflogs and the trash expire, so they do not count as keeping a commit.
LASTING_REFS = ("--branches", "--remotes", "--glob=refs/gitext-kept-*")


@dataclass
class Work:
    """A worktree. Every commit adds a new file under changes/, by which its change is known after a replay."""

    name: str
    checkout: Checkout
    own: set = field(default_factory=set)
    loose: set = field(default_factory=set)


class Clone:
    def __init__(self, checkout):
        self.main = checkout
        self.live = {}
        self.gone = {}
        self.committed = set()
        self.uncommitted = {}
        self.landed = set()
        self.undone = set()
        self.records = set()
        self.can_undo = False

    def changes(self, revision):
        return set(self.main.git("ls-tree", "-r", "--name-only", revision, "changes").splitlines())

    def check_promises(self):
        self.check_commits()
        self.check_uncommitted_files()
        self.check_landed_work()
        self.check_records()
        self.main.git("fsck", "--strict", "--no-dangling")

    def check_commits(self):
        reachable = {
            line.partition(" ")[2] for line in self.main.git("rev-list", "--objects", *LASTING_REFS).split("\n")
        }
        assert not self.committed - reachable, "a commit was lost"

    def check_uncommitted_files(self):
        trash = self.main.path / ".git/gitext/trash"
        for content, (checkout, name) in self.uncommitted.items():
            places = [checkout.path / name, *trash.glob(f"*/files/{name}")]
            if not any(place.exists() and place.read_text() == content for place in places):
                blob = self.main.git("hash-object", "--stdin", stdin=content)
                assert blob in self.main.git("rev-list", "--objects", "--all"), f"the uncommitted {name} was lost"

    def check_landed_work(self):
        assert not self.landed - self.changes("main"), "landed work is not on the default branch"
        assert not self.main.git("status", "--porcelain", "--", "changes"), "the checkout is behind its branch"

    def check_records(self):
        notes = self.main.git("for-each-ref", "--format=%(refname)", "refs/notes/repo").split()
        lines = self.main.git("grep", "-h", ".", *notes, check=False).splitlines() if notes else []
        revisions = self.main.git("rev-list", "--glob=refs/repo").split()
        assert not self.records.difference(lines, revisions), "a record vanished"
        self.records.update(lines, revisions)

    def tips_written(self):
        entries = (line.split(" ", 1) for line in self.main.git("reflog", "--format=%H %gs", "main").splitlines())
        return {tip for tip, reason in entries if reason.startswith(("gitext: land", "gitext: replay"))}

    def check_in_fresh_clone(self, tip, path):
        fresh = Checkout.create(path)
        fresh.git("fetch", "-q", self.main.path, tip)
        fresh.git("checkout", "-q", tip)
        assert fresh.run("sh", "-c", CHECK, check=False).status == 0, "a tip that gitext wrote fails its check"
