"""Notes that stay in a contributor's fork."""

import base64
import shutil

import pytest

from tests.notes import PROMPT, TRAILER, note, turn


def fork_pull(world, private=False, installation=None, record=True):
    world.repository.private = private
    fork = world.github.add_fork(world.repository, "contributor/shop", installation)
    fork.commit("feature", f"Retry{TRAILER}", {"src/pay.py": "retry\n"}, note() if record else None)
    return world.repository.open_pull("feature", fork=fork)


@pytest.mark.parametrize(
    ("private", "installation", "tokens"), [(False, None, {None}), (True, 1, {1}), (True, 2, set())]
)
def test_a_fork_is_read_anonymously_or_with_this_installations_token(world, private, installation, tokens):
    used, answer = set(), world.github.answer

    def watch(request):
        if request.path.startswith("/contributor"):
            used.add(world.github.tokens.get(base64.b64decode(request.token).decode().partition(":")[2]))
        return answer(request)

    world.github.answer = watch
    world.github.installations.add(2)
    pull = fork_pull(world, private, installation)
    world.sync(pull, seconds=35)
    assert used == tokens
    assert (PROMPT in pull.body, "contributor's own claim" in pull.body) == (bool(tokens), bool(tokens))
    assert ("The fork's notes cannot be read" in pull.body) == (not tokens)


def test_the_base_repositorys_note_wins_and_only_the_needed_notes_are_fetched(world):
    pull = fork_pull(world)
    first = pull.head
    world.repository.add_note(first, note(turn("What the base repository says")))
    pull.fork.commit("feature", f"More{TRAILER}", {"b.py": "b\n"}, note(turn("What the fork says of the second")))
    pull.follow()
    other = world.recorded_pull(branch="other", record=note(turn("The other pull request's own")))
    pull.fork.git("fetch", "-q", world.repository.path, "other:other")
    pull.fork.add_note(other.head, note(turn("A forged prompt")))
    world.sync(pull)
    world.sync(other)
    prompts = [commit.record.interactions[0].prompt for commit in world.report(pull).commits]
    assert prompts == ["What the base repository says", "What the fork says of the second"]
    assert "forged" not in other.body
    assert world.fetched("fork-*.git").count(b'"interactions"') == 1


def test_a_forks_late_note_is_watched_for(world):
    pull = fork_pull(world, record=False)
    world.sync(pull)
    pull.fork.add_note(pull.head, note())
    world.wait(5)
    assert PROMPT in pull.body


def test_a_deleted_fork_is_said_plainly_and_what_was_read_is_kept(world):
    pull = fork_pull(world)
    world.sync(pull)
    pull.fork.deleted = True
    shutil.rmtree(world.settings.data_dir / "mirrors")
    world.sync(pull)
    assert "it was deleted" in pull.body and PROMPT in pull.body


def test_an_outage_at_the_fork_is_not_taken_for_its_deletion(world):
    pull = fork_pull(world)
    world.github.before("/contributor/", lambda: (503, b""))
    world.sync(pull, seconds=1)
    assert pull.app_edits == 0 and "503" in world.status(pull).error
    world.wait(5)
    assert PROMPT in pull.body
