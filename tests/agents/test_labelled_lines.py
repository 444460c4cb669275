import os

from contrib.benchmarks.shell import fixture
from contrib.sandbox import Folder
from gitext.agents.tool_gate import judge_command
from gitext.git.repository import Repository
from gitext.project.project import Project


def test_each_line_of_the_tuning_half_gets_its_label(tmp_path):
    places = fixture.build(Folder(tmp_path, os.environ))
    project = Project(Repository.discover(str(places.main.path)))

    def is_denied(case):
        return judge_command(project, places.command(case), str(places.folder(case).path)).refusal is not None

    assert [case for case in fixture.cases("tuning") if is_denied(case) != case.deny] == []
