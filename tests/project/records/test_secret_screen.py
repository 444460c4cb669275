"""Secrets in the text that gitext itself shares."""

from gitext.forge.ci import state_records
from gitext.forge.model import Job
from tests.gates.contents.test_secrets import TOKEN, noise
from tests.plans.texts import fast, save

LESSON = ("lessons", "add", "leak", "--title", "Log in first", "--paths", "src/**", "--mistake", "It was skipped.")
CI = ("ci", "record", "--name", "test", "--status")


def shared(repo):
    return repo.git("for-each-ref", "refs/repo", "refs/notes")


def test_no_command_stores_a_secret(plain):
    plain.configure("")
    plan = save(plain, fast())
    plain.gitext(*LESSON, "--fix", "Log in.")
    plain.gitext(*CI, "failure")
    plain.write({"plan.md": fast().replace("It works.", f"It works with {TOKEN}.")})
    before = shared(plain)

    for command in [
        ("plan", "save", "plan.md"),
        ("plan", "save", "plan.md", "--id", plan),
        ("plan", "review", plan, "--note", TOKEN),
        ("plan", "approve", plan, "--note", TOKEN),
        ("handoff", plan, "-m", TOKEN),
        ("verdict", "approve", "HEAD", "--note", TOKEN),
        ("away", "1h", "--reason", TOKEN),
        ("override", "--reason", TOKEN, "--", "touch", "ran"),
        (*LESSON, "--fix", f"Use {TOKEN}.", "--replace"),
        ("lessons", "hit", "leak", "--evidence", TOKEN),
        (*CI, "success", "--url", f"https://ci.test/1?token={TOKEN}", "--dry-run"),
        (*CI, "blocked", "--reason", TOKEN),
    ]:
        refused = plain.json(*command, check=False)
        assert (refused.error["code"], TOKEN in refused.stdout) == ("SECRET_FOUND", False), command

    assert shared(plain) == before
    assert not (plain.path / "ran").exists()


def test_an_import_with_a_secret_in_a_lesson_stores_no_plan_either(plain):
    lesson = f'---\npaths: ["src/**"]\n---\n# Log in\n## Mistake\nNone.\n## Fix\nUse {TOKEN}.\n'
    plain.write({"old/lessons/leak.md": lesson, "old/plans/0001-work.md": "---\nserial: 1\n---\n" + fast()})

    refused = plain.json("lessons", "import", "old", check=False)

    assert refused.error["fields"]["findings"] == [{"place": "The lesson leak", "kind": "GitHub token"}]
    assert shared(plain) == ""
    plain.write({"old/lessons/leak.md": lesson.replace("Use", "gitext:allow-secret\nUse")})
    plain.gitext("lessons", "import", "old")
    assert "refs/repo/plans/" in shared(plain)


def test_what_was_stored_with_the_scan_off_can_still_be_worked_on(plain):
    plain.configure("[secrets]\nscan = false\n")
    key_without_its_end = f"-----BEGIN PRIVATE KEY-----\n{noise(64)}"
    plan = save(plain, fast().replace("It works.", f"It works with {TOKEN} and\n{key_without_its_end}"))
    plain.gitext(*LESSON, "--fix", f"Use {TOKEN}.")
    plain.configure("")

    assert "[x]" not in plain.gitext("plan", "show", plan).stdout
    plain.gitext("plan", "tick", plan, "1")
    plain.gitext(*LESSON, "--fix", f"Never use {TOKEN}.", "--replace")

    assert "[x]" in plain.gitext("plan", "show", plan).stdout
    assert "Never use" in plain.gitext("lessons", "show", "leak").stdout


def test_a_forges_results_are_noted_without_their_secrets(plain, project):
    jobs = [
        Job(name=f"test {TOKEN} a", state="failure", url=f"https://ci.test/?token={TOKEN}"),
        Job(name=f"test {TOKEN} b", state="blocked", reason=f"Enter {TOKEN}."),
    ]

    for _ in range(2):
        state_records.note_forge(project, plain.tip(), jobs)

    notes = plain.notes("ci", "HEAD")
    assert sorted(note["state"] for note in notes) == ["blocked", "failure"]
    assert len({note["name"] for note in notes}) == 2
    assert TOKEN not in str(notes)
