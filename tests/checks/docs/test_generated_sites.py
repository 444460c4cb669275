"""The docs check on pages that a site generator publishes."""

import pytest

OPTIONS = """\
# Options

## `--fast`
## Café
## Use
## Use
## Renamed { #old-name }

!!! note

    ## Inside

```js
<a style={{ top: 0 }} />
```
"""


def list_problems(plain):
    reply = plain.json("docs", "--check", check=False)
    problems = reply.error["fields"]["problems"] if reply.status else []
    return [f"{problem['path']}:{problem['line']}" for problem in problems]


def write_links(*targets):
    return "".join(f"[link]({target})\n" for target in targets)


@pytest.mark.parametrize(
    ("settings", "text", "working", "broken"),
    [
        (
            "mkdocs.yml",
            "site_name: App\n# plugins: [gen-files]\ntheme:\n  custom_dir: theme\n",
            ["options#options", "../options/#cafe", "options.md#-fast", "options.md#use_1", "logo.png", "built.md"],
            ["gone/", "../options/#gone", "gone.png"],
        ),
        ("site/mkdocs.yaml", "\ufeffdocs_dir: ../docs # pages\r\n", ["options.md#inside"], ["Options.md"]),
        (
            "website/docusaurus.config.ts",
            "export default {presets: [['classic', {docs: {path: '../docs'}}]]}",
            ["any-slug", "/img/logo.png", "@site/a.png", "docs/options.md"],
            ["./docs/options.md", "options.md#gone"],
        ),
        ("docs/.vitepress/config.mts", "export default {}", ["./options#use-1", "/options"], ["./gone"]),
        ("book.toml", '[book]\nsrc = "docs"\n', ["options.html#use", "../std/index.html"], ["gone.html"]),
        ("docs/conf.py", 'extensions = ["myst_parser"]', ["app.Client", "#any-label"], ["gone.png"]),
    ],
)
def test_a_site_needs_no_index_and_only_its_broken_links_fail(plain, settings, text, working, broken):
    broken = [*broken, "gone.md"]
    guide = write_links(*broken, *working, "options.md#old-name")
    plain.write({settings: text, "docs/options.md": OPTIONS, "docs/guide.md": guide})
    plain.write({"theme/logo.png": "", ".gitignore": "built.md\n"})

    assert list_problems(plain) == [f"docs/guide.md:{line + 1}" for line in range(len(broken))]


def test_what_plugins_and_includes_add_is_left_to_the_generator(plain):
    guide = write_links("api.md#app.Client", "made.md") + "[Client][app.Client]\n```python\n--8<-- 'a.py'\n```\n"
    plain.write({"mkdocs.yml": "site_name: App\n", "docs/api.md": "::: app\n", "docs/guide.md": guide})
    assert list_problems(plain) == ["docs/guide.md:2", "docs/guide.md:3"]

    plain.write({"mkdocs.yml": "plugins: [gen-files, mkdocstrings]\n"})
    assert list_problems(plain) == []


def test_pages_outside_a_site_are_still_read_as_github_shows_them(plain):
    plain.write({"manual/mkdocs.yml": "site_name: App\n", "docs/conf.py": "debug = True\n"})
    plain.write({"docs/options.md": OPTIONS, "docs/guide.md": write_links("options")})

    assert list_problems(plain) == ["docs/README.md:1", "docs/guide.md:1"]


def test_a_site_keeps_an_index_that_it_already_has(plain):
    plain.write({"docs/options.md": OPTIONS}).gitext("docs")

    plain.write({"mkdocs.yml": "site_name: App\n", "docs/new.md": "# New\n"})

    assert list_problems(plain) == ["docs/README.md:1"]
