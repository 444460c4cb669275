"""Pushing, CI and verifying. The remote is a bare repository on the same disk."""

from __future__ import annotations

from contrib.benchmarks.scale.cases.case import COMMIT, FETCH, NOTE, PUSH, WORK, Case

BOTH_WAYS = "$G fetch -q origin refs/notes/repo/landings && $G push -q origin refs/notes/repo/landings"
READ_CI = f"{FETCH} && $G notes --ref=repo/ci show main~50"
GREEN = "git-repo ci record --name job --status success --no-share main~50"

CASES = [
    Case("sync", "git-repo sync", BOTH_WAYS),
    Case("push", WORK + "git-repo push", f"$G ls-remote origin wt/work && $G {PUSH}", before=WORK + COMMIT),
    Case("verify", "git-repo verify main~100..main", f"{FETCH} && $G log -p main~100..main"),
    Case("verdict", "git-repo verdict approve --note $N v0.0.2~$((N % 30))", f"$G show main && {NOTE}"),
    Case("ci record", "git-repo ci record --name job$N --status success --no-share main~50", NOTE),
    Case(
        "ci block",
        "git-repo ci block job --reason $N --no-share main~60",
        NOTE,
        before="git-repo ci record --name job --status failure --no-share main~60",
    ),
    Case("ci status", "git-repo ci status main~50", READ_CI, before=GREEN),
    Case("ci wait", "git-repo ci wait main~50", READ_CI, before=GREEN),
    Case("release --dry-run", "git-repo release --dry-run", "$G tag --merged && $G log -30"),
]
