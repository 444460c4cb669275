import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitext.agents.shell.interpreter import find_effects
from gitext.agents.tool_gate import judge_command, judge_edit
from gitext.git.repository import Repository
from gitext.project.project import Project
from tests.plans.texts import fast, save


def code(project, line, folder, **options):
    refusal = judge_command(project, line, str(folder), **options).refusal
    return refusal and refusal.code


def test_reported_faults_of_shell_guards(plain, project):
    allowed = [
        'git commit -m "docs: warn about git reset --hard"',
        "git commit -F - <<'END'\ndocs: warn\n\ngit reset --hard\nEND",
        "cat <<END > /tmp/note\ngit clean -fdx\nEND",
        "for d in a b; do git -C $d status; done",
        "git branch backup-$(date +%s)",
        "ls .git/rebase-merge",
    ]
    denied = ["git push origin +main", "git checkout HEAD README.md", "git switch -f main"]

    assert [line for line in allowed if code(project, line, plain.path)] == []
    assert [line for line in denied if not code(project, line, plain.path)] == []


def test_gits_dashed_programs_are_git_too(plain, project):
    denied = [
        "$(git --exec-path)/git-reset --hard",
        '"$(git --exec-path)"/git-clean -fd',
        '"`git --exec-path`/git" stash',
        "core=$(git --exec-path); env $core/git-commit -n",
        "/usr/lib/git-core/git-push -f origin main",
    ]
    allowed = ["$(git --exec-path)/git-status", "git-lfs ls-files", "git-cliff -o /tmp/log"]

    assert [line for line in denied if not code(project, line, plain.path)] == []
    assert [line for line in allowed if code(project, line, plain.path)] == []


def test_the_command_that_a_refusal_recommends_is_allowed(plain, project):
    lines = ["git reset --hard", "rm README.md", "git push -f", "git commit -n", "git notes --ref=repo/ci add -m x"]
    hints = [judge_command(project, line, str(plain.path)).refusal.remediation for line in lines]
    recommended = [hint.rpartition(": ")[2] for hint in hints]
    recommended += [
        "git repo worktree add NAME --carry",
        "git pull --rebase",
        "git rebase --continue",
        "rm .git/index.lock",
    ]

    assert [line for line in recommended if code(project, line, plain.path)] == []


def test_a_command_is_judged_in_the_worktree_that_gitext_would_run_it_in(plain, project):
    work = plain.worktree("work").path
    shapes = ["git ext worktree exec {} -- touch a", 'cd "$(git-repo worktree path {})" && touch a']
    shapes.append("git repo switch {} && touch a")

    assert {code(project, shape.format("main"), work) for shape in shapes} == {"MAIN_CHECKOUT_SHARED"}
    assert {code(project, shape.format("work"), plain.path) for shape in shapes} == {None}
    assert code(project, "git ext worktree exec -- touch a", plain.path) == "MAIN_CHECKOUT_SHARED"
    assert code(project, "git ext switch work; touch a", plain.path) == "MAIN_CHECKOUT_SHARED"
    assert code(project, "git ext worktree exec --all -- git commit -n", plain.path) == "HOOKS_BYPASSED"


def test_an_edit_is_followed_through_links_and_dots(plain, project, tmp_path):
    work = plain.worktree("work").path
    (work / "link").symlink_to(plain.path)

    def verdict(path):
        return judge_edit(project, [path], str(work))

    assert all(verdict(path).refusal for path in ("../../README.md", "link/new.txt", "link/.git/hooks/pre-push"))
    assert (verdict("src/../a.txt").edited, verdict(str(tmp_path / "scratch")).refusal) == (("a.txt",), None)
    assert (code(project, "rm link", work), code(project, "rm -r link/", work)) == (None, "MAIN_CHECKOUT_SHARED")


def test_under_workflow_main_files_may_change_but_not_be_thrown_away(plain, project):
    plain.configure('workflow = "main"')

    assert [code(project, line, plain.path) for line in ("sed -i s/a/b/ README.md", "git switch topic")] == [None, None]
    assert code(project, "git checkout README.md", plain.path) == "MAIN_CHECKOUT_SHARED"


def test_a_tied_worktree_keeps_to_its_plans_paths(plain):
    plain.commit({".gitignore": "build/\n", "src/a.py": ""})
    work = plain.worktree("work", "--plan", save(plain, fast(paths='["src/**"]'))).path
    project = Project(Repository.discover(str(work)))

    assert judge_edit(project, ["docs/a.md"], str(work)).refusal.code == "PLAN_PATHS"
    assert code(project, "echo x > README.md", work) == "PLAN_PATHS"
    assert code(project, "touch src/b.py build/log && rm -rf build && git reset --hard", work) is None


def test_a_reviewer_writes_nothing_and_an_implementer_commits_nothing(plain, project):
    work = plain.worktree("work").path

    def codes(role):
        return [code(project, line, work, role=role) for line in ("touch a", "git commit -am x", "git diff")]

    assert codes("reviewer") == ["REVIEWER_WRITES", None, None]
    assert codes("implementer") == [None, "IMPLEMENTER_COMMITS", None]


def test_an_agent_approves_only_while_its_person_is_away(plain, project):
    assert code(project, "git ext plan approve 1", plain.path) == "AGENT_NOT_ALLOWED"
    assert code(project, "git ext plan add Export --paths -h --approve", plain.path) == "AGENT_NOT_ALLOWED"
    assert code(project, "git ext plan add Export", plain.path) is None
    plain.gitext("away", "1h")

    assert code(project, "git ext plan approve 1", plain.path) is None
    assert code(project, "git ext plan add Export --approve", plain.path) is None
    assert code(project, "git ext away 9d", plain.path) == "AGENT_NOT_ALLOWED"


class Aliased:
    def alias(self, name):
        return {"loop": "loop", "fork": "!git fork", "open": "log '"}.get(name)

    def top_level(self, folder):
        return folder


WORDS = """
    git -C cd eval bash -c env xargs -I find -exec ; {} rm mv cp sed -i printf echo read x= $x $1 f f() loop fork open
    | && ( ) { } $( ` ' " \\ <<E E <<< > 2>&1 <( for in do done if then fi case esac [[ ]] $'\\x ${x:- é
"""
PIECES = [*WORDS.split(), "\n", '"$@"', "\0", "\udcff"]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=14))
def test_no_line_breaks_the_analyser(pieces):
    assert isinstance(find_effects(" ".join(pieces), "/", {}, Aliased()), list)


@pytest.mark.parametrize(
    "rest",
    ["(" * 5000 + "a" + ")" * 5000, "f() { f; f; }; f", "x=ab; " + "x=$x$x; " * 200, "a && " * 20000 + "a", "git open"],
    ids=["nested", "recursive", "doubling", "long", "broken alias"],
)
def test_past_a_limit_what_was_found_still_counts(rest):
    assert find_effects(f"git stash; {rest}", "/", {}, Aliased())[0].command == "stash"
