"""Properties of splicing, over seeded random descriptions."""

import random

import pytest

from agentnote_core.publishing.markup import asks_to_skip, to_html
from agentnote_core.publishing.section import BEGIN, END, find_sections, is_intact, remove, seal, splice

OLD, NEW = (seal(f"## Report\n\n<!-- hidden {word} -->\n\n```text\n{word}\n```") for word in ("old", "new"))
PIECES = [
    *["Words.", "", "", "- item", "> quote", "    indented", "日本語 😀", "| a | b |", "  ", "`", "\ufeff"],
    *["```", "~~~", "````md", "<!--", "-->", "<details>", "</details>", "<pre>", "<div>", "<textarea>", "<?php"],
    *["- <!--", "> ```", '<a href="', f"`{BEGIN}`", f"see {END}", f"> {BEGIN}", BEGIN, f"```\n{BEGIN}\nx\n{END}\n```"],
]


def test_the_authors_bytes_survive_and_the_report_renders():
    tried = 0
    for seed in range(2500):
        rng = random.Random(seed)
        body = rng.choice(["\n", "\r\n"]).join(rng.choices(PIECES, k=rng.randrange(8)))
        if find_sections(body):
            continue
        tried += 1
        first = splice(body, [], OLD)
        second = splice(first, find_sections(first), NEW)
        assert second == first.replace(OLD, NEW), seed
        assert remove(second, find_sections(second)) == body, seed
        assert f"{BEGIN}\n<h2>Report</h2>\n<!-- hidden new -->" in to_html(second), seed
    assert tried > 2000


@pytest.mark.parametrize(
    "opener", ["```", "<!-- note", "<details>\n<summary>Log</summary>", "<pre>", "- <!--", ">" * 9000], ids=len
)
def test_the_section_goes_first_when_the_text_would_swallow_it(opener):
    assert splice(f"Words.\n{opener}\nmore", [], NEW) == f"{NEW}\n\nWords.\n{opener}\nmore"


@pytest.mark.parametrize("quoted", [f"````\n{OLD}\n````", f"```\n{BEGIN}\nx\n{END}\n```", f"{BEGIN} x\n{END}"])
def test_quoted_markers_are_not_ours(quoted):
    assert find_sections(quoted) == []


def test_any_change_breaks_the_seal_but_a_browsers_line_ends():
    assert is_intact(NEW.replace("\n", "\r\n"))
    assert not is_intact(NEW.replace("Report", "report"))
    assert not is_intact(NEW.replace(END, f"Mine.\n{END}"))


def test_the_skip_marker_counts_only_outside_code():
    assert asks_to_skip("Private. <!--AgentNote-Skip-->")
    assert not asks_to_skip("Use `<!-- agentnote-skip -->`.\n```\n<!-- agentnote-skip -->\n```")
