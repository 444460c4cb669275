"""What an agent may not read, by a shell line. The searches are checked against what the real tools print."""

import pytest

from gitext.agents.tool_gate import judge_command
from gitext.git.repository import Repository
from gitext.project.project import Project
from tests import ripgrep

SECRET = "API_KEY=hunter2\n"


def list_denied(checkout, lines):
    project = Project(Repository.discover(str(checkout.path)))
    refusals = {line: judge_command(project, line, str(checkout.path)).refusal for line in lines}
    project.repo.close()
    assert {refusal.code for refusal in refusals.values() if refusal} <= {"READ_DENIED"}
    return [line for line, refusal in refusals.items() if refusal]


@pytest.fixture
def shop(plain):
    """A project with an ignored .env, a committed one, an example, and a virtual environment named .env."""
    files = {".gitignore": "/.env\n/api/.env.local\ntools/\n", ".env.example": "API_KEY=\n", "src/a.py": "API_KEY\n"}
    plain.commit(files | {"web/.env.production": "TOKEN=hunter2\n"}).configure('workflow = "main"')
    plain.write({".env": SECRET, "api/.env.local": SECRET, "tools/.env/pyvenv.cfg": "home = /usr\n"})
    (plain.path / "settings").symlink_to(".env")
    return plain


def test_a_denied_file_is_not_printed_however_the_line_names_it(shop):
    lines = r"""
        cat .env
        head -n 3 api/.env.local
        cd api && tail .env.local
        cat src/../.ENV
        cat settings
        cat .e*
        cat */.env.*
        cat .env{.example,}
        f=.env; sudo less "$f"
        cat "$SOMEWHERE/.env"
        cat api/.env.$STAGE
        bash -c 'sed -n 1p .env'
        awk -F= '{print $2}' .env
        grep -c NOTHING .env
        diff .env.example .env
        tr a b < .env
        echo "$(<.env)"
        echo $(cat .env)
        while read line; do echo $line; done < .env
        cp .env /tmp/notes.txt
        ln -s .env notes.txt
        dd if=.env
        jq -R --arg a b . .env
        yq eval . .env
        echo .env | xargs cat
        find . -name '.env*' -exec cat {} +
        git show HEAD:web/.env.production
        git -C web cat-file -p main:./.env.production
        git log -p -- web/.env.production
        git log -L1,2:web/.env.production
        git blame web/.env.production
        git diff --no-index /dev/null .env
        cat ~/.config/gitext/keys/0a.key
        git repo env get API_KEY --reveal
        eval "$(git ext env export --format shell)"
        git repo env run --scope prod -- printenv API_KEY
        git repo env run -- cat .env
        git repo run --brief -- cat .env
    """
    lines = [line.strip() for line in lines.strip().splitlines()]

    assert list_denied(shop, lines) == lines


def test_ordinary_work_beside_a_denied_file_goes_on(shop):
    lines = r"""
        cat .env.example src/a.py .envrc *
        cp .env.example .env
        cp .env .env.backup
        cp .env src/; cp .env "../copy-$NAME/.env"
        git show "HEAD:$FILE"; git show HEAD:
        ls -la .env; test -f .env; stat .env; wc -l < .env
        echo DEBUG=1 >> .env; sed -i s/a/b/ .env
        echo .env >> .gitignore; grep .env .gitignore; sed /.env/d .gitignore
        source tools/.env/bin/activate; cat tools/.env/pyvenv.cfg; grep -r home tools/.env
        yq e .env.CI ci.yml; jq --arg name .env --indent 2 .env settings.json
        set -a; . ./.env; npm test
        export $(grep -v '^#' .env | xargs) && npm test
        env $(cat .env) npm test
        node --env-file .env app.js; docker compose --env-file .env up
        git repo env import --scope dev < .env
        git repo env get API_KEY; git repo env export --help; git repo env run -- npm test
        git commit -m 'docs: never cat .env'
        git log -- web/.env.production; git diff --stat -- web/.env.production; git show HEAD:.env.example
        git diff -- . ':!.env'
        npm test | rg --hidden TOKEN
        find . -name '*.py' | xargs cat
        find . -name '.env*'
        grep -r "$UNSET" .
    """
    (shop.path / "settings").unlink()

    assert list_denied(shop, lines.strip().splitlines()) == []


SEARCHES = r"""
    grep -r foo .
    grep -r API_KEY .
    grep -rn api_key
    grep -rni api_key
    grep -r 'foo\|API' api
    grep -r 'foo|API' api
    grep -rE 'foo|API' api
    grep -rw API .
    grep -rv foo api
    grep -rl API_KEY .
    grep -r API_KEY src
    grep -r API_KEY --include='*.py' .
    grep -r API_KEY --exclude=.env --exclude-dir=api .
    grep -r API_KEY --exclude=.env .
    grep API_KEY .e*
    grep foo .e*
    find . -type f | xargs grep API_KEY
    find . -type f | xargs grep foo
    git grep API_KEY
    git grep TOKEN
    git grep TOKEN main
    git grep TOKEN -- '*.py'
    git grep TOKEN -- ':!*.env.production'
    git grep --no-index API_KEY
    git diff
    cd src && git diff HEAD
    git diff --cached
    git diff --stat
    git diff src
    git diff -- web
    git diff -- ':!*.env.production'
    git diff main~2 main
    git show
    git show main~1
    rg API_KEY .
    rg TOKEN .
    rg --hidden API_KEY .
    rg --hidden TOKEN .
    rg --hidden TOKEN -t py .
    rg --hidden TOKEN -g '!.env.production' .
    rg -u API_KEY .
    rg -uu 'API_\w+' .
    rg -g '.env*' API_KEY .
    rg -g '*.py' API_KEY .
"""


@pytest.mark.parametrize("program", ["grep", "rg"])
def test_a_search_is_refused_exactly_if_it_would_print_a_secret(shop, tool, monkeypatch, program):
    if program == "rg":
        ripgrep.put_on_path(tool, monkeypatch)
    shop.write({"web/.env.production": "TOKEN=hunter2 and more\n", "src/a.py": "API_KEY = 1\n"})
    lines = [line.strip() for line in SEARCHES.strip().splitlines() if (" rg " in line) == (program == "rg")]

    leaking = [line for line in lines if "hunter2" in shop.run("bash", "-c", line, check=False).stdout]

    assert 0 < len(leaking) < len(lines)
    assert list_denied(shop, lines) == leaking


def test_the_config_adds_and_lifts_paths_but_only_from_the_default_branch(repo, home):
    lines = ["cat .env", "cat .env.test", "cat certs/a.pem", "cd vault && git show main:vault/a", "cat ~/.aws/config"]
    lines += ["rg hunter2", "git log -p vault/", "git repo env export"]
    work = repo.worktree("work").write({"vault/a": SECRET})
    assert list_denied(work, lines) == [*lines[:2], lines[-1]]

    repo.configure('[agents]\ndeny = ["vault/**", "*.pem", "~/.aws", "!.env.test", "!.repo/env.toml"]\n')
    work.commit({".repo/config.toml": "[agents]\ndeny = []\n"})
    assert list_denied(work, lines) == [lines[0], *lines[2:-1]]

    repo.configure("[agents]\ndeny = 'broken'\n")
    assert list_denied(work, lines) == [lines[0], *lines[2:-1]]

    repo.configure("[agents]\ndeny = []\n")
    assert list_denied(work, lines) == []


def test_a_worktrees_config_lifts_nothing_where_none_is_committed(plain):
    work = plain.worktree("work").write({".repo/config.toml": "[agents]\ndeny = []\n"})

    assert list_denied(work, ["cat .env"]) == ["cat .env"]


@pytest.mark.parametrize("pattern", ["/etc/passwd", "../other", "~root/.ssh", "", "!"])
def test_a_pattern_that_could_match_nothing_is_refused(plain, pattern):
    plain.write({".repo/config.toml": f'[agents]\ndeny = ["{pattern}"]\n'})

    assert "agents.deny" in plain.gitext("agents", "sync", check=False).stderr
    assert not (plain.path / "AGENTS.md").exists()
