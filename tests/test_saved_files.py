"""A file as people save it gives the same result, or a message that names the cause."""

import unicodedata
from pathlib import Path

import pytest

from gitext.checks import worktree_include
from gitext.errors import GitextError
from gitext.gates.messages.presets import rules_for
from gitext.gates.messages.rules import judge_message
from gitext.plans import parser, shapes
from gitext.plans.lessons import documents
from gitext.project.config import loading
from gitext.project.config.model import CommitConfig
from gitext.project.globs import Globs
from gitext.project.overlap import overlap
from gitext.project.sealed import env_file
from gitext.project.sealed.dotenv_files import read_dotenv

NBSP = "\u00a0"
PLAN = "---\npaths: [src/api/**]\n---\n# Export\n## Goal\nIt works.\n## Steps\n- [ ] write\n  - [ ] half\n- [ ] ship\n"
LESSON = '---\npaths: ["src/**"]\n---\n# Cents\n## Mistake\nFloats.\n## Fix\nIntegers.\n'
CONFIG = '[checks.test]\nrun = "true"\npaths = ["src/tests"]\n'


def complaint(read, *arguments):
    with pytest.raises(GitextError) as raised:
        read(*arguments)
    return " ".join([raised.value.message, *raised.value.details])


@pytest.mark.parametrize(
    ("plain", "saved"),
    [
        ("\n", "\r"),
        (" ", NBSP),
        (": ", ":\t"),
        ("/", "\\"),
        ("---\npaths", "\ufeff\ufeff---\npaths"),
        *(("- [ ] ", box) for box in ("-\t[ ] ", "\u2022 [ ] ", "- \\[ \\] ", "- [  ] ", "- [ ]", "-[ ] ")),
    ],
)
def test_a_plan_keeps_its_paths_and_boxes(plain, saved):
    document, faults = parser.parse(PLAN.replace(plain, saved).encode())

    assert (faults, document.title, document.front.paths) == ([], "Export", ("src/api/**",))
    assert list(map(parser.box_line, document.boxes)) == ["1 [ ] write", "1.1 [ ] half", "2 [ ] ship"]


def test_a_lesson_from_a_word_processor():
    assert documents.parse(LESSON.replace(" ", NBSP).encode(), "a") == documents.parse(LESSON.encode(), "a")
    assert "curly" in complaint(documents.parse, LESSON.replace('"src/**"', "\u201csrc/**\u201d").encode(), "a")
    assert "three hyphens" in complaint(documents.parse, LESSON.replace("---", "\u2014").encode(), "a")


def test_colour_codes_do_not_hide_a_task_or_a_title():
    assert "line 3: It starts with a terminal" in complaint(shapes.read_free, b"# A\n- [ ] a\n\x1b[1m- [ ] b\n")
    assert "colour code" in complaint(documents.parse, LESSON.replace("# Cents", "\x1b[1m# Cents").encode(), "a")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[global]\rA = "hidden"\r', "carriage return"),
        (f'[global]\nA ={NBSP}"hidden"\n', "non-breaking space"),
        ('```toml\n[global]\nA = "hidden"\n```\n', "code fence"),
    ],
)
def test_an_env_file_names_what_stopped_it_and_quotes_no_value(text, cause):
    said = complaint(env_file.parse, "env.toml", text.encode())

    assert cause in said and "hidden" not in said


def test_an_include_file_that_git_reads_as_one_line_is_refused(project):
    Path(project.repo.root, ".worktreeinclude").write_bytes(b".env\rlocal.json\r")

    assert "carriage returns" in complaint(worktree_include.list_included, project.repo, [".env"])


def test_a_config_names_what_cannot_be_seen(project):
    def load(plain, saved):
        return loading.load(CONFIG.replace(plain, saved).encode(), "config", project.cache)

    assert load('"src/tests"', r"'src\tests\*.py'").checks["test"].paths == ("src/tests/*.py",)
    assert load('"src/tests"', r"'app/\[id\]'").checks["test"].paths == (r"app/\[id\]",)
    assert "backslash" in complaint(load, "/", "\\")
    assert "non-breaking space" in complaint(load, " ", NBSP)
    assert "curly quote" in complaint(load, '"true"', "\u201ctrue\u201d")
    assert "carriage return" in complaint(load, "\n", "\r")


@pytest.mark.parametrize(("typed", "stored"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_an_accent_matches_however_it_is_composed(typed, stored):
    word, other = (unicodedata.normalize(form, "café") for form in (typed, stored))

    assert Globs([f"{word}/*.py"]).matches(f"{other}/a.py")
    assert not Globs([f"!{word}"]).matches(f"{other}/a.py")
    assert Globs([f"{word}/**"]).matches(f"{other}/a.py")
    assert overlap(word, other)
    assert judge_message(f"fix({word}): it", rules_for(CommitConfig(scopes=(other,)))) == []


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (f"fix:{NBSP}it", "non-breaking space"),
        ("fix:\tit", "a tab"),
        ("\x1b[1mfix: it", "colour code"),
        ("fix\uff1a修复", "full-width colon"),
        ("fix: it\r\rIt broke.\r", "carriage returns"),
    ],
)
def test_a_refused_message_names_what_cannot_be_seen(message, cause):
    (fault,) = judge_message(message, rules_for(CommitConfig()))

    assert cause in fault.problem


def test_a_dotenv_value_is_never_sealed_as_something_else():
    sound = r"""A='C:\new\tools'|B="C:\Users"|""".replace("|", "\n")

    assert read_dotenv(sound) == {"A": r"C:\new\tools", "B": r"C:\Users"}
    assert "Windows path" in complaint(read_dotenv, r'A="C:\new\tools"')
    assert "two backslashes" in complaint(read_dotenv, r"A='\\server\x'")
    assert "curly" in complaint(read_dotenv, "A=\u201csecret\u201d")
    assert "UTF-16" in complaint(read_dotenv, "A=1".encode("utf-16-le").decode())
