"""Quote recorded text so that it stays text, in a description and in a squash merge's commit message.

Code spans and fences stop markup, mentions and links. What still acts inside them, or once GitHub has copied the
description into a commit message, is broken with a zero-width space. Nothing else is altered.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

BREAK = "\u200b"

_BOTS = (
    r"claude|codex|copilot|cursor|cursoragent|coderabbit(?:ai)?|gemini[\w-]*|greptile\w*|devin[\w-]*|jules|openhands"
    r"|sourcery[\w-]*|qodo[\w-]*|renovate|mergify\w*|bors|sentry|cubic[\w-]*|ellipsis[\w-]*|[\w-]{0,39}bot"
)
# GitHub's own references, then the keys that Linear, Jira and Azure Boards close.
_ISSUE = (
    r"(?u:[\s:])*(?:(?:[\w.-]{1,99}/[\w.-]{1,99})?\#\d|gh-\d|https?://\S{1,300}/(?:issues|pull)/\d"
    r"|(?-i:[A-Z]{2,10})[-\#]\d)"
)
# Each alternative matches the characters after which the break goes.
_STILL_ACTS = re.compile(
    rf"""
      --(?=!?>)
    | <(?=!--\s*agentnote)
    | (?<![a-z]) (?: c(?=los(?:e[sd]?|ing){{ISSUE}}) | f(?=ix(?:e[sd]|ing)?{{ISSUE}})
                   | r(?=esolv(?:e[sd]?|ing){{ISSUE}}) )
    | \[(?= (?:[\w-]{{1,20}}[\s_-]+){{0,2}}skip(?:[\s_-]+[\w-]{{1,20}}){{0,2}}\] | no[\s_-]+ci\] )
    | \*\*\*(?=NO_CI)
    | -(?= (?:by|with|session|checkpoint|checks|as)\s*: )
    | (?<=change)-(?=id:) | (?<=depends)-(?=on:) | (?<=breaking)[ -](?=changes?:)
    | (?<!\w)@(?=(?:{_BOTS})(?![\w-]))
    | (?<![^\r\n]) [ \t]* (?: /(?=[a-z][\w-]*(?:\s|$)) | b(?=ors[ :]) )
    """.replace("{ISSUE}", _ISSUE),
    re.VERBOSE | re.IGNORECASE | re.MULTILINE | re.ASCII,
)
_BACKTICKS = re.compile(r"`+")
# cmark-gfm pairs no longer run of backticks than this in a code span, and counts a fence up to 255.
_LONG_RUN = re.compile(r"`{40}(?=`)")


def defuse(text: str) -> str:
    return _STILL_ACTS.sub(rf"\g<0>{BREAK}", text)


@lru_cache(maxsize=4096)
def span(text: str, limit: int = 300) -> str:
    """Quote text on one line, cut to `limit` characters."""
    text = _LONG_RUN.sub(rf"\g<0>{BREAK}", defuse(shorten(" ".join(text.split()), limit))) or " "
    ticks = "`" * (longest_backtick_run(text) + 1)
    pad = " " if text[0] == "`" or text[-1] == "`" else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def cell(text: str, limit: int) -> str:
    """Quote text in a table cell, where a pipe ends the cell even inside a code span."""
    return span(text, limit).replace("|", r"\|")


def fence(text: str, language: str = "text") -> str:
    """Quote text line for line."""
    text = _LONG_RUN.sub(rf"\g<0>{BREAK}", defuse(text.strip("\n")))
    ticks = "`" * max(3, longest_backtick_run(text) + 1)
    return f"{ticks}{language}\n{text}\n{ticks}"


def spans(texts: Sequence[str], most: int) -> str:
    """Quote the first few of a list, and count the rest."""
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(span(text) for text in texts[:most]) + rest


def shorten(text: str, limit: int) -> str:
    """Cut to `limit` characters, at a space where there is one nearby."""
    if len(text) <= limit:
        return text
    kept = text[: max(limit - 1, 0)]
    space = kept.rfind(" ", max(limit - 16, limit // 2))
    return (kept[:space] if space > 0 else kept).rstrip() + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def details(summary: str, content: str) -> str:
    """Fold Markdown away. The summary is raw HTML, so it must hold no recorded text."""
    return f"<details>\n<summary>{summary}</summary>\n\n{content}\n\n</details>"


def longest_backtick_run(text: str) -> int:
    return max(map(len, _BACKTICKS.findall(text)), default=0)
