"""Reads what the check needs from one Markdown page, as GitHub would render it."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser

import pyromark
from pyromark import Options
from pyromark.event import BrokenLink, Event, Range

from gitext import markdown
from gitext.value import Value

_Events = Iterator[tuple[Event, Range]]

_GITHUB = Options.ENABLE_TABLES | Options.ENABLE_STRIKETHROUGH | Options.ENABLE_FOOTNOTES
_FRAGMENT_COMMENT = re.compile(r"<!--\s*gitext:\s*fragment\s*-->", re.IGNORECASE)
_FRONTMATTER = re.compile(r"---[ \t]*\n(?=[\w#\"'-]).*?\n---[ \t]*$", re.DOTALL | re.MULTILINE)
# In prose, matrix[row][column], [1][2] and the footnotes [^a][^b] are not meant as links.
_REFERENCE = re.compile(r"(?:!|(?<![\w\]]))\[(?!\^|\d+\])[^\[\]]{1,999}\]\[(?!\^)[^\[\]]{0,999}\](?![(\[])")
_LONGEST_REFERENCE = 8192


class Link(Value):
    line: int
    target: str


class Sample(Value):
    line: int
    """Where its code starts."""
    language: str
    code: str


class Page(Value):
    title: str
    anchors: frozenset[str]
    links: tuple[Link, ...]
    undefined: tuple[Link, ...]
    """Reference links whose label has no definition."""
    samples: tuple[Sample, ...]


def parse(text: str) -> Page:
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    if front := _FRONTMATTER.match(text):
        text = "\n" * front[0].count("\n") + text[front.end() :]
    # The parser takes only UTF-8, and GitHub too shows a replacement character for any other byte.
    reader = _Reader(markdown.shallow(text.encode(errors="surrogateescape").decode(errors="replace")))
    reader.read()
    return Page(
        title=" ".join(reader.headings[0].split()) if reader.headings else "",
        anchors=frozenset([*slugs(reader.headings), *reader.ids]),
        links=tuple(reader.links),
        undefined=tuple(reader.undefined),
        samples=tuple(reader.samples),
    )


def slugs(headings: Iterable[str]) -> list[str]:
    """Returns GitHub's anchors: lower case, no punctuation or symbols, hyphens for spaces, and a number on a repeat."""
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
    """Collects a page's headings, ids, links and samples from the parser's events."""

    def __init__(self, text: str) -> None:
        self.headings: list[str] = []
        self.ids: list[str] = []
        self.links: list[Link] = []
        self.undefined: list[Link] = []
        self.samples: list[Sample] = []
        self._text = text
        # The parser's offsets count bytes.
        self._content = text.encode()
        self._line_starts = markdown.line_starts(self._content)

    def read(self) -> None:
        parser = pyromark.Markdown(options=_GITHUB, broken_link_callback=self._note_undefined)
        self._read_events(parser.events_with_range(self._text, merge_text=True))
        for definition in parser.reference_definitions(self._text).values():
            self.links.append(Link(line=self._line(definition["span"]), target=definition["dest"]))

    def _read_events(self, events: _Events) -> None:
        heading: list[str] = []
        html_before = ""
        images = 0
        for event, span in events:
            html = ""
            match event:
                # A link with a label is judged once, at its definition.
                case {"Start": {"Link": {"link_type": "Inline", "dest_url": str(target)}}} if not images:
                    self.links.append(Link(line=self._line(span), target=target))
                case {"Start": {"Image": {"link_type": kind, "dest_url": str(target)}}}:
                    if kind == "Inline" and not images:
                        self.links.append(Link(line=self._line(span), target=target))
                    images += 1
                case {"End": "Image"}:
                    images -= 1
                # An image's description is neither shown nor linked.
                case _ if images:
                    pass
                case {"Text": str(text)} | {"Code": str(text)}:
                    heading.append(text)
                case {"FootnoteReference": str(label)}:
                    heading.append(f"^{label}")
                case "SoftBreak" | "HardBreak":
                    heading.append("\n")
                case {"Start": {"Heading": _}}:
                    heading.clear()
                case {"End": {"Heading": _}}:
                    self.headings.append("".join(heading))
                case {"Start": {"CodeBlock": {"Fenced": str(info)}}}:
                    code = _take_block_text(events)
                    language, *words = re.split(r"[\s,{}]+", info.strip().lower())
                    if "fragment" not in words and not _FRAGMENT_COMMENT.search(html_before):
                        self.samples.append(Sample(line=self._line(span) + 1, language=language, code=code))
                case {"Start": "HtmlBlock"}:
                    html = _take_block_text(events)
                    self._read_html(html, self._line(span))
                case {"InlineHtml": str(tag)}:
                    self._read_html(tag, self._line(span))
            html_before = html

    def _note_undefined(self, link: BrokenLink) -> None:
        if link["link_type"] == "Shortcut":
            return
        start, end = link["span"]["start"], link["span"]["end"]
        # The pattern also looks at one character on each side, which may take four bytes.
        before = self._content[max(start - 4, 0) : start].decode(errors="ignore")
        onward = self._content[start : min(end + 4, start + _LONGEST_REFERENCE)].decode(errors="ignore")
        if _REFERENCE.match(before + onward, len(before)):
            self.undefined.append(Link(line=self._line(link["span"]), target=link["reference"]))

    def _read_html(self, html: str, line: int) -> None:
        tags = _Tags()
        # html.parser raises on a marked section that it does not know.
        tags.feed(html.replace("<![", "<!-["))
        self.ids += tags.ids
        self.headings += tags.headings
        self.links += [link.replace(line=line + link.line - 1) for link in tags.links]

    def _line(self, span: Range) -> int:
        return bisect(self._line_starts, span["start"]) + 1


def _take_block_text(events: _Events) -> str:
    """Returns the text of the code or HTML block that has just started, consuming its events and its end."""
    pieces = []
    for event, _ in events:
        match event:
            case {"Text": str(text)} | {"Html": str(text)}:
                pieces.append(text)
            case _:
                break
    return "".join(pieces)


class _Tags(HTMLParser):
    """Collects the headings, ids and links in a piece of HTML."""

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
