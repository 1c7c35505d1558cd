"""Other people's text as safe HTML: Markdown, code, search hits and times."""

import re
from collections.abc import Container, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import sha256
from pathlib import PurePosixPath
from typing import Any

import nh3
from markupsafe import Markup, escape
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, Keyword, Name, Number, String
from pygments.util import ClassNotFound

from agentnote_core.provenance.model import Commit
from agentnote_core.publishing.gfm import to_html
from agentnote_core.report.quoting import BREAK
from agentnote_core.terms import fold_case, query_terms

MAX_HIGHLIGHTED = 300_000
MAX_MARKDOWN = 70_000

_UNITS = ((86_400, "d"), (3600, "h"), (60, "min"))
_LESS_THAN = "\ue000"
_IMAGE = re.compile(r'<img src="([^"]*)" alt="([^"]*)"[^>]*>')
_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"img", "map", "area"},
    attributes={"a": {"href"}, "ol": {"start"}},
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",
    link_rel="noopener noreferrer nofollow",
)
_STYLES = {Comment: "c", Keyword: "k", String: "s", Number: "n", Name.Function: "f", Name.Class: "f", Name.Tag: "k"}
# These could make code read as other code.
_DISGUISE = re.compile("[\x00-\x08\x0b-\x1f\u202a-\u202e\u2066-\u2069]")


@lru_cache(maxsize=2048)
def markdown(text: str) -> Markup:
    """HTML in the text stays text, so `Promise<string>` survives. An image becomes a link."""
    if len(text) > MAX_MARKDOWN or text.count(">") + text.count("- ") > 5_000:
        return Markup("<pre>{}</pre>").format(text)
    html = to_html(text.replace(_LESS_THAN, "").replace("<", _LESS_THAN)).replace(_LESS_THAN, "&lt;")
    html = _IMAGE.sub(r'<a href="\1">Image: \2</a>', html).replace('<input type="checkbox" checked', "☑<input")
    return Markup(_CLEANER.clean(html.replace('<input type="checkbox"', "☐<input")))


def our_markdown(text: str) -> Markup:
    """For the report's own parts, where all recorded text is already quoted."""
    return Markup(_CLEANER.clean(to_html(text.replace(BREAK, ""))))


def anchor(path: str) -> str:
    return f"f-{sha256(path.encode()).hexdigest()[:12]}"


def link_files(html: Markup, page: str, paths: Container[str]) -> Markup:
    def link(code: re.Match[str]) -> str:
        path = Markup(code[1]).unescape()
        return f'<a href="{escape(page)}#{anchor(path)}">{code[0]}</a>' if path in paths else code[0]

    return Markup(re.sub("<code>([^<]*)</code>", link, html))


def highlight(path: str, lines: Sequence[str]) -> list[Markup]:
    """Return one piece of HTML for each line."""
    if not lines:
        return []
    plain = [_DISGUISE.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", line.rstrip("\r\n")) for line in lines]
    text = "\n".join(plain).removeprefix("\ufeff") + "\n"
    name = PurePosixPath(path)
    lexer = _lexer(f"any{name.suffix}" if name.suffix else name.name) if len(text) <= MAX_HIGHLIGHTED else None
    if lexer is None or max(map(len, plain), default=0) > 2_000:
        return list(map(escape, plain))
    pieces = []
    for _, kind, value in lexer.get_tokens_unprocessed(text):
        value = value.replace("&", "&amp;").replace("<", "&lt;")
        style = _style(kind)
        pieces.append(
            f"<i class={style}>" + value.replace("\n", f"</i>\n<i class={style}>") + "</i>" if style else value
        )
    rows = "".join(pieces).split("\n")[:-1]
    # A lexer that drops or adds a line must not move code away from its number.
    return list(map(Markup, rows)) if len(rows) == len(plain) else list(map(escape, plain))


def hit(commit: Commit, query: str) -> tuple[str, Markup] | None:
    """Return the kind of the text that holds most of a search's terms, and the place in it, marked."""
    words, terms = fold_case(query).split(), list(query_terms(query))
    folded = ((kind, text, fold_case(text)) for kind, text in commit.searchable())
    kind, text, best = max(folded, key=lambda found: [sum(t in found[2] for t in wanted) for wanted in (words, terms)])
    present = [word for word in words if word in best] or terms
    pattern = re.compile("|".join(map(re.escape, present)), re.IGNORECASE)
    if kind == "Commit" or not (first := pattern.search(text)):
        return None
    start, end = max(first.start() - 60, 0), first.end() + 140
    parts = re.split(f"({pattern.pattern})", text[start:end], flags=re.IGNORECASE)
    marked = Markup().join(Markup("<mark>{}</mark>").format(p) if i % 2 else p for i, p in enumerate(parts))
    return kind, Markup("{}{}{}").format("…" * bool(start), marked, "…" * (end < len(text)))


def when(moment: float | str, now: float) -> Markup:
    time = datetime.fromisoformat(moment) if isinstance(moment, str) else datetime.fromtimestamp(moment, UTC)
    seconds = now - time.timestamp()
    if abs(seconds) >= 7 * 86_400:
        words = f"{time.day} {time:%b %Y}"
    elif 0 <= seconds < 60:
        words = "just now"
    else:
        size, unit = next((unit for unit in _UNITS if abs(seconds) >= unit[0]), (1, "s"))
        words = ("{} {} ago" if seconds > 0 else "in {} {}").format(int(abs(seconds) // size), unit)
    return Markup('<time datetime="{}" title="{}">{}</time>').format(
        time.isoformat(), f"{time:%Y-%m-%d %H:%M} UTC", words
    )


@lru_cache(maxsize=1024)
def _lexer(name: str) -> Lexer | None:
    try:
        return get_lexer_for_filename(name)
    except ClassNotFound:
        return None


@lru_cache(maxsize=1024)
def _style(kind: Any) -> str | None:
    return next((style for family, style in _STYLES.items() if kind in family), None)
