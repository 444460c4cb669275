"""Leaves a message in the current repository's inbox, as a trigger would."""

from gitext.checks import inbox
from gitext.git.repository import Repository
from gitext.project.project import Project

if __name__ == "__main__":
    inbox.post(Project(Repository.discover()), inbox.Message(owner="me", summary="The build failed."))
