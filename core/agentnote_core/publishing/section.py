"""Find, replace and remove our section of a description. Every byte outside it survives."""

import re
from dataclasses import dataclass
from hashlib import sha256
from itertools import pairwise

from agentnote_core.publishing.gfm import to_html
from agentnote_core.publishing.markup import leaves_open, outside_code
from agentnote_core.report.markdown import HEADING

BEGIN = "<!-- agentnote-begin -->"
END = "<!-- agentnote-end -->"
MAX_BODY_LENGTH = 65_536

_MARKER = re.compile(r"(?:^\ufeff?|(?<=[\r\n])) {0,3}(<!-- agentnote-(begin|end) -->)(?=[ \t]*(?:[\r\n]|\Z))")
_SEAL = re.compile(r"\n<!-- agentnote-seal ([0-9a-f]{16}) -->")
_SEPARATORS = ("\n\n", "\r\n\r\n")
_FRAME_LENGTH = 100


@dataclass(frozen=True)
class Section:
    start: int
    end: int
    text: str
    """With its markers."""


def plain(text: str) -> str:
    """Undo what saving in a browser does to text."""
    return "\n".join(line.rstrip() for line in text.replace("\r\n", "\n").replace("\r", "\n").split("\n")).strip()


def digest(text: str) -> str:
    return sha256(plain(text).encode(errors="replace")).hexdigest()[:16]


def seal(content: str, opening: str = BEGIN, closing: str = END) -> str:
    """Frame content with a checksum, by which we later tell our own words from an edit."""
    before, after = f"{opening}\n{content}\n", f"\n{closing}"
    return f"{before}\n<!-- agentnote-seal {digest(before + after)} -->{after}".rstrip()


def has_seal(text: str) -> bool:
    return _SEAL.search(plain(text)) is not None


def is_intact(text: str) -> bool:
    """Whether we wrote exactly this, now or at any earlier time."""
    text = plain(text)
    found = _SEAL.search(text)
    return found is not None and digest(text[: found.start()] + text[found.end() :]) == found[1]


def find_sections(body: str) -> list[Section]:
    """Return each begin marker's section, if the next marker is an end and both are outside code."""
    markers = list(_MARKER.finditer(body))
    if not markers:
        return []
    # An intact section is judged as a whole: a fence that the author left open would scramble the fences in it.
    spots: list[tuple[int, int, str]] = []
    for marker in markers:
        start = spots[-1][0] if spots and spots[-1][2] == "begin" and marker[2] == "end" else None
        if start is not None and is_intact(body[start : marker.end()]):
            spots[-1] = (start, marker.end(), "whole")
        else:
            spots.append((marker.start(1), marker.end(), marker[2]))
    edges = [0, *(edge for start, end, _ in spots for edge in (start, end)), len(body)]
    live, swallowed = outside_code([body[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)])
    counted = [spot for index, spot in enumerate(spots) if index in live or (index in swallowed and spot[2] == "whole")]
    ranges = [(start, end) for start, end, kind in counted if kind == "whole"]
    ranges += [(one[0], two[1]) for one, two in pairwise(counted) if (one[2], two[2]) == ("begin", "end")]
    return [Section(start, end, body[start:end]) for start, end in sorted(ranges)]


def remove(body: str, sections: list[Section]) -> str:
    """Cut sections out, with the blank line that we add at either end of the author's text."""
    for section in reversed(sections):
        before, after = body[: section.start], body[section.end :]
        if not after:
            before = next((before.removesuffix(gap) for gap in _SEPARATORS if before.endswith(gap)), before)
        elif not before:
            after = next((after.removeprefix(gap) for gap in _SEPARATORS if after.startswith(gap)), after)
        body = before + after
    return body


def splice(body: str, sections: list[Section], text: str) -> str:
    """Put `text` where the first section is; else last; else first, if the author's text would swallow it."""
    if sections and not leaves_open(body[: sections[0].start].rstrip(" ")):
        body = remove(body, sections[1:])
        return body[: sections[0].start] + text + body[sections[0].end :]
    rest = remove(body, sections)
    if not rest:
        return text
    return f"{text}\n\n{rest}" if leaves_open(rest) else f"{rest}\n\n{text}"


def room_in(body: str, sections: list[Section]) -> int:
    """Return how long a report may be, leaving the author space to go on writing and a browser to add its CRs."""
    free = MAX_BODY_LENGTH - len(body) + sum(len(section.text) for section in sections) - _FRAME_LENGTH
    return (free - free // 16) // 250 * 250


def authors_text(body: str) -> str:
    """Return everything that we did not write ourselves."""
    return plain(remove(body, [section for section in find_sections(body) if is_intact(section.text)]))


def has_remnant(body: str, *, expected: bool) -> bool:
    """Whether a report stands in the body with its markers gone, as after a tool that strips HTML comments.

    Where a report is `expected`, because we wrote one, less of it is evidence enough.
    """
    if expected and (has_seal(body) or f"{BEGIN}\n{HEADING}" in plain(body)):
        return True
    title = HEADING.removeprefix("## ")
    return title in body and (expected or "Total AI Ratio" in body) and f"<h2>{title}</h2>" in to_html(body)
