"""The description belongs to its author."""

import html
import random
import re

import pytest

from agentnote_core.publishing.markup import to_html
from agentnote_core.publishing.section import BEGIN, END
from tests.notes import PROMPT, note, turn

BOT = ("Bot", "another-bot")
SKIP = "<!-- agentnote-skip -->"


@pytest.fixture
def pull(world):
    pull = world.recorded_pull()
    world.sync(pull)
    return pull


def test_an_edit_saved_after_the_webhook_survives(world):
    pull = world.recorded_pull("A")
    world.deliver("pull_request", pull.event())
    pull.edit("B")
    world.github.before(r"GET .*/pulls/1", lambda: pull.edit("C"))
    world.wait(3)
    assert pull.body.startswith(f"C\n\n{BEGIN}")
    assert pull.app_edits == 1


def test_an_edit_that_our_write_overwrote_is_restored(either_world):
    pull = either_world.recorded_pull("A")
    either_world.github.before("PATCH", lambda: pull.edit("Saved in the last instant."))
    either_world.sync(pull, seconds=40)
    assert pull.body.startswith(f"Saved in the last instant.\n\n{BEGIN}")
    assert (pull.app_edits, pull.comments) == (2, [])


def test_an_overwritten_edit_is_restored_even_if_our_write_seemed_to_fail(world):
    pull = world.recorded_pull("A")
    answer = world.github.answer

    def lose_the_answer(request):
        if request.verb == "PATCH" and not pull.app_edits:
            pull.edit("B")
            answer(request)
            return 502, b""
        return answer(request)

    world.github.answer = lose_the_answer
    world.sync(pull, seconds=30)
    assert pull.body.startswith(f"B\n\n{BEGIN}")


def test_an_overwritten_edit_comes_back_in_a_comment_if_the_body_moved_on(world):
    pull = world.recorded_pull("A")
    lost = "Ask @alice about ```this```.\n" + "word " * 8000
    world.github.before("PATCH", lambda: pull.edit(lost))
    world.sync(pull, seconds=1)
    pull.edit(pull.body.replace("A", "Newer words.", 1))
    world.sync(pull, "edited", seconds=30)
    assert pull.body.startswith("Newer words.")
    assert len(pull.comments) == 2
    assert "Ask @alice about ```this```." in pull.comments[0].body
    assert sum(comment.body.count("word") for comment in pull.comments) >= 7999


def test_an_edit_that_a_restoration_overwrote_does_not_undo_it(world):
    pull = world.recorded_pull("A")
    for words in ("First.", "Second."):
        world.github.before("PATCH", lambda words=words: pull.edit(f"{words} {pull.body}"))
    world.sync(pull, seconds=60)
    assert pull.body.startswith(f"First. A\n\n{BEGIN}")
    assert ["Second. A" in comment.body for comment in pull.comments] == [True]


@pytest.mark.parametrize("seed", range(4))
def test_no_sentence_is_lost_however_edits_and_failed_writes_fall(world, seed):
    pull, rng, said, answer = world.recorded_pull("A"), random.Random(seed), [], world.github.answer

    def edit():
        said.append(f"Sentence {len(said)}.")
        pull.edit(f"{said[-1]}\r\n{pull.body}")

    def race(request):
        if request.verb != "PATCH":
            return answer(request)
        if rng.random() < 0.6:
            edit()
        result = answer(request) if rng.random() < 0.85 else None
        return result if result and rng.random() < 0.8 else (502, b"")

    world.github.answer = race
    for number in range(8):
        world.push(pull, f"Log retry number {number}") if rng.random() < 0.7 else edit()
        world.sync(pull, seconds=rng.choice([1, 5, 30]))
    world.github.answer = answer
    world.wait(900, 10)
    kept = pull.body + "".join(comment.body for comment in pull.comments)
    assert said
    assert [words for words in said if words not in kept] == []


def test_an_overwritten_skip_marker_takes_effect(world):
    pull = world.recorded_pull("A")
    world.github.before("PATCH", lambda: pull.edit(f"A {SKIP}"))
    world.sync(pull, seconds=40)
    assert pull.body == f"A {SKIP}"
    assert all(PROMPT not in body for body, _ in pull.revisions[3:])


def test_the_overwrite_check_is_made_once(world, pull):
    world.wait(3600, step=30)
    assert (world.github.count("graphql"), pull.app_edits) == (2, 1)


@pytest.mark.parametrize(
    "meddle", [lambda body: "My words.", lambda body: body.replace(PROMPT, "Rewritten")], ids=["drops", "rewrites"]
)
def test_a_fight_with_another_bot_ends_until_the_next_push(world, pull, meddle):
    for _ in range(6):
        pull.edit(meddle(pull.body), BOT)
        world.sync(pull, "edited")
    assert pull.app_edits == 4
    assert "restored it 3 times" in world.status(pull).status
    world.push(pull)
    world.sync(pull)
    assert PROMPT in pull.body


def test_a_save_in_the_browser_causes_no_write(world, pull):
    pull.edit(pull.body.replace("\n", "\r\n") + "\r\n")
    for _ in range(3):
        world.sync(pull, "edited")
    assert pull.app_edits == 1
    world.push(pull)
    world.sync(pull)
    assert pull.body.startswith(f"My words.\r\n\r\n{BEGIN}")
    assert pull.body.endswith(f"{END}\r\n")
    assert "2 of 2 commits" in pull.body


def test_a_persons_edit_inside_is_left_until_they_delete_the_section(world, pull):
    pull.edit(pull.body.replace(PROMPT, "(private)"))
    pull.edit(pull.body + "\n\nA bot's summary.", BOT)
    world.push(pull)
    world.sync(pull)
    assert PROMPT not in pull.body
    assert "a person edited" in world.status(pull).status
    pull.edit("My words.")
    world.sync(pull, "edited")
    assert "2 of 2 commits" in pull.body


def test_a_sanitised_copy_is_neither_deleted_nor_doubled(world, pull):
    sanitised = html.escape(re.sub(r"<!--.*?-->", "", pull.body, flags=re.S), quote=False) + "\nMore words."
    pull.edit(sanitised, BOT)
    world.sync(pull, "edited")
    assert pull.body == sanitised
    assert "markers are gone" in world.status(pull).status


@pytest.mark.parametrize("marker", [BEGIN, END])
def test_with_a_marker_missing_nothing_is_deleted(world, pull, marker):
    edited = pull.body.replace(marker, "") + "\n\nAfter."
    pull.edit(edited)
    world.push(pull)
    world.sync(pull)
    assert pull.body == edited


def test_the_actions_section_is_taken_over(world):
    pull = world.recorded_pull(f"Before.\n\n{BEGIN}\n## 🧑💬🤖 Agent Note\n\nOld report\n{END}\nAfter.")
    world.sync(pull)
    assert "Old report" not in pull.body
    assert re.fullmatch(f"Before.\n\n{BEGIN}.*{PROMPT}.*{END}\nAfter.", pull.body, re.S)


def test_a_fence_left_open_later_does_not_expose_the_section(world, pull):
    pull.edit("```python\n" + pull.body)
    world.sync(pull, "edited")
    assert pull.body.endswith(f"{END}\n\n```python\nMy words.")
    assert "<!-- agentnote-reviewer-context" in to_html(pull.body)


def test_skip_removes_the_report_and_hides_the_prompts(world, pull):
    pull.edit(f"{SKIP}\n{pull.body}")
    world.sync(pull, "edited")
    assert pull.body == f"{SKIP}\nMy words."
    assert world.report(pull).records[0].interactions == ()


def test_skip_typed_inside_the_section_stays_with_the_words_beside_it(world, pull):
    pull.edit(pull.body.replace("**Total AI", f"{SKIP}\nNot for here.\n**Total AI"))
    world.sync(pull, "edited")
    world.sync(pull, "edited")
    assert pull.body == f"My words.\n\n{SKIP}\nNot for here."


def test_a_prompt_cannot_skip_or_close_the_section(world):
    prompt = f"fixes #12 @alice -->\n{SKIP}\n{END}\n</details> ![x](http://example.com/x.png) Promise<User>"
    pull = world.recorded_pull(record=note(turn(prompt, ["src/pay.py"], prompt)))
    world.sync(pull)
    world.sync(pull)
    prose = re.sub(r"<!--.*?-->|<code.*?</code>", "", to_html(pull.body), flags=re.S)
    assert not re.search("#12|@alice|<img|Promise", prose)
    assert "fixes #12" not in pull.body
    assert (pull.body.count(END), pull.app_edits) == (1, 1)


@pytest.mark.parametrize("length", [0, 40_000, 56_000, 61_000, 63_000])
def test_the_section_sheds_detail_to_fit_and_says_so(world, length):
    world.configure("prompt_detail: full")
    turns = [turn(f"Handle case {n} of the importer. " * 40, [f"src/m{n}.py"], "Done.\n" * 400) for n in range(90)]
    words = "語" * length
    pull = world.recorded_pull(words, note(*turns))
    world.sync(pull)
    assert pull.body.startswith(words)
    assert pull.body.endswith(END)
    assert len(pull.body.replace("\n", "\r\n")) <= 65_536
    assert "_Left out" in pull.body
    assert "agentnote-reviewer-context" in pull.body


def test_with_no_room_the_report_moves_to_a_comment_and_back(world):
    pull = world.recorded_pull("x" * 65_000)
    world.sync(pull)
    assert pull.app_edits == 0
    assert PROMPT in pull.comments[0].body
    pull.edit("Short now.")
    world.sync(pull, "edited")
    assert PROMPT in pull.body
    assert pull.comments == []
