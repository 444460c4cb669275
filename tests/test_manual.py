"""The manual is true: its commands run, what it names exists, and its generated pages match the code."""

import ast
import re
import tomllib
from pathlib import Path

import click
import pytest

from contrib import reference
from gitext.checks.docs.page import parse
from gitext.cli.program import program
from gitext.project.cache import Cache
from gitext.project.config.loading import load
from tests.scratch import Checkout

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# The part of the tutorial's project that it relies on, as tests have no network.
INFLECTION = {
    "pyproject.toml": "[tool.pytest.ini_options]\n[tool.ruff]\n",
    "inflection/__init__.py": 'def pluralize(word):\n    return word + "es"\n',
    "test_inflection.py": 'import inflection\n\n\ndef test_box():\n    assert inflection.pluralize("box") == "boxes"\n',
}
MENTION = re.compile(r"\bgit[ -](?:repo|ext) ([^`\n|;&)#']*)")
BUILT_IN = ("info", "structure")


def blocks(page, language):
    return [sample.code for sample in parse(page.read_text()).samples if sample.language == language]


def steps(page):
    """Each command of the console blocks, with the output that the page shows for it."""
    for step in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        first, *rest = step.splitlines()
        continued = [line[2:] for line in rest if line.startswith(">")]
        yield "\n".join([first, *continued]), rest[len(continued) :]


def follow(page, folder):
    """Types each command. It must fail if, and as, the page says."""
    for command, shown in steps(page):
        typed = Checkout(folder).run("sh", "-ec", f"{command}\npwd", check=False)
        printed = typed.stderr.replace("git repo ", "git ext ").splitlines()
        refusal = [line for line in shown if line.startswith(("error:", "hint:"))]
        assert bool(typed.status) == bool(refusal), f"{command}\n{typed.stdout}\n{typed.stderr}"
        assert set(refusal) <= set(printed), typed.stderr
        if not refusal:
            folder = typed.stdout.splitlines()[-1]


def test_the_readmes_first_change_lands(plain):
    [commands] = [block for block in blocks(ROOT / "README.md", "sh") if "git ext init" in block]

    plain.run("sh", "-ec", commands)

    assert plain.read("greeting.txt", "main") == "hello\n"


def test_the_tutorial_can_be_followed_to_its_end(tmp_path, tool):
    tool("ruff")
    project = Checkout(tmp_path / "inflection").write(INFLECTION)

    follow(ROOT / "docs/tutorial.md", project.path)

    assert {"AUTHORS", "SUPPORT", "CHANGES", "AGENTS.md"} <= set(project.git("ls-tree", "--name-only", "main").split())
    assert '"branches"' in project.read("test_inflection.py", "origin/main")
    assert project.git("status", "--short") == ""


def faults_in(mention):
    """The words of a mention that name no command or option. Prose may follow the command."""
    command = program
    for word in (word.strip('[].,:"') for word in mention.split()):
        if word == "--":
            return
        if re.match(r"--?[a-z]", word):
            known = {flag for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts)}
            if word.partition("=")[0] not in {*known, "-h", "--help", "--json"}:
                yield word
        elif isinstance(command, click.Group):
            if not re.fullmatch(r"[a-z][a-z-]*", word) or word in BUILT_IN:
                return
            command = command.get_command(click.Context(command), word)
            if command is None:
                yield word
                return


def texts_of_the_product():
    """Every string in the source, with a placeholder for each value of an f-string."""
    for path in (ROOT / "gitext").rglob("*.py"):
        source = path.read_text()
        for node in ast.walk(ast.parse(source)) if MENTION.search(source) else ():
            if isinstance(node, ast.JoinedStr):
                yield path, "".join(part.value if isinstance(part, ast.Constant) else "VALUE" for part in node.values)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield path, node.value
    yield from ((path, path.read_text()) for path in [*(ROOT / "gitext").rglob("*.md"), *(ROOT / "hooks").iterdir()])


def test_every_command_and_option_that_is_named_exists():
    texts = [*((page, page.read_text()) for page in PAGES), *texts_of_the_product()]
    mentions = {(path, mention) for path, text in texts for mention in MENTION.findall(text)}

    assert len(mentions) > 200
    assert list(faults_in("worktree finish --fast")) + list(faults_in("worktree land")) == ["--fast", "land"]
    assert [(path.name, mention, word) for path, mention in mentions for word in faults_in(mention)] == []


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml")], ids=lambda page: page.name)
def test_every_toml_block_is_a_valid_config(page, tmp_path):
    for block in blocks(page, "toml"):
        # That table starts .repo/env.toml, whose keys and sealed values the page has to abbreviate.
        if "recipients" not in tomllib.loads(block):
            load(block.encode(), page.name, Cache(str(tmp_path)))


def test_the_generated_references_match_the_code():
    drifted = [page.name for page, text in reference.render_pages().items() if page.read_text() != text]

    assert drifted == [], "Run: make reference"


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))

    assert {page.name for page in PAGES} - linked == {"README.md"}


def test_the_architecture_page_names_only_modules_that_exist():
    page = (ROOT / "docs" / "architecture.md").read_text()

    named = re.findall(r"`([\w/]+\.py)`", page)

    assert named
    assert [name for name in named if not any((ROOT / "gitext").rglob(name))] == []
