"""What a person took out of our report does not come back, and what they put in is not lost."""

import pytest

from agentnote_core.publishing.section import BEGIN, END
from agentnote_workers.runner import start_sweep
from tests.notes import PROMPT
from tests.world import World

BOT = ("Bot", "another-bot")
SKIP = "<!-- agentnote-skip -->"


def published(pull):
    return "\n".join([pull.body, *(comment.body for comment in pull.comments)])


def censor(target):
    body = target.body.replace(PROMPT, "(private)")
    target.edit(body) if hasattr(target, "edit") else setattr(target, "body", body)


@pytest.fixture
def pull(world):
    pull = world.recorded_pull()
    world.sync(pull, seconds=15)
    return pull


def test_an_edit_inside_that_our_write_raced_with_is_restored_and_then_left(world, pull):
    world.push(pull)
    world.github.before("PATCH", lambda: censor(pull))
    world.sync(pull, seconds=60)
    assert "(private)" in pull.body
    assert PROMPT not in published(pull)


@pytest.mark.parametrize("synced_between", [True, False])
@pytest.mark.parametrize(
    "next_change",
    [
        lambda world, pull: pull.edit(pull.body[: pull.body.index("(private)")]),
        lambda world, pull: pull.edit("Replaced by a bot.", BOT),
        lambda world, pull: pull.edit("```\n" + pull.body),
        lambda world, pull: world.configure("pr_output: comment"),
    ],
    ids=["tail cut", "dropped by a bot", "fence left open", "comment mode"],
)
def test_a_removed_prompt_stays_removed(world, pull, next_change, synced_between):
    censor(pull)
    if synced_between:
        world.sync(pull, "edited")
    next_change(world, pull)
    world.sync(pull, "edited")
    assert PROMPT not in published(pull)
    assert world.status(pull).status.startswith("Not written: ")


def test_empty_markers_ask_for_a_report_after_a_bot_dropped_an_edited_one(world, pull):
    censor(pull)
    pull.edit("Replaced by a bot.", BOT)
    world.sync(pull, "edited")
    pull.edit(f"Mine.\n{BEGIN}\n{END}")
    world.sync(pull, "edited")
    assert PROMPT in pull.body


def test_an_edit_to_our_comment_holds_the_description_too(world):
    pull = world.recorded_pull("x" * 65_000)
    world.sync(pull)
    censor(pull.comments[0])
    pull.edit("Short now.")
    world.sync(pull, "edited")
    assert PROMPT not in published(pull)


def test_our_comment_is_read_again_before_it_is_changed(world):
    world.configure("pr_output: comment")
    pull = world.recorded_pull()
    world.sync(pull)
    world.push(pull)
    world.github.before(r"GET .*/comments/", lambda: censor(pull.comments[0]))
    world.sync(pull)
    assert PROMPT not in published(pull)


def test_a_lagging_history_is_asked_again(world, pull):
    pull.edit(pull.body.replace(PROMPT, "Rewritten"), BOT)
    pull.history_lag = 1
    world.sync(pull, "edited")
    assert "edit history" in world.status(pull).error
    pull.history_lag = 0
    world.wait(20)
    assert PROMPT in pull.body


def test_words_typed_with_skip_on_a_blank_line_inside_survive(world, pull):
    pull.edit(pull.body.replace("\n\n**Total AI", f"\n{SKIP} Not for here.\n**Total AI"))
    world.sync(pull, "edited")
    assert pull.body == f"My words.\n\n{SKIP} Not for here."


def test_an_overwritten_skip_takes_effect_after_the_body_moved_on(world):
    pull = world.recorded_pull("A")
    world.github.before("PATCH", lambda: pull.edit(f"B {SKIP}"))
    world.sync(pull, seconds=1)
    pull.edit(pull.body + "\n\nA summary.", BOT)
    world.sync(pull, "edited", seconds=30)
    assert PROMPT not in published(pull)
    assert "A summary." in pull.body
    assert "\nB " in pull.comments[0].body


def test_skip_works_while_git_fails(world, pull):
    world.github.before(r"\.git/", lambda: (500, b""), times=50)
    pull.edit(f"{SKIP}\n{pull.body}")
    world.sync(pull, "edited")
    assert PROMPT not in pull.body
    assert world.report(pull).records[0].interactions == ()
    assert "500" in world.status(pull).error


def test_a_fight_over_a_skipped_report_ends(world):
    pull = world.recorded_pull(SKIP)
    for _ in range(6):
        pull.edit(f"{SKIP}\n\n{BEGIN}\nAnother tool's report\n{END}", BOT)
        world.sync(pull, "edited")
    assert pull.app_edits == 3


def test_polling_notices_that_the_owner_turned_the_report_off(github, tmp_path):
    world = World(github, tmp_path / "data", webhook_secret=None)
    pull = world.recorded_pull()
    start_sweep(world.runtime)
    world.wait(100)
    assert PROMPT in pull.body
    world.configure("pr_output: none")
    world.wait(31)
    assert pull.body == "My words."
