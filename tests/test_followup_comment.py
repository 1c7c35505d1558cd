"""The one comment that lists open threads."""

import re

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options

from agentnote_core.publishing.model import FOLLOWUP_COMMENT
from tests.notes import PROMPT
from tests.reviewed import CODE, PATH, change, numbered, open_reviewed

WRITES = r"(POST|PATCH|DELETE) .*/issues/"


def test_one_comment_follows_a_push_and_says_when_nothing_is_left(world):
    pull = open_reviewed(world.repository)
    world.sync(pull, seconds=6)
    assert pull.comments == []
    thread, edits = pull.add_thread(PATH, 3), pull.app_edits
    world.review(pull)
    (comment,) = pull.comments
    assert all(part in comment.body for part in (f"{PATH}:3", "#discussion_r", "agentnote-app followup 1", PROMPT))
    assert pull.app_edits == edits
    change(pull, "top\n" + CODE)
    world.sync(pull)
    assert f"/blob/{pull.head}/{PATH}?plain=1#L4-L4" in comment.body
    thread.resolved = True
    world.review(pull)
    world.review(pull)
    assert (pull.comments, "Nothing is left open" in comment.body, world.github.count(WRITES)) == ([comment], True, 3)


def test_a_burst_of_thirty_comments_causes_one_write(world):
    pull = open_reviewed(world.repository, numbered(30))
    for line in range(1, 31):
        pull.add_thread(PATH, line)
        world.deliver("pull_request_review_comment", pull.event("created"))
        world.wait(0.3, step=0.3)
    world.wait(8)
    assert (world.github.count(WRITES), "(30)" in pull.comments[0].body) == (1, True)


@pytest.mark.parametrize(
    ("config", "recorded", "comments"),
    [("", False, 0), ("followup: always", False, 1), ("followup: never", True, 0), ("", True, 1)],
)
def test_by_default_only_a_pull_request_with_ai_evidence_gets_it(world, config, recorded, comments):
    world.configure(config)
    pull = open_reviewed(world.repository, recorded=recorded)
    pull.add_thread(PATH, 3)
    world.review(pull)
    assert (len(pull.comments), len(world.followup(pull)["threads"])) == (comments, 1)


def test_quoted_text_notifies_nobody_leaks_nothing_and_stays_within_size(world):
    pull = open_reviewed(world.repository, numbered(400))
    text = "@octocat fixes #12 ``` </details> ![x](https://example.com/x.png) password=hunter2hunter2 " + "long " * 200
    for line in range(1, 401):
        pull.add_thread(PATH, line, text)
    pull.add_thread(PATH, 1, "From outside", ("User", "stranger"))
    world.review(pull)
    body = pull.comments[0].body
    html = cmarkgfm.github_flavored_markdown_to_html(body, Options.CMARK_OPT_UNSAFE)
    prose = re.sub(r"<code.*?</code>", "", html, flags=re.S)
    assert not re.search("@|#12|<img", prose) and prose.count("</details>") == 1
    assert "hunter2" not in body and "From outside" not in body
    assert len(body) <= 65_536 and "more, which the command below lists" in body and "Left out for size" in body


def test_a_persons_copy_of_the_marker_is_not_ours_and_an_edit_to_ours_is_kept(world):
    pull = open_reviewed(world.repository)
    copy = pull.add_comment(f"{FOLLOWUP_COMMENT}\nMine")
    pull.add_thread(PATH, 3)
    world.review(pull)
    (ours,) = pull.app_comments
    ours.edit(edited := ours.body.replace("Why?", "(removed)"))
    pull.add_thread(PATH, 4)
    world.review(pull)
    assert (copy.body, ours.body) == (f"{FOLLOWUP_COMMENT}\nMine", edited)
    assert "edited the follow-up comment" in world.status(pull).status


def test_a_lost_answer_does_not_double_the_comment(world):
    pull = open_reviewed(world.repository)
    pull.add_thread(PATH, 3)
    answer = world.github.answer

    def lose(request):
        found = answer(request)
        return (502, {"message": "Bad gateway"}) if re.match(WRITES, f"{request.verb} {request.path}") else found

    world.github.answer = lose
    world.review(pull, seconds=30)
    assert len(pull.app_comments) == 1


def test_the_skip_marker_removes_the_comment_and_hides_the_prompts(world):
    pull = open_reviewed(world.repository)
    pull.add_thread(PATH, 3)
    world.review(pull)
    pull.edit(pull.body + "\n<!-- agentnote-skip -->")
    world.sync(pull, "edited", seconds=6)
    assert (pull.comments, world.followup(pull)["threads"][0]["origin"]["prompts"]) == ([], [])
    assert PROMPT not in world.api(pull).text


def test_an_acknowledged_summary_leaves_the_comment(world):
    pull = open_reviewed(world.repository)
    pull.add_review("Handle time-outs", "CHANGES_REQUESTED")
    world.review(pull)
    assert "Handle time-outs" in pull.comments[0].body
    world.api(pull, "/followup/ack", {"receipts": [world.followup(pull)["reviews"][0]["receipt"]]})
    world.wait(6)
    assert "Nothing is left open" in pull.comments[0].body
