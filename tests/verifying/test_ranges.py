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
