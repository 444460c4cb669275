"""Reads what the check needs from one Markdown page, as GitHub would render it."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from html.parser import HTMLParser

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from gitext.docs.model import Link, Page, Sample

_Rule = Callable[[StateInline, bool], bool]

_FRAGMENT_COMMENT = re.compile(r"<!--\s*gitext:\s*fragment\s*-->", re.IGNORECASE)
_FRONTMATTER = re.compile(r"---[ \t]*\n(?=[\w#\"'-]).*?\n---[ \t]*$", re.DOTALL | re.MULTILINE)
# In prose, matrix[row][column], [1][2] and the footnotes [^a][^b] are not meant as links.
_REFERENCE = re.compile(r"(?<![\w\]])\[(?!\^|\d+\])([^\[\]]{1,999})\]\[(?!\^)([^\[\]]{0,999})\](?![(\[])")


def parse(text: str) -> Page:
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    if front := _FRONTMATTER.match(text):
        text = "\n" * front[0].count("\n") + text[front.end() :]
    reader = _Reader()
    previous = Token("", "", 0)
    for token in _MARKDOWN.parse(text):
        reader.read_block(token, previous)
        previous = token
    return Page(
        title=" ".join(reader.headings[0].split()) if reader.headings else "",
        anchors=frozenset([*slugs(reader.headings), *reader.ids]),
        links=tuple(reader.links),
        undefined=tuple(reader.undefined),
        samples=tuple(reader.samples),
    )


def slugs(headings: Iterable[str]) -> list[str]:
    """GitHub's anchors: lower case, no punctuation or symbols, a hyphen for each space, and a number on a repeat."""
    taken: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for heading in headings:
        slug = stem = "".join(filter(_stays_in_slug, heading.lower())).replace(" ", "-")
        while slug in taken:
            repeats[stem] += 1
            slug = f"{stem}-{repeats[stem]}"
        taken[slug] = None
    return list(taken)


def _stays_in_slug(character: str) -> bool:
    # Letters in circles and squares are symbols by category, but they have a case, and GitHub keeps them.
    is_cased = character.islower() or character.isupper()
    return character in " -" or is_cased or unicodedata.category(character).startswith(("L", "M", "Nd", "Nl", "Pc"))


class _Reader:
    def __init__(self) -> None:
        self.headings: list[str] = []
        self.ids: list[str] = []
        self.links: list[Link] = []
        self.undefined: list[Link] = []
        self.samples: list[Sample] = []

    def read_block(self, token: Token, previous: Token) -> None:
        line = token.map[0] + 1 if token.map else 1
        if token.type == "fence":
            language, *words = re.split(r"[\s,{}]+", token.info.strip().lower())
            is_marked = previous.type == "html_block" and _FRAGMENT_COMMENT.search(previous.content)
            if not is_marked and "fragment" not in words:
                self.samples.append(Sample(line=line + 1, language=language, code=token.content))
        elif token.type == "html_block":
            self._read_html(token.content, line)
        elif token.type == "definition" and not token.meta["id"].startswith("^"):
            self.links.append(Link(line=line, target=token.meta["url"]))
        elif token.type == "inline":
            if previous.type == "heading_open":
                self.headings.append(_shown(token.children or []))
            for child in token.children or []:
                self._read_inline(child, line + child.meta.get("line", 0))

    def _read_inline(self, token: Token, line: int) -> None:
        # A link with a label is judged once, at its definition.
        if token.type in ("link_open", "image") and "label" not in token.meta:
            self.links.append(Link(line=line, target=str(token.attrs.get("href", token.attrs.get("src")))))
        elif token.type == "html_inline":
            self._read_html(token.content, line)
        elif token.type == "undefined_reference":
            self.undefined.append(Link(line=line, target=token.content))

    def _read_html(self, html: str, line: int) -> None:
        tags = _Tags()
        # html.parser raises on a marked section that it does not know.
        tags.feed(html.replace("<![", "<!-["))
        self.ids += tags.ids
        self.headings += tags.headings
        self.links += [link.replace(line=line + link.line - 1) for link in tags.links]


def _shown(tokens: Sequence[Token]) -> str:
    return "".join(token.content for token in tokens if token.type in ("text", "code_inline"))


class _Tags(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.ids: list[str] = []
        self.links: list[Link] = []
        self.headings: list[str] = []
        self._heading: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if re.fullmatch("h[1-6]", tag):
            self._heading = []
        for name, value in attrs:
            if value and (name == "id" or (tag, name) == ("a", "name")):
                self.ids.append(value)
            elif value and name in ("href", "src"):
                self.links.append(Link(line=self.getpos()[0], target=value.strip()))
            elif value and name == "srcset" and "data:" not in value:
                sources = (source.split()[0] for source in value.split(", ") if source.strip())
                self.links += [Link(line=self.getpos()[0], target=source) for source in sources]

    def handle_data(self, data: str) -> None:
        self._heading.append(data)

    def handle_endtag(self, tag: str) -> None:
        if re.fullmatch("h[1-6]", tag):
            self.headings.append("".join(self._heading))


def _with_lines(rule: _Rule) -> _Rule:
    """markdown-it knows the lines of blocks only, so this notes how far into its block each token stands."""

    def located(state: StateInline, silent: bool) -> bool:
        start, known = state.pos, len(state.tokens)
        matched = rule(state, silent)
        for token in state.tokens[known:]:
            token.meta.setdefault("line", state.src.count("\n", 0, start))
        return matched

    return located


def _link_or_undefined(state: StateInline, silent: bool) -> bool:
    if rules_inline.link(state, silent):
        return True
    if not silent and (found := _REFERENCE.match(state.src, state.pos)):
        label = found[2] or found[1]
        if " ".join(label.split()).upper() not in state.env.get("references", {}):
            state.push("undefined_reference", "", 0).content = label
    return False


_MARKDOWN = MarkdownIt("commonmark", {"inline_definitions": True, "store_labels": True})
_MARKDOWN.enable(["table", "strikethrough"])
_MARKDOWN.inline.ruler.at("link", _with_lines(_link_or_undefined))
_MARKDOWN.inline.ruler.at("image", _with_lines(rules_inline.image))
_MARKDOWN.inline.ruler.at("html_inline", _with_lines(rules_inline.html_inline))
