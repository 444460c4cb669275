"""What `init` proposes for Python projects, and the message policy that it chooses."""

import tomllib

import pytest

from gitext.checks.setup_inputs import only_installs
from gitext.setup.ecosystems.guessing import find_missing_programs, propose_commands
from gitext.setup.message_habits import judge_subjects
from tests.scratch import Checkout

PACKAGE = '[project]\nname = "My_App"\n'
PIP = ".venv/bin/pip install"


def propose(folder, files):
    Checkout(folder).write({".gitignore": "/.venv/\n", **files})
    return propose_commands(str(folder))


@pytest.mark.parametrize(
    ("files", "install", "checks"),
    [
        (
            {
                "requirements.txt": "flask\n",
                "requirements-dev.txt": "\ufeffPyTest>=8\r\n",
                "requirements-docs.txt": "x",
            },
            f"{PIP} -r requirements.txt -r requirements-dev.txt",
            {"test": "python -m pytest -q"},
        ),
        (
            {"requirements/dev.txt": "-r tools.txt\n", "requirements/tools.txt": "-r dev.txt\npytest\nruff\n"},
            f"{PIP} -r requirements/dev.txt",
            {"test": "python -m pytest -q", "lint": "ruff check"},
        ),
        (
            {"pyproject.toml": PACKAGE + 'optional-dependencies = {dev = ["my-app[qa]"], qa = ["pytest"]}'},
            f"{PIP} -e '.[dev]'",
            {"test": "pytest -q"},
        ),
        (
            {"pyproject.toml": PACKAGE + '[dependency-groups]\ndev = [{include-group = "test"}]\ntest = ["pytest"]'},
            f"{PIP} -e . --group test",
            {"test": "pytest -q"},
        ),
        (
            {"setup.py": "setup(extras_require={'tests': ['pytest', 'mock']})"},
            f"{PIP} -e '.[tests]'",
            {"test": "pytest -q"},
        ),
        (
            {"setup.cfg": "[metadata]\n[options.extras_require]\ntesting =\n  pytest\n"},
            f"{PIP} -e '.[testing]'",
            {"test": "pytest -q"},
        ),
        (
            {"pyproject.toml": PACKAGE + "[tool.pytest.ini_options]\n[tool.ruff]\nfix = true"},
            f"{PIP} -e . pytest ruff",
            {"test": "pytest -q", "lint": "ruff check --no-fix"},
        ),
        (
            {"pyproject.toml": PACKAGE + "[tool.ruff]", ".pre-commit-config.yaml": "  - id: ruff-check\n"},
            f"{PIP} -e . pre-commit",
            {"pre-commit": "pre-commit run --all-files"},
        ),
        (
            {"requirements.txt": "Django\n", "manage.py": "import django"},
            f"{PIP} -r requirements.txt",
            {"test": "python manage.py test"},
        ),
        ({"setup.py": "", "tox.ini": "[testenv]\ncommands = pytest"}, f"{PIP} tox", {"test": "tox -e py"}),
        (
            {"setup.py": "", "tox.ini": "[testenv]\ncommands =\n  tests: pytest\n  docs: sphinx-build"},
            f"{PIP} tox",
            {"test": "tox -e py-tests"},
        ),
        ({"setup.py": "", "tox.toml": '[env_run_base]\ncommands = [["pytest"]]'}, f"{PIP} tox", {"test": "tox -e py"}),
        (
            {"setup.py": "", "noxfile.py": "@nox.session(python=ALL)\ndef tests(session): ..."},
            f"{PIP} nox",
            {"test": "nox --force-python 3 -s tests"},
        ),
        (
            {"pyproject.toml": PACKAGE, "hatch.toml": '[envs.default.scripts]\ntest = "pytest"'},
            f"{PIP} hatch",
            {"test": "hatch run test"},
        ),
        ({"pyproject.toml": PACKAGE + "[tool.hatch.envs.hatch-test]"}, f"{PIP} hatch", {"test": "hatch test"}),
    ],
)
def test_a_pip_project_gets_a_venv_with_what_its_checks_need(tmp_path, files, install, checks):
    proposal = propose(tmp_path, files)

    assert (proposal.setup[0], proposal.setup[-1]) == ("python3 -m venv .venv", install)
    assert proposal.checks == checks
    assert find_missing_programs(proposal) == []


@pytest.mark.parametrize(
    ("lock", "pyproject", "setup", "test"),
    [
        (
            "uv.lock",
            'dependency-groups.test = ["pytest"]',
            "uv sync --frozen --group test",
            "uv run --frozen pytest -q",
        ),
        ("uv.lock", "[tool.pytest]", "uv sync --frozen", "uv run --frozen --with=pytest pytest -q"),
        (
            "poetry.lock",
            '[tool.poetry.group.test]\noptional = true\ndependencies.pytest = "*"',
            "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --with test",
            "poetry run pytest -q",
        ),
        ("pdm.lock", 'tool.pdm.dev-dependencies.test = ["pytest"]', "pdm sync", "pdm run pytest -q"),
    ],
)
def test_a_locked_project_is_installed_by_its_manager(tmp_path, lock, pyproject, setup, test):
    proposal = propose(tmp_path, {lock: "", "pyproject.toml": pyproject})

    assert (proposal.setup, proposal.checks) == ((setup,), {"test": test})
    assert only_installs(setup)
    assert "test" in proposal.retests


def test_a_venv_that_the_project_does_not_ignore_stays_out_of_its_commits(plain):
    proposal = propose(plain.path, {".gitignore": "", "pyproject.toml": PACKAGE})
    plain.run("sh", "-ec", f"{proposal.setup[0]} --without-pip && {proposal.setup[1]}")

    assert ".venv" not in plain.git("status", "--short")
    assert only_installs(" && ".join(proposal.setup))


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({"pytest.ini": "", ".venv/pyvenv.cfg": ""}, "add `-r requirements.txt`"),
        ({"setup.py": ""}, "*.egg-info/ to .gitignore"),
        ({"pytest.ini": "", "poetry.lock": ""}, "poetry add --dev pytest"),
        ({"setup.py": "def (", "pyproject.toml": "[", "tox.ini": "[testenv:docs]"}, 'run = "tox -e NAME"'),
    ],
)
def test_init_says_what_to_change_where_it_cannot_tell(plain, files, advice):
    assert advice in plain.write(files).gitext("init", "--dry-run").stderr


def test_the_requirements_of_a_projects_docs_do_not_make_it_a_python_project(tmp_path):
    assert propose(tmp_path, {"requirements.txt": "mkdocs\n"}).setup == ()


def test_a_project_with_free_subjects_keeps_them_and_is_told_why(plain):
    plain.commit({"pytest.ini": ""}, "Add a").commit({"b": "1"}, "fix: mend a")

    printed = plain.gitext("init").stdout

    assert 'preset = "off" # 1 of the last 2 subjects have the form "type: subject"' in printed
    assert "check --clean" in printed
    plain.git("add", ".repo")
    plain.git("commit", "-m", "Adopt gitext.")


def test_a_new_config_is_tried_in_a_clean_folder_before_it_is_committed(plain):
    plain.write({".repo/config.toml": '[checks.test]\nrun = "true"\n'})

    assert "uncommitted" not in plain.gitext("check", "--clean").stderr
    assert "uncommitted" in plain.write({".repo/other": ""}).gitext("check", "--clean").stderr


def test_conventional_subjects_with_capitals_stay_allowed(plain):
    plain.commit({"a": "1"}, "feat: Add a")

    plain.gitext("init")

    assert tomllib.loads(plain.read(".repo/config.toml"))["commit"] == {"preset": "conventional", "allow_capital": True}


def test_a_few_stray_subjects_do_not_decide_the_policy():
    policy = judge_subjects(["fix: mend it"] * 19 + ["docs: Say so."] + ["Release 1.0", "parser: be quick"] * 2)

    assert (policy.preset, policy.allowances) == ("conventional", ())
