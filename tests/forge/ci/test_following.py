"""`pr status` and `pr wait`."""

import pytest


@pytest.fixture
def proposed(plain, bare):
    plain.git("switch", "-q", "-c", "topic")
    plain.commit({"a.txt": "a"}).git("push", "-q", "origin", "topic")
    return plain


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_each_piece_of_news_ends_one_wait(proposed, bare, forge, kind):
    mock = forge(proposed, bare, kind)
    mock.open("topic", title="Secret \x1b[2J plan")
    mock.set_ci(None, "success")
    mock.review(1, "changes-requested")

    shown = proposed.gitext("pr", "status").stdout
    assert "Changes requested by reviewer." in shown
    assert "CI passed" in shown
    assert "\x1b" not in shown
    assert proposed.json("pr", "wait", "--timeout", "0", check=False).error["code"] == "PULL_REQUEST_TIMEOUT"

    mock.review(1, "approved")
    news = proposed.json("pr", "wait").result
    assert [item["kind"] for item in news["news"]] == ["approved"]
    assert (news["approved_by"], news["changes_requested_by"]) == (["reviewer"], [])

    mock.merge(1, {"github": "rebase", "gitlab": "merge"}[kind], delete_branch=True)
    assert proposed.json("pr", "wait", "--merged").result["pull_request"]["merge_commit"] == bare.tip("main")
    notes = proposed.notes("ci", "HEAD")
    assert [note["state"] for note in notes if note["kind"] == "pull-request"] == ["open", "merged"]
    assert "Secret" not in str(notes)


def test_a_wait_that_cannot_end_well_says_why(proposed, bare, forge, tmp_path):
    def code():
        return proposed.json("pr", "wait", check=False).error["code"]

    assert code() == "NO_FORGE"
    mock = forge(proposed, bare)
    assert code() == "NO_PULL_REQUEST"
    mock.open("topic")
    other = bare.clone(tmp_path / "other", "--branch", "topic").commit({"b.txt": "b"})
    other.git("push", "-q")
    mock.set_ci(other.tip(), "failure")
    assert code() == "CI_FAILED"
    mock.close(1)
    assert code() == "PULL_REQUEST_CLOSED"
