"""Damage valid input at random. Each parser must give a result or its own error, and nothing unstorable."""

import json
import random
from contextlib import suppress

import pytest

from agentnote_core.config import parse_config
from agentnote_core.errors import InputError
from agentnote_core.provenance.formats import attach_records, find_links
from agentnote_core.provenance.generated import Exclusions
from agentnote_core.provenance.marks import find_marks
from agentnote_core.provenance.model import Change, Commit
from agentnote_core.provenance.reading import Edit, Repository
from agentnote_core.publishing.section import find_sections, seal
from agentnote_core.report.json_view import full_json
from agentnote_core.report.model import Report
from agentnote_core.review.comments import answered_receipt, find_suggestion
from agentnote_core.review.hunks import hunk_lines
from agentnote_core.store.commits import COMMIT
from agentnote_core.terms import document_terms, query_terms
from agentnote_service.client.target import parse_pull
from tests.notes import checkpoint, git_ai_note, note, turn

SHA, NAME = "a" * 40, "a1b2c3d4e5f6"
PIECES = [
    "",
    "\0",
    "\n",
    "\r\n",
    '"',
    "\\",
    "{",
    "]",
    "-",
    "9" * 5_000,
    "\\ud800",
    "²",
    "\ufeff",
    "---",
    "`",
    "*",
    "  ",
    "!",
]
VALUES = [None, True, -1, 1.5, 1e400, float("nan"), "", "\ud800", "\0", [], [None], [[]], {}, {"a": []}, 10**30]


def damaged(rng, text):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(PIECES) + text[at + rng.choice([0, 1, 5]) :]
    return text


def retyped(rng, value):
    if rng.random() < 0.04:
        return rng.choice(VALUES)
    if isinstance(value, dict):
        return {key: retyped(rng, part) for key, part in value.items()}
    return [retyped(rng, part) for part in value] if isinstance(value, list) else value


def mangled(rng, text):
    head, brace, rest = text.partition("{")
    return (
        damaged(rng, text)
        if not brace or rng.random() < 0.4
        else head + json.dumps(retyped(rng, json.loads(brace + rest)))
    )


class Archive:
    """Holds one ref, and names each file by its path."""

    def __init__(self, ref, contents):
        self.ref, self.contents = ref, contents

    def tips(self, refs):
        return {}

    def files(self, ref, paths):
        return {path: path for path in self.contents if ref == self.ref}

    def read(self, blobs):
        return {blob: self.contents[blob].encode() for blob in blobs}


EXTRAS = {
    "contexts": [{"kind": "scope", "text": "t"}],
    "selection": {"signals": ["s"]},
    "line_stats": {"a.py": {"added": 1}},
}
SAMPLES = {
    "refs/notes/agentnote": {
        SHA: json.dumps(note(turn("Add the retry loop", ["a.py"], "Done", **EXTRAS), lines=(1, 2)))
    },
    "refs/notes/ai": {SHA: git_ai_note("a.py\n  k 1-3,5\n  h_1 2", k=["Add the retry loop"])},
    f"refs/entire/checkpoints/f6/{NAME}": checkpoint("Add the retry loop", files=["a.py"]),
}


@pytest.mark.parametrize("ref", SAMPLES)
def test_a_damaged_record_is_read_or_named_and_can_be_stored_and_shown(ref):
    rng, outcomes = random.Random(8), set()
    commit = Commit(SHA, "Work", (Change("a.py", "M"),), links=find_links(f"Entire-Checkpoint: {NAME}"))
    for _ in range(600):
        archive = Archive(ref, {path: mangled(rng, text) for path, text in SAMPLES[ref].items()})
        (read,) = attach_records(
            [commit], Repository(archive, lambda _: {SHA: {"a.py": Edit((1, 2, 3))}}, Exclusions())
        )
        assert COMMIT.validate_json(COMMIT.dump_json(read)) == read
        assert "\0" not in full_json(Report("", SHA, (read,)))["markdown"]
        outcomes.add((read.record is None, read.damage is None))
    assert outcomes == {(True, False), (False, True)}


@pytest.mark.filterwarnings("ignore:Possible set difference")
@pytest.mark.parametrize(
    ("parse", "sample"),
    [
        (parse_config, "pr_output: comment\ntrusted_bots: [a, b]\nexplain:\n  enabled: true\n  exclude: ['*.md']\n"),
        (
            lambda text: Exclusions(text, text).generated(["a/b"]) | Exclusions(text, text).ignored(["a/b"]),
            "a/[b-c]* linguist-generated\n!x/**",
        ),
        (lambda text: hunk_lines(text, "LEFT"), "@@ -1,2 +3 @@\n a\n-b\n+c"),
        (
            lambda text: (find_suggestion(text), answered_receipt(text)),
            "```suggestion\nx\n```\n<!-- agentnote-reply a@1 -->",
        ),
        (find_sections, f"Mine\n\n{seal('Ours')}\n"),
        (
            lambda text: (find_links(text), find_marks(text, text, text)),
            "Agentnote-Session: 1\nCo-authored-by: A <amp@ampcode.com>",
        ),
        (lambda text: (document_terms([text]), query_terms(text)), "retryPolicy 再試行"),
        (parse_pull, "https://github.com/acme/shop/pull/12#x"),
    ],
)
def test_damaged_text_raises_nothing_unexpected(parse, sample):
    rng, results = random.Random(9), set()
    for _ in range(800):
        with suppress(InputError):
            results.add(repr(parse(damaged(rng, sample))))
    assert len(results) > 1
