import random

from gitext.project.config.model import BASELINE_PATH
from gitext.project.records import store
from gitext.project.records.kinds import OverrideRecord
from gitext.project.records.model import NOTES_PREFIX


def test_a_shallow_checkout_gets_the_range_and_little_more(plain, tmp_path, ci_clone):
    plain.configure("")
    for number in range(60):
        plain.git("commit", "-q", "--allow-empty", "-m", f"old and unconventional {number}")
    plain.git("switch", "-q", "-c", "topic")
    for number in range(20):
        plain.git("commit", "-q", "--allow-empty", "-m", f"feat: step {number}")
    plain.git("switch", "-q", "main")
    plain.commit({"later.txt": "later"}, "not conventional either")
    remote = plain.publish(tmp_path / "remote.git")
    plain.git("switch", "-q", "--detach")
    plain.git("merge", "-q", "--no-edit", "topic")
    plain.git("push", "-q", "origin", "topic", "HEAD:refs/pull/1/merge")
    base, topic, merge = plain.tip("main"), plain.tip("topic"), plain.tip()
    refs_before = remote.git("for-each-ref")

    for checkout, revisions, count in [
        (merge, f"{base}..{topic}", 20),
        (merge, "HEAD^1..HEAD", 21),
        (topic, "origin/main..", 20),
        (topic, "main..HEAD", 20),
        (topic, f"{'0' * len(base)}..HEAD", 20),
        (base, f"{'0' * len(base)}..HEAD", 0),
    ]:
        clone = ci_clone(remote, checkout)
        assert clone.json("verify", revisions).result["judged"] == count, revisions
        assert clone.git("rev-parse", "--is-shallow-repository") == "true"

    assert remote.git("for-each-ref") == refs_before
    for wrong in ("absent..HEAD", f"{'1' * len(base)}..HEAD", "main...HEAD", "main", "--upload-pack=x..HEAD"):
        assert clone.gitext("verify", "--", wrong, check=False).status == 2


def test_a_range_is_judged_by_the_base_and_may_not_break_the_config(plain):
    base = plain.configure("").tip()
    plain.configure('[commit]\npreset = "off"').commit({"a": "1"}, "whatever")
    bad = plain.tip()
    plain.configure("nonsense = true")

    refused = plain.json("verify", f"{base}..HEAD", check=False)

    assert refused.status == 1
    findings = [(finding["code"], finding["commit"]) for finding in refused.error["fields"]["findings"]]
    assert findings == [("CONFIG_INVALID", plain.tip()), ("MESSAGE_REFUSED", bad)]
    assert plain.configure("").json("verify", "HEAD~..HEAD").result["judged"] == 1


def test_a_shallow_clone_sees_the_same_range_as_a_full_one_in_a_tangled_history(plain, tmp_path, ci_clone):
    chance = random.Random(1)
    script, lanes = [], [plain.tip()] * 3
    for mark in range(1, 200):
        lane, other = chance.sample(range(3), 2)
        merge = f"merge {lanes[other]}\n" if chance.random() < 0.06 and lanes[other] != lanes[lane] else ""
        committer = f"committer Tester <tester@example.com> {2_000_000_000 + mark} +0000"
        script.append(f"commit refs/heads/lane{lane}\nmark :{mark}\n{committer}\ndata 7\nfix: a\n")
        script.append(f"from {lanes[lane]}\n{merge}\n")
        lanes[lane] = f":{mark}"
    plain.git("fast-import", "--quiet", stdin="".join(script))
    remote = plain.publish(tmp_path / "remote.git")
    plain.git("push", "-q", "origin", "--all")

    for base, tip in (("lane0", "lane1"), ("lane1", "lane2")):
        judged = ci_clone(remote, plain.tip(tip)).json("verify", f"{base}..HEAD").result["judged"]
        assert judged == len(plain.subjects(f"{base}..{tip}"))


def test_an_override_counts_that_another_command_brings_in_during_the_fetch(plain, project, tmp_path):
    baseline = '{"checks": {"lint": {"a.py": {"counts": {"E1": %d}}}}}'
    base = plain.configure('[checks.lint]\nrun = "true"\nformat = "ruff"').commit({BASELINE_PATH: baseline % 1}).tip()
    plain.publish(tmp_path / "remote.git")
    plain.commit({BASELINE_PATH: baseline % 2})
    assert plain.json("verify", f"{base}..", check=False).error["fields"]["findings"][0]["code"] == "BASELINE_RAISED"

    store.append(project, [OverrideRecord.new(project, plain.tip(), gate="config", reason="A new linter")])
    ref = NOTES_PREFIX + OverrideRecord.NOTES
    arrival = f"git -C {plain.path} update-ref {ref} {plain.tip(ref)}"
    plain.git("update-ref", "-d", ref)
    plain.git("config", "remote.origin.uploadpack", f"sleep 1; {arrival}; git upload-pack")

    assert plain.gitext("verify", f"{base}..").status == 0
