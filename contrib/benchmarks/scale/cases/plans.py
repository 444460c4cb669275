"""Plans, approvals, claims and lessons. The repository starts with twenty plans and twenty lessons."""

from __future__ import annotations

from contrib.benchmarks.scale.cases.case import DOCUMENT, FETCH, NOTE, PLAIN, PLANS, SIBLING, Case

REVISE = f"{PLANS} && {DOCUMENT}"
RECORD = f"{PLANS} && {NOTE}"
BOARD = f"{PLANS} && $G worktree list"
BOTH_BOARDS = f"{BOARD} && {SIBLING}{BOARD}"
# The remote decides who holds a plan.
REFEREED = f"{FETCH} && {REVISE} && $G push -qf origin refs/floor:refs/floors/claims"
BODY = "# Plan $N\\n## Goal\\nA.\\n## Steps\\n- [ ] b\\n## Verify\\n- [ ] c\\n"
PLAN = f'printf -- "---\\npaths: [other/$N/**]\\ndepends_on: []\\n---\\n{BODY}" > ../plan.md'
OLD_PLAN = f'mkdir -p ../plans && printf -- "---\\nserial: 1\\nname: old$N\\n---\\n{BODY}" > ../plans/0001-old$N.md'
TAKE, RELEASE = "git-repo claim take 7", "git-repo claim release 7 --force; :"
A_LESSON = "git-repo lessons add slip$N --title T --paths 'src/0/**' --mistake M --fix F"
LESSON_FILE = 'printf -- "---\\npaths: [a/**]\\n---\\n# T\\n## Mistake\\nM\\n## Fix\\nF\\n" > ../slip$N.md'
NO_LESSON = "git-repo lessons rm slip$N; rm -f ../slip$N.md"
ALL_LESSONS = "$G archive refs/repo/lessons >/dev/null"

CASES = [
    Case("plan new", "git-repo plan new"),
    Case("plan add", "git-repo plan add Added-$N --paths 'added/**'", REVISE),
    Case("plan save", "git-repo plan save ../plan.md", REVISE, before=PLAN),
    Case("plan import", "git-repo plan import ../plans/0001-old$N.md", REVISE, before=OLD_PLAN),
    Case("plan edit", """GIT_EDITOR="echo '- Slip $N' >>" git-repo plan edit 4""", f"{REVISE} && sh -c true"),
    Case("plan tick", "git-repo plan tick 2 1", REVISE, before="git-repo plan tick 2 1 --undo"),
    Case("plan mistake", "git-repo plan mistake 2 $N", REVISE),
    Case("plan archive", "git-repo plan archive 8", REVISE, after="git-repo plan restore 8"),
    Case("plan restore", "git-repo plan restore 8", REVISE, before="git-repo plan archive 8"),
    Case(
        "plan done",
        "git-repo plan done plan-$N",
        f"{RECORD} && {DOCUMENT}",
        before=f"{PLAN} && git-repo plan save ../plan.md && git-repo plan tick plan-$N 1 2 && "
        "git-repo plan approve plan-$N",
    ),
    Case("plan note", "git-repo plan note 1 $N", RECORD),
    Case("plan review", "git-repo plan review 1 -m $N", RECORD),
    Case("plan approve", "git-repo plan approve 1 -m $N", RECORD),
    Case("plan approvals", "git-repo plan approvals 1", PLANS),
    Case("plan show", "git-repo plan show 1", PLANS),
    Case("plan list", "git-repo plan list", PLANS),
    Case("plan log", "git-repo plan log 2", f"{PLANS} && $G log refs/repo/plans/plan-1"),
    Case("plan diff", "git-repo plan diff 2", f"{PLANS} && $G log refs/repo/plans/plan-1"),
    Case("plan journal", "git-repo plan journal 1", f"{BOARD} && $G log refs/repo/plans/plan-0"),
    Case("away", "git-repo away 1h --reason $N", NOTE),
    Case("next", "git-repo next", BOARD),
    Case("work", "git-repo work --dry-run -- true", BOARD),
    Case("context", "git-repo context 1", BOARD),
    Case("graph", "git-repo graph", PLANS),
    Case("graph --ready", "git-repo graph --ready", BOARD),
    Case("next --all-repos", "git-repo next --all-repos", BOTH_BOARDS),
    Case("work --all-repos", "git-repo work --all-repos --dry-run -- true", BOTH_BOARDS),
    Case("graph --all-repos", "git-repo graph --all-repos", f"{PLANS} && {SIBLING}{PLANS}"),
    Case("claim take", TAKE, REFEREED, after=RELEASE),
    Case("claim renew", "git-repo claim renew 7", REFEREED, before=TAKE, after=RELEASE),
    Case("claim release", "git-repo claim release 7", REFEREED, before=TAKE, after=RELEASE),
    Case("claim list", "git-repo claim list", BOARD),
    Case("handoff", "git-repo handoff 7 -m $N", f"{BOARD} && {NOTE}", before=TAKE, after=RELEASE),
    Case(
        "pickup",
        "git-repo pickup 7 --owner other",
        f"{REFEREED} && {NOTE}",
        before=f"{TAKE} && git-repo handoff 7 -m $N",
        after=RELEASE,
    ),
    Case("lessons add", A_LESSON, DOCUMENT, after=NO_LESSON),
    Case("lessons hit", "git-repo lessons hit lesson-1 --evidence $N", DOCUMENT),
    Case("lessons rm", "git-repo lessons rm slip$N", DOCUMENT, before=A_LESSON, after=NO_LESSON),
    Case("lessons import", "git-repo lessons import ../slip$N.md", DOCUMENT, before=LESSON_FILE, after=NO_LESSON),
    Case("lessons export", PLAIN + "git-repo lessons export", ALL_LESSONS, after=PLAIN + "$G clean -qfd .repo"),
    Case("lessons match", "git-repo lessons match src/0/0/step0.py"),
    Case("lessons show", "git-repo lessons show lesson-1"),
    Case("lessons list", "git-repo lessons list", ALL_LESSONS),
    Case("lessons search", "git-repo lessons search broke", ALL_LESSONS),
    # No file matches the lessons' globs, which is the slow case and exits with 1.
    Case("lessons check", "! git-repo lessons check", f"{ALL_LESSONS} && $G ls-files >/dev/null"),
]
