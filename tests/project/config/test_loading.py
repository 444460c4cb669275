import pytest

from gitext.project.cache import Cache
from gitext.project.config.loading import ConfigError, load

CONFIG = 'workflow = "main"\n[worktree]\ncopy = [".env"]\n[checks.test]\nrun = "pytest -q"\npaths = ["src/**"]\n'


@pytest.fixture
def cache(tmp_path):
    return Cache(str(tmp_path))


def test_a_cached_config_equals_the_validated_one(cache):
    first = load(CONFIG.encode(), "config", cache)

    assert (first.workflow, first.worktree.copy, first.checks["test"].paths) == ("main", (".env",), ("src/**",))
    assert load(CONFIG.encode(), "config", cache) == first


def test_a_bom_and_crlf_change_nothing(cache):
    assert load(CONFIG.replace("\n", "\r\n").encode("utf-8-sig"), "", cache) == load(CONFIG.encode(), "", cache)


def test_a_damaged_cache_is_only_a_miss(cache, tmp_path):
    load(CONFIG.encode(), "config", cache)
    (entry,) = (tmp_path / "config").iterdir()
    entry.write_bytes(entry.read_bytes()[:-9])

    assert load(CONFIG.encode(), "config", cache).workflow == "main"


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (b'workflw = "main"', "workflw: unknown key; did you mean workflow?"),
        (b'[checks.a]\nrun = "x"\ntimeuot = 3', "checks.a.timeuot: unknown key; did you mean timeout?"),
        (b'[worktree]\nSetup = "x"', "worktree.Setup: unknown key; did you mean setup?"),
        (b"[checks.a]", "checks.a.run: is required"),
        (b'[checks.a]\nrun = " "', "checks.a.run: must hold a shell command"),
        (b'[worktree]\ncopy = ".env"', "worktree.copy: should be a list"),
        (b'[worktree]\ncopy = ["../x"]', "worktree.copy.0: must be relative to the repository's root"),
        (b'[checks.a]\nrun = "x"\ntimeout = true', "checks.a.timeout: should be a number, not true or false"),
        (b"max_parallel_checks = true", "max_parallel_checks: should be a number, not true or false"),
        (b"workflow = ", "It is not TOML"),
        (CONFIG.encode("utf-16"), "It is not UTF-8 text"),
        (b"#" * 2_000_000, "It is larger than the limit"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_config_names_the_cause(cache, content, fault):
    with pytest.raises(ConfigError) as raised:
        load(content, "config", cache)

    assert raised.value.details[0].startswith(fault)
