"""The title and the body of a pull request."""

import pytest

from gitext.forge.gitea import Gitea
from gitext.forge.github import GitHub
from gitext.forge.gitlab import GitLab
from gitext.git.history import Commit
from gitext.workflow.landing import request_text
from tests.gates.contents.test_secrets import TOKEN
from tests.workflow.landing.stories import branch


def commits(*messages):
    return [Commit(id="1", tree="1", parents=(), message=message) for message in messages]


@pytest.mark.parametrize(
    ("planned", "messages", "template", "body"),
    [
        ("", ["feat: one\n"], "", ""),
        ("", ["feat: one\n\nBecause \udcff.\n"], "- [ ] Tested", "Because ?.\n\n- [ ] Tested"),
        ("The goal.", ["feat: one\n\nBecause.\n", "fix: two\n"], "", "The goal.\n\n- feat: one\n- fix: two"),
    ],
)
def test_the_body_joins_the_plan_the_commits_and_the_template(planned, messages, template, body):
    written = request_text.compose(planned, commits(*messages), template)

    assert (written.title, written.body) == ("feat: one", body)


def test_a_long_body_is_cut_before_its_template():
    body = request_text.compose("", commits("feat: one\n\n" + "x" * 100_000), "- [ ] Tested").body

    assert (len(body), body[-15:]) == (request_text.MAX_BODY, "x\n\n- [ ] Tested")


def test_each_forge_has_its_own_places_for_the_template(plain, project):
    templates = {
        "docs/Pull_Request_Template.md": "\ufeffFor GitHub.\r\n/assign me\r\n",
        ".gitlab/merge_request_templates/Default.md": "For GitLab.",
        ".gitlab/merge_request_templates/Bug.md": "Not the default.",
        ".gitea/PULL_REQUEST_TEMPLATE.md": "---\nname: Change\n---\nFor Gitea.\n",
    }
    tip = plain.commit(templates).tip()

    found = [request_text.read_template(project.repo, tip, forge.TEMPLATES) for forge in (GitHub, GitLab, Gitea)]

    assert found == ["For GitHub.\n/assign me", "For GitLab.", "For Gitea."]


def test_the_text_follows_the_commits_until_a_person_edits_it(plain, tmp_path, forge):
    repo = plain.commit({".gitlab/merge_request_templates/Default.md": "/merge"}).configure("workflow = 'pull-request'")
    mock = forge(repo, repo.publish(tmp_path / "remote.git"), kind="gitlab")
    work = branch(repo, "work")
    assert work.finish("--body", f"Use {TOKEN}", check=False).error["code"] == "SECRET_FOUND"
    assert mock.tip("wt/work") == ""

    work.finish("--draft")
    work.commit({"b.txt": "b"}, "feat: add more").finish("--title", "feat: do both")
    (pull,) = mock.pulls
    assert (pull.title, pull.body) == ("Draft: feat: do both", "- feat: add work\n- feat: add more\n\n /merge")

    pull.body = "In my own words."
    work.commit({"c.txt": "c"}).finish()
    assert (pull.title, pull.body) == ("Draft: feat: do both", "In my own words.")
