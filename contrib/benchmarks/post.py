"""Leaves a message in the current repository's inbox, as a trigger would."""

from gitext.git.repository import Repository
from gitext.inbox import box
from gitext.project import Project

if __name__ == "__main__":
    box.post(Project(Repository.discover()), box.Message(owner="me", summary="The build failed."))
