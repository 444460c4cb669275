import re
import shlex

import pytest

from tests.plans.texts import fast, roadmap, save


def test_a_plan_is_saved_edited_ticked_and_archived(plain):
    plan_id = save(plain, fast(paths="[src/**]", ticket="T-1"))
    assert save(plain, fast(paths="[src/**]", ticket="T-1")) == plan_id
    copy = plain.gitext("plan", "show", "1").stdout

    plain.gitext("plan", "tick", "export-notes", "1")
    stale = plain.json("plan", "save", "-", stdin=copy.replace("It works", "It flies"), check=False).error
    assert (stale["code"], stale["retryable"]) == ("REVISION_CONFLICT", True)

    plain.gitext("plan", "edit", plan_id, env={"GIT_EDITOR": "sed -i.bak s/works/flies/"})
    refused = plain.json("plan", "edit", plan_id, env={"GIT_EDITOR": "sed -i.bak s/Goal/Aim/"}, check=False).error
    assert "## Aim" in plain.read(refused["fields"]["draft"])

    shown = plain.json("plan", "show", plan_id).result
    assert (shown["paths"], shown["open_boxes"], "It flies" in shown["text"]) == (["src/**"], 1, True)
    assert plain.tip(f"refs/repo/plans/{plan_id}:scope.md") == shown["scope"]
    assert [it["summary"] for it in plain.json("plan", "log", "1").result["revisions"]] == ["Edit", "Tick 1", "Create"]

    plain.gitext("plan", "archive", plan_id)
    assert plain.gitext("plan", "list").stdout == ""
    plain.gitext("plan", "restore", plan_id)
    assert plain.gitext("plan", "list").stdout.splitlines()[1].split() == [
        "1",
        plan_id,
        "ready",
        "missing",
        "0",
        "1/2",
        "Export",
        "notes",
    ]


def test_unknown_plans_and_cycles_are_refused_and_nothing_changes(plain):
    programme = save(plain, roadmap("one", "two"))
    first = save(plain, fast("First"), "--roadmap", programme, "--slice", "1")
    second = save(plain, fast("Second", roadmap=1, slice=2))
    before = plain.git("for-each-ref")

    def refusal(text, *options):
        return plain.json("plan", "save", "-", *options, stdin=text, check=False).error

    assert refusal(fast(), "--id", "nothing")["code"] == "PLAN_UNKNOWN"
    assert refusal(fast(depends_on="[nothing]"))["fields"]["faults"][0]["line"] == 2
    assert set(refusal(fast("First", depends_on="[3]"), "--id", first)["fields"]["cycle"]) == {first, second}
    assert plain.git("for-each-ref") == before
    assert [it["id"] for it in plain.json("roadmap", "list").result["plans"]] == [programme]


def test_two_clones_that_edit_one_plan_or_take_one_serial_lose_nothing(plain, tmp_path):
    other = plain.publish(tmp_path / "remote.git").clone(tmp_path / "other")

    def converge():
        for clone in (plain, other, plain):
            clone.gitext("sync")
        assert plain.git("for-each-ref", "refs/repo") == other.git("for-each-ref", "refs/repo")

    def reword(clone, word):
        save(clone, clone.gitext("plan", "show", ours).stdout.replace("It works", f"It works {word}"))

    ours, theirs = save(plain, fast("Ours")), save(other, fast("Theirs"))
    converge()
    assert sorted(plain.json("plan", "show", "1", check=False).error["fields"]["ids"]) == [ours, theirs]

    plain.gitext("plan", "tick", ours, "1")
    plain.gitext("plan", "mistake", ours, "verify: it broke → fixed")
    reword(other, "well")
    converge()
    merged = plain.json("plan", "show", ours).result
    assert all(part in merged["text"] for part in ("1 [x] write it", "It works well", "it broke"))
    assert plain.tip(f"refs/repo/plans/{ours}:scope.md") == merged["scope"]

    reword(plain, "here")
    reword(other, "there")
    converge()
    assert "- conflict:" in plain.gitext("plan", "show", ours).stdout
    revisions = [it["revision"] for it in plain.json("plan", "log", ours).result["revisions"][:3]]
    texts = "".join(plain.gitext("plan", "show", ours, "--revision", it).stdout for it in revisions)
    assert "works here" in texts
    assert "works there" in texts


def test_an_empty_value_clears_its_key_and_a_key_that_is_left_out_stays(plain):
    first = save(plain, fast("First"))
    plan_id = save(plain, fast(paths="[src/**]", depends_on=f"[{first}]", ticket="T-1", source="chat"))

    save(plain, fast(paths="[]", dependsOn="[]", ticket=""), "--id", plan_id)

    front = plain.gitext("plan", "show", plan_id).stdout.split("---")[1]
    assert [key for key in ("paths", "depends_on", "ticket", "source") if f"\n{key}:" in front] == ["source"]
    for option in ("--id", "--if-revision"):
        assert plain.json("plan", "save", "-", option, "", stdin=fast(), check=False).error["code"] == "USAGE"


def test_a_kept_draft_without_its_frontmatter_is_saved_as_the_same_plan(plain):
    plan_id = save(plain, fast())
    plain.write({"new.md": fast().replace("It works", "It flies")})
    editor = "sh -c 'cp new.md \"$0\"; exit 1'"
    refused = plain.json("plan", "edit", plan_id, env={"GIT_EDITOR": editor}, check=False).error

    plain.gitext(*shlex.split(refused["remediation"].partition("To save it: ")[2])[2:])

    assert "It flies" in plain.gitext("plan", "show", plan_id).stdout


def test_a_draft_of_a_plan_that_changed_meanwhile_is_named_and_not_offered_for_saving(plain):
    plan_id = save(plain, fast())
    editor = f"git-repo plan tick {plan_id} 1 >&2; sed -i.bak s/works/flies/"

    refused = plain.json("plan", "edit", plan_id, env={"GIT_EDITOR": editor}, check=False).error

    assert refused["code"] == "REVISION_CONFLICT"
    assert "It flies" in plain.read(refused["fields"]["draft"])
    assert refused["fields"]["draft"] in refused["remediation"]
    assert "plan save" not in refused["remediation"]


def test_editing_without_a_terminal_is_advised_in_a_way_that_writes_no_file(plain):
    plan_id = save(plain, fast())

    refused = plain.json("plan", "edit", plan_id, env={"GIT_EDITOR": ""}, check=False).error
    show, store = (command.split() for command in re.findall(r"git repo (plan [^,]+)", refused["remediation"]))
    plain.gitext(*store, stdin=plain.gitext(*show).stdout.replace("It works", "It flies"))

    assert "It flies" in plain.gitext("plan", "show", plan_id).stdout


@pytest.mark.parametrize(
    "text",
    [
        fast(paths='["!{1..2000}/a"]'),
        "# Wide\n\n## Order\n1 [ ] a (parallel: a/{1..2000})\n2 [ ] b (parallel: b)\n\n## Verify\n3 [ ] it works\n",
    ],
)
def test_a_glob_too_large_to_match_is_refused_when_it_is_saved(plain, text):
    refused = plain.gitext("plan", "save", "-", stdin=text, check=False)

    assert (refused.status, "more than 1000 patterns" in refused.stderr) == (1, True)


def test_a_note_names_its_box_as_a_tick_does(plain):
    plan_id = save(plain, "# Export\n\n- [ ] T001 Parse\n- [ ] T002 Print\n")

    plain.gitext("plan", "note", plan_id, "Stream the rows", "--step", "t002")

    assert [entry["step"] for entry in plain.json("plan", "journal", plan_id).result["entries"]] == ["T002"]


def test_a_mistake_with_bytes_that_are_not_utf8_is_logged(plain):
    plan_id = save(plain, fast())

    plain.gitext("plan", "mistake", plan_id, "caf\udce9 is Latin-1")

    assert "- caf? is Latin-1" in plain.gitext("plan", "show", plan_id).stdout


@pytest.mark.parametrize("noun", ["plan", "lessons"])
def test_the_hint_for_an_unknown_name_works_without_a_remote(plain, noun):
    hint = plain.json(noun, "show", "nothing", check=False).error["remediation"]

    assert plain.run("sh", "-c", re.sub("git (repo|ext)", "git-repo", hint), check=False).status == 0
