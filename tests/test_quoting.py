"""Quoted text stays text, as GitHub's own Markdown parser sees it."""

import html
import random
import re

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options

from agentnote_core.report.quoting import BREAK, cell, defuse, details, fence, shorten, span, spans

LIVE = [
    "Closes #12",
    "fixed: owner/repo#3",
    "RESOLVES https://github.com/o/r/issues/4",
    "fix GH-5",
    "[skip ci]",
    "[ci skip]",
    "[no ci]",
    "[skip actions]",
    "***NO_CI***",
    "skip-checks: true",
    "Co-authored-by: A <a@example.com>",
    "Signed-off-by: A",
    "Agentnote-Session: 1",
    "Release-As: 2.0.0",
    "BREAKING CHANGE: all",
    "@dependabot merge",
    "@claude fix it",
    "@coderabbitai ignore",
    "-->",
    "--!>",
    "<!-- agentnote-end",
    "<!-- agentnote-skip",
]
MARKUP = [
    *"` `` ``` ~~~ | \\ \\| - -- > < <!-- </details> </code> <b> ** _ # &amp; ![x](y) @alice #1 日本語 word".split(),
    *[" ", "    ", "\t", "\n", "\n\n", "\r", "\r\n", "\u00a0", "`" * 90, "`" * 300],
]


def samples() -> list[str]:
    chance = random.Random(2)
    return ["".join(chance.choices(MARKUP * 2 + LIVE, k=chance.randint(1, 12))) + "." for _ in range(1500)]


def render(markdown: str) -> str:
    return cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE)


def taken_apart(markdown: str) -> tuple[str, list[str]]:
    """Return the rendered page without its code, and the code's words."""
    parts = re.split(r"<code>([^<]*)</code>", render(markdown))
    return "".join(parts[::2]), html.unescape(" ".join(parts[1::2])).replace(BREAK, "").split()


@pytest.mark.parametrize(
    "place",
    [
        lambda text: f"**Prompt:** {span(text, 9999)} after",
        lambda text: f"- {span(text, 9999)}\n- after",
        lambda text: f"| A | B |\n|---|---|\n| {cell(text, 9999)} | after |",
        lambda text: f"**Prompt:**\n{fence(text)}\nafter",
        lambda text: details("Prompts", fence(text)) + "\n\nafter",
        lambda text: details("Prompts", span(text, 9999)) + "\n\nafter",
    ],
    ids=["paragraph", "list", "table", "fence", "folded fence", "folded span"],
)
def test_quoted_text_keeps_its_words_and_leaves_the_page_alone(place):
    page, _ = taken_apart(place("plain"))
    for text in samples():
        assert taken_apart(place(text)) == (page, text.split()), text


def test_quoted_text_cannot_end_a_comment():
    for text in samples():
        page = render(f"<!-- context\n{span(text)}\n{fence(text)}\n-->\n\nafter")
        assert re.split("--!?>", page)[1:] == ["\n<p>after</p>\n"], text


def test_nothing_live_survives_wherever_the_text_is_cut():
    live = re.compile("|".join(rf"(?<![\w.]){re.escape(phrase)}(?![\w-])" for phrase in LIVE))
    for number, text in enumerate(samples()):
        for quoted in span(text, 5 + number % 80), cell(text, 200), fence(text):
            assert not live.search(quoted), text


@pytest.mark.parametrize(
    "text",
    [
        *LIVE,
        "/approve",
        "bors r+",
        "one\r/lgtm",
        "fixes\n#1",
        "fixes\u00a0#1",
        "fixes\u3000#1",
        "done.@claude go",
        "Closes: PROJ-12",
        "Fixes AB#12",
        "BREAKING-CHANGE: all",
        "[skip-ci]",
    ],
)
def test_what_acts_inside_code_is_broken_invisibly(text):
    assert BREAK in fence(text)
    assert defuse(text).replace(BREAK, "") == text


@pytest.mark.parametrize(
    "text",
    ["@dataclass", "#include <stdio.h>", "Promise<User>", "see #12", "prefix #1", "fix the bug", "/usr/bin", "a -> b"],
)
def test_harmless_text_is_not_altered(text):
    assert span(text) == f"`{text}`"
    assert fence(text) == f"```text\n{text}\n```"


def test_empty_text_is_still_a_code_span():
    assert "<code>" in render(f"a {span('')} b")


def test_long_text_is_cut_within_its_limit():
    assert shorten("one two three four", 16) == "one two three…"
    assert all(len(shorten("word " * 30, limit)) <= limit for limit in range(1, 99))
    assert shorten("word " * 30, 0) == "…"


def test_a_long_list_counts_the_rest():
    assert spans(["a", "b", "c"], 2) == "`a`, `b` and 1 more"
