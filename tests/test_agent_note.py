"""Every shape of Agent Note's notes, and its rules for totals."""

import json
import random

import pytest

from agentnote_core.provenance.formats import find_links
from agentnote_core.provenance.formats.agent_note import parse_note
from agentnote_core.provenance.model import Agent, Attribution, Context, Lines, RecordedFile, Selection
from agentnote_core.provenance.reading import DamagedNoteError
from agentnote_core.provenance.totals import combine

FULL = {
    "v": 1,
    "session_id": "s1",
    "agent": "claude-code",
    "model": "opus[1m]",
    "files": [{"path": "a.py", "by_ai": True}, {"path": "b.py", "by_ai": False, "generated": True}],
    "attribution": {"ai_ratio": 75, "method": "line", "lines": {"ai_added": 3, "total_added": 4, "deleted": 1}},
    "interactions": [
        {
            "prompt": "yes",
            "response": "Done",
            "files_touched": ["a.py"],
            "tools": ["Edit"],
            "line_stats": {"a.py": {"added": 3, "deleted": 1}},
            "contexts": [{"kind": "scope", "source": "current_response", "text": "I will edit a.py"}],
            "selection": {"source": "primary", "signals": ["a_new_signal"]},
        }
    ],
}
FLAT = {"v": 1, "files_in_commit": ["a.py", "b.py"], "files_by_ai": ["a.py"], "ai_ratio": 40}


def encoded(*notes) -> bytes:
    return "\n\n".join(json.dumps(note, indent=2) for note in notes).encode()


def read(*notes):
    return parse_note(encoded(*notes))


def note(method, ratio, files, lines=None):
    """`files` has a letter for each file: `a` by the agent, `h` by a person, `g` generated."""
    counts = {"lines": {"ai_added": lines[0], "total_added": lines[1], "deleted": 0}} if lines else {}
    return {
        "files": [{"path": f"{n}.py", "by_ai": kind != "h", "generated": kind == "g"} for n, kind in enumerate(files)],
        "attribution": {"ai_ratio": ratio, "method": method, **counts},
    }


def test_a_current_note_is_read_whole():
    record = read(FULL)
    assert (record.session_id, record.agents) == ("s1", (Agent("claude", "opus[1m]"),))
    assert record.attribution == Attribution(75, "line", Lines(3, 4, 1))
    assert record.eligible_files == [RecordedFile("a.py", True)]
    [turn] = record.interactions
    assert (turn.prompt, turn.response, turn.files_touched, turn.tools) == ("yes", "Done", ("a.py",), ("Edit",))
    assert turn.contexts == (Context("scope", "current_response", "I will edit a.py"),)
    assert turn.selection == Selection("primary", ("a_new_signal",))
    assert turn.line_stats == {"a.py": {"added": 3, "deleted": 1}}


def test_the_version_a_byte_order_mark_and_new_fields_do_not_matter():
    assert parse_note(b"\xef\xbb\xbf" + encoded(FULL | {"v": 2, "new": 1}) + b"\r\n") == read(FULL)


def test_nulls_and_the_older_context_are_read():
    turn = {"prompt": "yes", "response": None, "tools": None, "context": "Shall I?"}
    record = read(FULL | {"agent": None, "model": None, "interactions": [turn]})
    assert record.agents == ()
    assert record.interactions[0].contexts == (Context("reference", "previous_response", "Shall I?"),)


def test_a_flat_note_keeps_its_stored_ratio():
    assert read(FLAT).files == (RecordedFile("a.py", True), RecordedFile("b.py", False))
    assert read(FLAT).attribution == Attribution(40, "file")
    counted = read(FLAT | {"ai_added_lines": 1, "total_added_lines": 2})
    assert counted.attribution == Attribution(40, "line", Lines(1, 2, 0))


def test_joined_notes_are_one_record():
    second = note("line", 0, "h", (0, 4)) | {"agent": "codex", "interactions": [{"prompt": "more"}]}
    record = read(FULL, second, FULL)
    assert [turn.prompt for turn in record.interactions] == ["yes", "more", "yes"]
    assert [file.path for file in record.files] == ["a.py", "b.py", "0.py"]
    assert [agent.name for agent in record.agents] == ["claude", "codex"]
    assert record.attribution == Attribution(50, "line", Lines(6, 12, 2))


def test_a_joined_note_of_both_methods_counts_in_the_totals():
    assert combine([read(FULL, note("file", 0, "hh"))]) == Attribution(25, "mixed")


@pytest.mark.parametrize(
    ("notes", "ratio", "method"),
    [
        ([note("line", 100, "a", (1, 1)), note("line", 0, "h", (0, 7))], 13, "line"),
        ([note("file", 100, "ag"), note("file", 0, "hhh")], 25, "file"),
        ([note("line", 90, "aaag", (9, 10)), note("file", 0, "h")], 68, "mixed"),
        ([note("line", 0, "h", (0, 0)), note("file", 100, "a")], 100, "file"),
        ([note("none", 0, "h"), note("line", 50, "a", (1, 2))], 50, "line"),
        ([note("file", 0, "g")], 0, "file"),
        ([note("none", 0, "h"), note("line", 0, "h")], 0, "none"),
        ([], 0, "none"),
    ],
)
def test_totals_follow_agent_notes_table(notes, ratio, method):
    total = combine([read(each) for each in notes])
    assert (total.ai_ratio, total.method) == (ratio, method)


def test_generated_paths_do_not_count():
    generated = "web/.next/a.js coverage/a a.js.map a.gen.ts a.g.dart a.pb.go a_string.go a.freezed.dart".split()
    written = "coverage.py my-coverage/a sitemap a.config.ts dist/a.js package-lock.json".split()
    assert [path for path in generated + written if RecordedFile(path, True).eligible] == written
    assert not RecordedFile("a.py", True, ai_ratio_excluded=True).eligible


@pytest.mark.parametrize(
    "raw",
    [
        b"",
        b"private words",
        b"\xff\xfe",
        b"[]",
        b"{}",
        pytest.param(b"[" * 100_000, id="deep"),
        pytest.param(b"9" * 5000, id="huge"),
        pytest.param(encoded(FULL)[:-9], id="cut"),
        pytest.param(encoded(FULL) + b"private words", id="appended to"),
        pytest.param(encoded(FULL | {"files": "private words"}), id="wrong type"),
        pytest.param(encoded(FLAT | {"ai_ratio": float("nan")}), id="nan"),
        pytest.param(encoded(FLAT | {"ai_ratio": 101}), id="over 100"),
    ],
)
def test_a_damaged_note_is_refused_without_being_quoted(raw):
    with pytest.raises(DamagedNoteError) as caught:
        parse_note(raw)
    assert "private" not in str(caught.value)


def altered(value, change):
    if isinstance(value, dict):
        value = {key: altered(item, change) for key, item in value.items()}
    elif isinstance(value, list):
        value = [altered(item, change) for item in value]
    return change(value)


def test_a_wrong_value_anywhere_is_read_or_refused():
    chance = random.Random(2)
    wrong = [None, True, -1, 1.5, 10**400, float("inf"), "", "\x00", [], [[]], {}, {"a": {}}]
    for _ in range(1500):
        notes = altered([FULL, FLAT], lambda value: chance.choice(wrong) if chance.random() < 0.03 else value)
        try:
            record = read(*notes) if isinstance(notes, list) else read(notes)
        except DamagedNoteError:
            continue
        assert 0 <= combine([record]).ai_ratio <= 100


def test_every_text_in_a_note_is_redacted():
    notes = altered([FULL, FLAT], lambda value: f"{value} /home/alice" if isinstance(value, str) else value)
    notes[0]["interactions"][0]["line_stats"] = {"/home/alice/a.py": {"added": 1}}
    assert "alice" not in repr(read(*notes))


def test_half_a_surrogate_pair_is_replaced():
    assert read(FULL | {"interactions": [{"prompt": "cut \ud83d"}]}).interactions[0].prompt == "cut \ufffd"


def test_the_trailer_is_found_on_a_line_of_its_own():
    assert find_links("Squash\r\n\r\n    agentnote-session: a-1\r\n\r\nMore")[0].id == "a-1"
    assert find_links("Explain the Agentnote-Session: a-1 trailer") == ()
