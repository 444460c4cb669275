"""`map`, on real repositories."""

import itertools
import shutil

from gitext.agents.outline import parser, store
from gitext.agents.outline.repository_map import recent_map, repository_map
from tests.scratch import Checkout

SHOP = {
    "src/shop/cart.py": "class Cart:\n    def add(self, item): ...\n",
    "src/shop/till.go": "package shop\nfunc Open() {}\n",
    "web/app.ts": "export function start(): void {}\n",
}


def test_a_small_project_is_shown_whole_and_a_path_zooms_in(plain):
    plain.commit(SHOP)

    assert plain.gitext("map").stdout.splitlines() == [
        "4 files.",
        "README.md",
        "src/shop/ (2 files)",
        "  cart.py",
        "    class Cart",
        "      def add(self, item)",
        "  till.go",
        "    func Open()",
        "web/ (1 file)",
        "  app.ts",
        "    export function start(): void",
    ]
    (cart,) = Checkout(plain.path / "src").json("map", "shop/cart.py").result["files"]
    assert cart["path"] == "src/shop/cart.py"
    assert cart["definitions"][1] == {"name": "add", "signature": "def add(self, item)", "line": 2, "within": "Cart"}
    assert plain.json("map", "sr", check=False).error["code"] == "PATH_UNKNOWN"
    assert plain.json("map", "..", check=False).error["code"] == "PATH_OUTSIDE"


def test_uncommitted_work_is_mapped_but_no_link_is_followed(plain, project, tmp_path):
    plain.commit({**SHOP, ".gitignore": "build/\n"})
    (tmp_path / "private.py").write_text("def private(): ...\n")
    (plain.path / "link.py").symlink_to(tmp_path / "private.py")
    plain.write({"src/shop/cart.py": "class Basket: ...\n", "web/app.ts": None, "new.rs": "fn main() {}\n"})
    plain.write({"build/out.py": "", "odd\n\x1b[2J.txt": ""})

    text = repository_map(project, 8000, seconds=None).text

    assert all(word in text for word in ("class Basket", "fn main()", "link.py", "odd\\n\\x1b[2J.txt"))
    assert not any(word in text for word in ("Cart", "app.ts", "private", "build"))
    plain.git("add", ".")
    plain.git("commit", "-qm", "feat: change things")
    assert repository_map(project, 8000, seconds=None).text == text


def test_a_tight_budget_goes_to_the_folders_and_to_what_others_import(plain, project):
    users = {f"app/é{number}.py": f"from zoo.money import Money\ndef use{number}(): ...\n" for number in range(80)}
    tests = {f"tests/test_{number}.py": f"def test_{number}(): ...\n" for number in range(80)}
    plain.commit({**users, **tests, "zoo/money.py": "def unused(): ...\nclass Money: ...\n"})

    text = repository_map(project, 500, seconds=None).text

    assert all(word in text for word in ("app/ (80 files)", "tests/ (80 files)", "class Money", "Not all is shown"))
    assert "def test_" not in text
    for budget in range(0, 6000, 193):
        assert len(repository_map(project, budget, seconds=None).text.encode()) <= budget
    shutil.rmtree(project.cache.folder)
    assert repository_map(project, 500, seconds=None).text == text


def test_vendored_generated_and_huge_files_are_not_outlined_until_asked_for(plain, project):
    plain.commit(
        {
            ".gitattributes": "api/** linguist-generated\ndist/** -linguist-vendored\n",
            "api/client.py": "def hidden(): ...\n",
            "dist/own.py": "def own(): ...\n",
            "vendor/lib/borrowed.py": "def hidden(): ...\n",
            "stamped.py": "# @generated\ndef hidden(): ...\n",
            "huge.py": "def hidden(): ...\n" * 40_000,
        }
    )

    text = repository_map(project, 8000, seconds=None).text

    assert "hidden" not in text
    assert all(word in text for word in ("vendor/lib/ (1 file, not outlined)", "def own()", "huge.py"))
    for path in ("vendor", "api", "stamped.py"):
        assert "def hidden()" in plain.gitext("map", path).stdout


def test_each_run_goes_on_from_the_last_and_a_blob_is_parsed_once(plain, project, monkeypatch):
    plain.commit(SHOP)
    parsed = []
    parse = parser.parse_outline
    monkeypatch.setattr(parser, "parse_outline", lambda *given: parsed.append(given[0]) or parse(*given))
    monkeypatch.setattr(store, "monotonic", itertools.count().__next__)

    headings = [repository_map(project, 8000, seconds=1.5).text.splitlines()[0] for _ in range(3)]
    plain.commit({"web/app.ts": "class App {}\n", "copy.py": SHOP["src/shop/cart.py"]})
    repository_map(project, 8000, seconds=None)

    assert headings == ["4 files, 2 not parsed yet.", "4 files, 1 not parsed yet.", "4 files."]
    assert parsed[3:] == [b"class App {}\n"]


def test_a_partial_clone_fetches_nothing(plain, tmp_path):
    plain.commit({**SHOP, ".gitattributes": "*.md text\n", ".gitignore": "build/\n"})
    plain.git("config", "uploadpack.allowFilter", "true")
    clone = plain.clone(tmp_path / "partial", "--filter=blob:none", "--no-checkout")
    clone.git("sparse-checkout", "set", "--no-cone", "/web/")
    clone.git("checkout", "-q", "main")
    before = clone.git("count-objects", "-v")

    text = clone.gitext("map").stdout

    assert "function start" in text
    assert "cart.py" in text
    assert "class Cart" not in text
    assert clone.git("count-objects", "-v") == before


def test_a_repository_with_no_commit_or_no_work_tree_has_a_map(plain, tmp_path):
    fresh = Checkout.create(tmp_path / "fresh")
    assert fresh.gitext("map").stdout == "0 files.\n"
    assert "class Cart" in fresh.write(SHOP).gitext("map").stdout

    assert "class Cart" in plain.commit(SHOP).clone(tmp_path / "bare", "--bare").gitext("map", "src").stdout


def test_a_clean_checkouts_map_is_made_once_and_never_outlives_a_change(plain, project, monkeypatch):
    def shown():
        return repository_map(project, 8000, seconds=None).text

    plain.commit({**SHOP, ".gitattributes": "*.md text\n"})
    first = shown()
    with monkeypatch.context() as patch:
        patch.delattr(store, "load_outlines")
        assert shown() == first

    plain.write({".git/info/attributes": "web/** linguist-generated\n"})
    assert "function start" in first and "function start" not in shown()
    plain.write({"new.py": "def fresh(): ...\n"})
    assert "def fresh()" in shown()
    plain.commit({"new.py": "def committed(): ...\n"})
    assert "def committed()" in shown()


def test_a_session_starts_with_the_last_map_while_few_files_differ(plain, project):
    plain.commit({f"src/module{number}.py": f"def first{number}(): pass" for number in range(200)})
    mapped = plain.tip()
    first, earlier = recent_map(project, 20_000, seconds=None)
    assert earlier is None
    assert recent_map(project, 20_000, seconds=None) == (first, None)

    plain.commit({"src/module1.py": "def second(): pass"}).write({"new.py": "def third(): pass"})
    assert recent_map(project, 20_000, seconds=None) == (first, mapped)

    plain.write({"src/module2.py": "def fourth(): pass"})
    fresh, earlier = recent_map(project, 20_000, seconds=None)
    assert earlier is None
    assert all(name in fresh.text for name in ("second", "third", "fourth"))
