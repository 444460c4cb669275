from gitext.gates.push import receipts
from gitext.git.refs import RefUpdate
from tests.gates.push.pushes import refused


def test_a_receipt_spares_only_the_push_that_it_was_issued_for(plain, project, tmp_path):
    repo = plain.adopt("")
    repo.publish(tmp_path / "remote.git")
    repo.git("switch", "-qc", "topic")
    repo.commit({"a": ""})
    first = repo.tip("topic")
    repo.git("commit", "--allow-empty", "--no-verify", "-m", "no type")
    second = repo.tip("topic")
    push = f"{second}:refs/heads/topic"
    repo.git("init", "--bare", str(tmp_path / "other.git"))
    project.repo.forget_settings()

    def is_refused(receipt, *arguments):
        return "no type" in refused(repo, *arguments, env=receipt)

    for_first = receipts.issue(project, "origin", RefUpdate(ref="refs/heads/topic", old=None, new=first))
    assert is_refused(for_first, "origin", push)
    for_second = receipts.issue(project, "origin", RefUpdate(ref="refs/heads/topic", old=None, new=second))
    assert is_refused(for_first, "origin", push)
    assert is_refused({}, "origin", push)
    assert is_refused(for_second, "origin", f"{second}:refs/heads/other")
    assert is_refused(for_second, "origin", push, "topic:other")
    assert is_refused(for_second, str(tmp_path / "other.git"), push)
    repo.git("push", "origin", push, env=for_second)

    deletion = ("--dry-run", "origin", ":refs/heads/main")
    assert refused(repo, *deletion, env=for_second)
    for_deletion = receipts.issue(project, "origin", RefUpdate(ref="refs/heads/main", old=repo.tip("main"), new=None))
    repo.git("push", *deletion, env=for_deletion)
