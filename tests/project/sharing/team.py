"""Clones of one remote that write records, each opened in this process."""

from gitext.git import fast_import, refs, trees
from gitext.git.repository import Repository
from gitext.project.project import Listener, Project
from gitext.project.records import store
from gitext.project.records.kinds import OverrideRecord
from tests.scratch import Checkout

NOTES = "refs/notes/repo/overrides"


class Warnings(Listener, list):
    warn = list.append

    def __bool__(self):
        return True


class Member(Checkout):
    def __init__(self, checkout):
        super().__init__(checkout.path)
        self.project = Project(Repository.discover(str(self.path)), Warnings())

    def record(self, reason, subject=None):
        record = OverrideRecord.new(self.project, subject or self.head, gate="test", reason=reason)
        store.append(self.project, [record])
        return record

    @property
    def head(self):
        return self.project.repo.resolve("HEAD")

    def reasons(self, *subjects):
        return {record.reason for record in store.read_many(self.project, OverrideRecord, subjects or [self.head])}

    def edit(self, ref, changes, when=None):
        """Commits changes of files on a ref."""
        repo = self.project.repo
        old = repo.resolve(ref)
        draft = fast_import.Draft(parents=(old,) if old else (), changes=changes, message=self.path.name)
        (new,) = fast_import.write_commits(repo, [draft], "tester@example.com", when)
        refs.swap(repo, [refs.RefUpdate(ref=ref, old=old, new=new)], "test")
        return new

    def files(self, ref):
        repo = self.project.repo
        return {path: repo.read_file(ref, path) for path in trees.blobs_in(repo, ref)}

    def record_refs(self):
        return refs.list_refs(self.project.repo, "refs/notes/repo/", "refs/repo/")

    def hook(self, name, script):
        self.write({f"hooks/{name}": f"#!/bin/sh\n{script}\n"})
        (self.path / "hooks" / name).chmod(0o755)
