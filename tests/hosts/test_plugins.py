"""The plug-ins for OpenCode and Pi, under node, given the calls that their hosts document."""

import json
import shutil
from pathlib import Path

import pytest

from gitext.agents.host_registrations import HOSTS
from gitext.checks import inbox
from tests.hosts.stories import LESSON

APIS = ["opencode-v1", "opencode-v2", "pi"]


def drive(tool, repo, api):
    module = shutil.copy(HOSTS[api.partition("-")[0]].plugin, repo.path.parent / "plugin.mjs")
    return json.loads(repo.run(tool("node"), Path(__file__).with_name("plugin_hosts.mjs"), api, module).stdout)


@pytest.mark.parametrize("api", APIS)
def test_a_plugin_briefs_denies_teaches_and_continues_once(tool, site, project, api):
    inbox.post(project, inbox.Message(owner=api.partition("-")[0], summary="The deploy failed."))

    seen = drive(tool, site.repo, api)

    assert "README.md" in seen["start"]
    assert "main checkout" in seen["denial"]
    assert LESSON in seen["lesson"]
    assert "The deploy failed." in seen["start"]
    assert inbox.waiting(project, None) == []
    assert ["Next: " in it for it in seen["continuations"]] == [True]
    assert site.log == ""


@pytest.mark.parametrize("api", APIS)
def test_a_plugin_does_nothing_for_a_teammate_without_gitext(tool, plain, api):
    assert drive(tool, plain, api) == {"start": "", "denial": None, "lesson": "", "continuations": []}
