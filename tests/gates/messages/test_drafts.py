from tests.scratch import Checkout


def rules(outcome):
    return [fault["rule"] for fault in outcome.error["fields"]["faults"]]


def test_a_file_is_judged_by_the_checkouts_config_or_a_preset(plain):
    plain.write({".repo/config.toml": '[commit]\ntypes = ["wip"]', "draft": "# A comment\r\nwip: try it\r\n"})

    assert plain.json("lint-message", "draft").result == {"judged": 1}
    assert rules(plain.json("lint-message", "draft", "--preset", "strict", check=False)) == ["type-enum"]


def test_standard_input_is_judged_outside_any_repository(tmp_path):
    folder = Checkout(tmp_path)

    assert folder.json("lint-message", "-", stdin="feat: add x\n").result == {"judged": 1}
    assert rules(folder.json("lint-message", "-", stdin="Add x\n", check=False)) == ["header-format"]


def test_files_that_git_would_mangle_are_refused_with_the_cause(plain):
    plain.write({"bom": "feat: x".encode("utf-8-sig"), "wide": "feat: x".encode("utf-16"), "huge": "x" * 17_000_000})

    assert "byte order mark" in plain.gitext("lint-message", "bom", check=False).stderr
    assert "Save it as UTF-8" in plain.gitext("lint-message", "wide", check=False).stderr
    assert rules(plain.json("lint-message", "huge", check=False)) == ["message-max-length"]


def test_a_type_that_no_header_could_have_is_a_config_error(plain):
    plain.write({".repo/config.toml": '[commit]\ntypes = ["feat:"]'})

    refused = plain.gitext("lint-message", "-", stdin="feat: x", check=False)

    assert refused.status == 4
    assert "commit.types.0: must be one word" in refused.stderr
