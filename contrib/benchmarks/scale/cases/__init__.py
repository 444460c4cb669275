"""Each command as users call it, beside the plain git that does its unavoidable work."""

from contrib.benchmarks.scale.cases import comparing, files, hooks, local_work, plans, remote, switching

CASES = [
    *hooks.CASES,
    *local_work.CASES,
    *switching.CASES,
    *remote.CASES,
    *plans.CASES,
    *files.CASES,
    *comparing.CASES,
]

# These are handed new text, which must be validated.
VALIDATING = {
    *("plan save", "plan import", "plan edit", "plan mistake", "plan note", "plan review", "plan approve"),
    *("plan add", "lessons add", "lessons hit", "lessons import", "handoff", "away", "override", "verdict"),
    *("ci record", "ci block", "install", "env set", "env import", "env key add"),
}

WITHOUT_A_CASE = {
    "pr merge": "It is `verify`, and the forge's answers.",
    "pr status": "It is the forge's answers.",
    "pr wait": "It is the forge's answers.",
    "env key ci": "It is `env key add`, and one request to the forge.",
}
