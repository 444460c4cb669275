"""A contributor with no rights upstream, against a real Gitea."""


def test_a_contributor_proposes_from_a_fork_and_cleans_up_after_the_merge(gitea, plain, tmp_path):
    upstream = gitea.host(plain)
    fork = upstream.fork(gitea.user())
    clone = upstream.clone(tmp_path / "clone", by=fork.owner)
    assert "git config remote.pushDefault fork" in clone.gitext("init", "--local").stdout
    clone.git("remote", "add", "fork", fork.url)
    clone.git("config", "remote.pushDefault", "fork")
    clone.write({".repo/config.toml": clone.read(".repo/config.toml") + '[forge]\nkind = "gitea"\n'})
    work = clone.worktree("fix").commit({"a.txt": "one"}, "Add a file")

    proposed = work.gitext("worktree", "finish")

    assert proposed.stderr.count("warning:") == proposed.stderr.count("stay in this clone") == 1
    assert (fork.tip("wt/fix"), upstream.tip("wt/fix")) == (work.tip(), None)
    upstream.status(work.tip(), "success")
    standing = work.json("pr", "status").result
    assert (standing["pull_request"]["head_repository"], standing["ci"]["state"]) == (fork.path, "success")

    upstream.merge(1, "squash")
    pruned = clone.gitext("worktree", "prune")

    assert "warning:" not in pruned.stderr
    assert (fork.tip("wt/fix"), work.path.exists(), clone.git("status", "--porcelain")) == (None, False, "")
