"""Ask GitHub's own Markdown parser how a description reads."""

import re

import nh3

from agentnote_core.publishing.gfm import to_html

SKIP_MARKER = "<!-- agentnote-skip -->"

_SKIP = re.compile(r"<!--\s*agentnote-skip\s*-->", re.IGNORECASE)
_END_PROBE = "agentnote-probe-end"
# Parsing deeply nested HTML takes quadratic time. Past this we assume the worst, which is always safe.
_MOST_TAGS = 12_000


def asks_to_skip(body: str) -> bool:
    """Whether the skip marker stands outside code, where the parser would escape it."""
    return bool(_SKIP.search(body) and _SKIP.search(to_html(body)))


def leaves_open(text: str) -> bool:
    """Whether the text leaves a fence, comment or element open, so that it would take in what follows."""
    html = to_html(f"{text}\n\n## {_END_PROBE}")
    return html.count("<") > _MOST_TAGS or not nh3.clean(html).rstrip().endswith(f"<h2>{_END_PROBE}</h2>")


def outside_code(pieces: list[str]) -> tuple[set[int], set[int]]:
    """Put a probe on a line between each two pieces of a text, and number the probes from zero.

    Return those that are outside code, and those inside a code block that the text never closes.
    """
    pieces = [piece.replace("agentnote-probe", "") for piece in pieces]
    probed = "".join(f"{piece}<!-- agentnote-probe-{index} -->" for index, piece in enumerate(pieces[:-1]))
    html = to_html(f"{probed}{pieces[-1]}\n\n{_END_PROBE}")
    live, unclosed = set(), set()
    for part in re.split(r"(<pre[\s>].*?(?:</pre>|\Z))", html, flags=re.DOTALL | re.IGNORECASE):
        if not part.lower().startswith("<pre"):
            live |= set(re.findall(r"<!-- agentnote-probe-(\d+) ", part))
        elif _END_PROBE in part:
            unclosed |= set(re.findall(r"agentnote-probe-(\d+) ", part))
    return set(map(int, live)), set(map(int, unclosed))
