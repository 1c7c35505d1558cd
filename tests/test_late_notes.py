"""Notes that are pushed late, or never."""

import json
import re
import subprocess

from tests.fake_github.state import GIT_ENV, NOTES, git
from tests.notes import PROMPT, TRAILER, note


def unrecorded_pull(world, branch="feature"):
    world.repository.commit(branch, f"Work{TRAILER}", {"src/pay.py": branch})
    return world.repository.open_pull(branch, "Mine.")


def test_a_late_note_is_found_within_five_seconds_with_one_write(either_world):
    pull = unrecorded_pull(either_world)
    either_world.sync(pull, seconds=1)
    either_world.repository.add_note(pull.head, note())
    either_world.wait(4)
    assert PROMPT in pull.body
    assert pull.app_edits == 1


def test_missing_notes_are_first_awaited_then_reported_then_explained(world):
    pull = unrecorded_pull(world)
    world.sync(pull, seconds=29)
    assert pull.app_edits == 0
    world.wait(3)
    assert "unknown · 0 of 1 commit recorded" in pull.body
    assert "0%" not in pull.body
    assert "git notes" not in pull.body
    world.wait(95, step=5)
    assert "diverged" in pull.body
    assert pull.app_edits == 2


def test_one_of_three_notes_reads_as_such_and_is_refreshed(world):
    pull = world.recorded_pull()
    late = [world.push(pull, prompt, recorded=False) for prompt in ("a", "b")]
    world.sync(pull)
    assert "100% · 1 of 3 commits recorded" in pull.body
    world.wait(7200, step=600)
    for sha in late:
        world.repository.add_note(sha, note())
    world.wait(1200, step=600)
    assert "3 of 3 commits recorded" in pull.body


def test_watching_is_one_check_a_repository_and_ends_after_a_day(world):
    for branch in "abc":
        world.sync(unrecorded_pull(world, branch), seconds=1)
    world.wait(2000, step=20)
    world.github.log.clear()
    world.wait(600, step=600)
    world.wait(600, step=600)
    assert (world.github.count("info/refs"), world.github.count("/api/")) == (1, 0)
    world.now += 86_400
    world.github.log.clear()
    world.wait(6000, step=600)
    assert world.github.log == []


def test_the_reports_commands_send_diverged_notes_and_lose_none(world, tmp_path):
    theirs = world.recorded_pull(branch="theirs")
    pull = unrecorded_pull(world)
    clone = tmp_path / "clone"
    git(tmp_path, "clone", "-q", world.repository.path, clone)
    git(clone, "config", "--add", "remote.origin.fetch", f"+{NOTES}*:{NOTES}*")  # As Agent Note sets it up.
    for sha in (pull.head, theirs.head):
        git(clone, "notes", "--ref=agentnote", "add", "-m", json.dumps(note(model="mine"), indent=2), sha)
    assert git(clone, "push", "origin", NOTES, check=False) is None
    world.sync(pull, seconds=125)

    commands = re.search(r"```sh\n(.*?)```", pull.body, re.S)[1]
    subprocess.run(["sh", "-c", commands], cwd=clone, env=GIT_ENV, check=True, capture_output=True)
    world.wait(60, step=5)
    world.sync(theirs)
    assert "1 of 1 commit recorded" in pull.body
    assert {agent.model for agent in world.report(theirs).agents} == {"mine", "claude-sonnet-4-6"}
