"""Git AI, Entire and agents' marks, through the webhook and through the local report."""

import json

import pytest

from agentnote_core.git.checkout import Checkout
from agentnote_core.provenance.marks import find_marks
from agentnote_core.provenance.model import Agent, Lines
from tests.notes import PROMPT, TRAILER, checkpoint, git_ai_note, note
from tests.reviewed import CODE, PATH, numbered, open_reviewed

AI = "refs/notes/ai"
SHARED = "entire/checkpoints/v1"
HEX, OTHER, ULID = "a1b2c3d4e5f6", "0123456789ab", "01KXDM08H2V0SZREV3NDG2R38M"


@pytest.fixture
def read(world, tmp_path):
    """Return a pull request's report, which must be the same on the server and in a clone."""

    def both(pull):
        world.sync(pull)
        clone = pull.repository.clone(tmp_path / f"clone{world.now}", world.github.url, pull.branch)
        report = world.report(pull)
        assert report.commits == Checkout(clone).report("origin/main", "HEAD").commits
        return report

    return both


def with_git_ai(world, text, files=None):
    world.repository.commit("main", "Base", {PATH: numbered(4)})
    sha = world.repository.commit("feature", "Work", files or {PATH: CODE})
    world.repository.add_note(sha, text, AI)
    return world.repository.open_pull("feature")


def with_entire(world, name, files, ref=SHARED, contents=None, trailers=None):
    if ref == SHARED or "v2" in ref:
        files = {f"{name[:2]}/{name[2:]}/{path}": text for path, text in files.items()}
    world.repository.commit(ref, "Checkpoint", files, start="nothing")
    message = "Work\n\n" + (trailers or f"Entire-Checkpoint: {name}")
    world.repository.commit("feature", message, contents or {PATH: f"{name} {world.repository.pushed}\n"})
    return world.repository.pulls.get(1) or world.repository.open_pull("feature")


@pytest.mark.parametrize(
    ("entries", "ai_added"),
    [
        ("  abc1234 1-999999999", 8),
        ("  abc1234 9,5-6,2", 3),
        ("  s_0123456789abcd::t_0123456789abcd 5-12\n  h_0123456789abcd 6-7\n  human 12", 5),
        ("  human 5-12\n  ai_agent 6", 1),
        ("  abc1234 9-5\n  nonsense", 0),
    ],
)
def test_git_ai_counts_only_lines_that_the_commit_added_and_the_later_entry_wins(world, read, entries, ai_added):
    text = "\ufeff" + git_ai_note(f'"{PATH}"\n{entries}\nother.py\n  abc1234 1-50', abc1234=[]).replace("\n", "\r\n")
    assert read(with_git_ai(world, text)).attribution.lines == Lines(ai_added, 8, 0)


def test_git_ai_ties_lines_to_a_conversation_and_never_calls_unknown_lines_human(world, read):
    ranges = f"{PATH}\n  one 5-6\n  two 7\n  old 1\nmine.py\n  h_1 1"
    text = git_ai_note(
        ranges, one=["Add the first two steps"], two=["Add the seventh step too"], old=["Long ago we did"]
    )
    pull = with_git_ai(world, text, {PATH: CODE, "mine.py": "x\n", "whose.py": "y\n"})
    pull.add_thread(PATH, 7)
    assert read(pull).agents == [Agent("cursor", "gpt-5")]
    parts = (
        "**Source:** Git AI",
        "3 of 10 added lines",
        "not known to be a person's",
        "mine.py`\u00a0👤",
        "whose.py`\u00a0❔",
    )
    assert all(part in pull.body for part in parts) and "Long ago" not in pull.body
    origin = world.followup(pull)["threads"][0]["origin"]
    assert (origin["evidence"], origin["prompts"]) == ("line", ["Add the seventh step too"])


def test_git_ai_follows_a_rename_and_honours_the_default_branchs_exclusions(world, read):
    world.repository.commit(
        "main", "Rules", {".gitattributes": "api/* linguist-generated", ".agentnoteignore": "\ufeff*.snap\r\n"}
    )
    files = {PATH: None, "new.py": numbered(5), "api/client.py": CODE + "a\n", "x.snap": "s\n"}
    text = git_ai_note("new.py\n  k 1-5\napi/client.py\n  k 1-13", k=[])
    assert read(with_git_ai(world, text, files)).attribution.lines == Lines(1, 1, 0)


@pytest.mark.parametrize("text", ["no divider", "---\n[1]", "---\n{", '---\n{"prompts": {"k": {"messages": 1}}}'])
def test_a_damaged_git_ai_note_is_named(world, read, text):
    pull = with_git_ai(world, text)
    assert read(pull).commits[0].damage in pull.body


def test_a_commit_with_several_records_is_counted_once(world, read):
    pull = with_entire(world, HEX, checkpoint("What Entire heard said"), contents={PATH: CODE})
    world.repository.add_note(pull.head, git_ai_note(f"{PATH}\n  k 1-6", k=[]), AI)
    assert (read(pull).attribution.lines, "What Entire heard" in pull.body) == (Lines(6, 12, 0), True)
    world.repository.add_note(pull.head, note(lines=(9, 12)))
    report = read(pull)
    assert (report.attribution.lines, report.sources) == (Lines(9, 12, 0), ["Agent Note", "Git AI", "Entire"])
    assert "1 of 1 commit" in pull.body and "What Entire heard" not in pull.body


@pytest.mark.parametrize(
    ("name", "ref"),
    [(HEX, SHARED), (HEX, "refs/entire/checkpoints/v2/main")]
    + [(name, f"refs/entire/checkpoints/{name[-2:]}/{name}") for name in (HEX, ULID)],
)
def test_entire_is_read_in_each_layout_without_its_transcripts(world, read, name, ref):
    pull = with_entire(world, name, checkpoint(PROMPT, "[Request interrupted by user]"), ref)
    report = read(pull)
    assert (report.attribution.lines, report.agents) == (Lines(3, 4, 0), [Agent("claude", "claude-opus-4-6")])
    assert PROMPT in pull.body and "**Source:** Entire" in pull.body and "interrupted" not in pull.body
    world.sync(with_entire(world, OTHER, checkpoint("More")))
    assert b"THE WHOLE TRANSCRIPT" not in world.fetched("notes.git")


def test_entires_cumulative_prompts_and_repeated_checkpoints_count_once(world, read):
    with_entire(world, HEX, checkpoint("First", "yes"))
    with_entire(world, OTHER, checkpoint("First", "yes", "Second thing to do", "yes"))
    pull = with_entire(world, OTHER, {})
    pull.add_thread(PATH, 1)
    report = read(pull)
    prompts = [[turn.prompt for turn in record.interactions] for record in report.records]
    assert (prompts, report.attribution.lines) == (
        [["First", "yes"], ["Second thing to do", "yes"], []],
        Lines(6, 8, 0),
    )
    assert world.followup(pull)["threads"][0]["origin"]["prompts"] == ["yes"]


@pytest.mark.parametrize(
    ("files", "method"),
    [
        (checkpoint("A", lines=(0, 4)), "none"),
        (checkpoint("A") | checkpoint("B", folder="1", session="two"), "none"),
        (checkpoint("A") | checkpoint("B", folder="1", kind="agent_review"), "line"),
        (
            checkpoint("A")
            | checkpoint("B", folder="1")
            | {"metadata.json": json.dumps({"combined_attribution": {"agent_lines": 1, "total_committed": 2}})},
            "line",
        ),
    ],
)
def test_entires_zero_is_unknown_and_its_conversations_are_not_added_up(world, read, files, method):
    pull = with_entire(world, HEX, files, contents={PATH: "a\n", "other.py": "b\n"})
    assert read(pull).attribution.method == method and "👤" not in pull.body


def test_entire_honours_exclusions_and_finds_trailers_buried_by_a_squash(world, read):
    world.repository.commit("main", "Rules", {".agentnoteignore": "*.snap"})
    world.repository.commit(
        SHARED, "Other", {f"01/23456789ab/{p}": t for p, t in checkpoint("B", session="b").items()}, start="nothing"
    )
    trailers = f"  Entire-Checkpoint: {HEX}\n\n* More\n\nEntire-Checkpoint: {OTHER}\n\nText"
    (record,) = read(
        with_entire(world, HEX, checkpoint("A"), contents={PATH: "a", "x.snap": "b"}, trailers=trailers)
    ).records
    assert ([turn.prompt for turn in record.interactions], record.attribution.ai_ratio) == (["A", "B"], 100)
    assert [file.path for file in record.eligible_files] == [PATH]


def test_records_that_come_or_change_after_the_push_are_found(world):
    pull = with_entire(world, HEX, checkpoint("The first thing asked"))
    world.sync(pull)
    world.repository.commit(SHARED, "Finalise", {"a1/b2c3d4e5f6/0/prompt.txt": "The thing asked in the end"})
    world.wait(6)
    assert "in the end" in pull.body
    world.repository.add_note(world.repository.tip("main"), git_ai_note(""), AI)
    world.repository.commit("second", "No trailer", {"b.py": "b\n"})
    second = world.repository.open_pull("second")
    world.sync(second)
    world.repository.add_note(second.head, git_ai_note("b.py\n  k 1", k=[]), AI)
    world.wait(6)
    assert "1 of 1 added line" in second.body


def test_a_missing_checkpoint_gets_entires_advice(world):
    pull = with_entire(world, HEX, checkpoint("A"), trailers=f"Entire-Checkpoint: {OTHER}")
    world.sync(pull, seconds=125)
    assert "0 of 1" in pull.body and "Entire's checkpoints" in pull.body and "git notes" not in pull.body


def test_only_needed_notes_are_fetched_and_a_changed_one_survives_being_sent_as_a_delta(world):
    old = world.recorded_pull(branch="old", record=note(files=[f"unneeded/{n}.py" for n in range(200)]))
    pull = world.recorded_pull()
    world.sync(pull)
    assert b"unneeded/" not in world.fetched("notes.git")
    world.repository.add_note(old.head, note(files=[f"unneeded/{n}.py" for n in range(201)]))
    world.push(pull)
    world.sync(pull)
    assert "2 of 2" in pull.body and world.status(pull).error is None


def test_a_mark_earns_the_follow_up_comment_and_no_section_or_percentage(world):
    pull = open_reviewed(world.repository, recorded=False)
    world.repository.commit("feature", "More\n\nCo-Authored-By: Claude <noreply@anthropic.com>", {"b.py": "b"})
    pull.add_thread(PATH, 1)
    world.review(pull)
    assert (pull.app_edits, len(pull.app_comments), world.report(pull).attribution.method) == (0, 1, "none")
    world.repository.commit("feature", f"Recorded{TRAILER}", {"c.py": "c"}, note())
    world.sync(pull)
    assert "| — (Claude Code took part) |" in pull.body and "1 of 3 commits" in pull.body


@pytest.mark.parametrize(
    ("name", "address", "message", "expected"),
    [
        ("Copilot", "198982749+Copilot@users.noreply.github.com", "", ("copilot",)),
        ("dev (aider)", "", "", ("aider",)),
        ("", "", "x\n\n  co-authored-by: Cursor <CursorAgent@cursor.com>\r\nMade-with: Cursor", ("cursor",)),
        ("", "", "🤖 Generated with [Claude Code](https://claude.com/claude-code)", ("claude",)),
        ("Claude", "claude@anthropic.com", "Co-authored-by: Claude <not-noreply@anthropic.com>", ()),
        ("", "", "Co-authored-by: Copilot <175728472+Copilot@users.noreply.github.com>", ()),
        ("", "", "Drop the line 'Generated with Claude Code'\nAssisted-by: Claude Martin <c@example.com>", ()),
    ],
)
def test_marks_need_a_whole_address_or_a_line_of_their_own(name, address, message, expected):
    assert find_marks(name, address, message) == expected
