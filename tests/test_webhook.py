"""The receiver, and the work that installing or removing the App causes."""

import json
import time
from urllib.parse import urlencode

import pytest

from agentnote_workers.runner import run_next, start_sweep
from tests.notes import PROMPT
from tests.world import World

INSTALLED = {"action": "created", "installation": {"id": 1}}


@pytest.mark.parametrize("signature", ["", "sha256=00", "sha256=é"])
def test_a_bad_signature_is_refused_before_the_payload_is_read(world, signature):
    headers = {"X-GitHub-Event": "pull_request", "X-Hub-Signature-256": signature}
    assert world.client.post("/webhook", data=b"{", headers=headers).status_code == 401


def test_with_no_secret_nothing_is_accepted(github, tmp_path):
    world = World(github, tmp_path / "data", webhook_secret=None)
    github.webhook_secret = ""
    assert world.deliver("ping", {}).status_code == 401


@pytest.mark.parametrize("body", [b"{", b"[]", b"\xff", b"[" * 100_000, b"{}", b"payload="])
def test_a_malformed_payload_is_a_bad_request(world, body):
    assert world.deliver("pull_request", body).status_code == 400


def test_a_payload_cannot_pass_an_option_to_git(world):
    event = world.recorded_pull().event()
    event["pull_request"]["head"]["sha"] = "--upload-pack=x"
    assert "pull_request.head.sha" in world.deliver("pull_request", event).json["error"]


def test_other_events_and_actions_are_acknowledged_and_cause_no_work(world):
    event = world.recorded_pull().event("labeled")
    assert [world.deliver(name, event).status_code for name in ("ping", "star", "push", "pull_request")] == [200] * 4
    assert not run_next(world.runtime)


def test_a_form_encoded_delivery_is_stored_without_asking_github(world):
    pull = world.recorded_pull()
    assert world.deliver("pull_request", urlencode({"payload": json.dumps(pull.event())}).encode()).status_code == 202
    assert world.github.log == []
    world.wait(1)
    assert PROMPT in pull.body


def test_installing_writes_only_to_recently_active_pull_requests(either_world):
    world = either_world
    recent, old = world.recorded_pull(branch="recent"), world.recorded_pull(branch="old")
    old.updated = time.time() - 15 * 86_400
    world.deliver("installation", INSTALLED)
    world.wait(5)
    assert (recent.app_edits, old.app_edits) == (1, 0)
    assert "inactive for over 14 days" in world.status(old).status
    assert world.report(old).records
    world.sync(old)
    assert old.app_edits == 1


def test_live_work_goes_before_the_backlog_and_writes_are_spaced(either_world):
    world = either_world
    backlog = [world.recorded_pull(branch=f"old{n}") for n in range(5)]
    world.deliver("installation", INSTALLED)
    world.wait(1)
    live = world.recorded_pull(branch="live")
    world.sync(live, seconds=1)
    assert (live.app_edits, sum(pull.app_edits for pull in backlog)) == (1, 1)
    world.wait(5)
    assert all(pull.app_edits == 1 for pull in backlog)
    assert len(set(world.github.write_times[1])) == 6
    assert world.github.count("graphql") <= 12


def test_every_page_of_repositories_is_read(world):
    for number in range(104):
        world.github.add_repository(f"acme/empty{number}", path=world.repository.path)
    world.deliver("installation", INSTALLED)
    run_next(world.runtime)
    with world.runtime.database.begin() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM repositories").scalar() == 105


@pytest.mark.parametrize("how", ["suspend", "deleted", "removed", "repository deleted"])
def test_work_stops_when_the_app_is_removed_and_resumes_when_it_returns(world, how):
    pull, github = world.recorded_pull(), world.github
    world.deliver("pull_request", pull.event())
    repository = world.repository.as_json()
    github.suspended, github.installations = {1} if how == "suspend" else set(), set() if how == "deleted" else {1}
    if how == "removed":
        github.repositories.clear()
        world.deliver("installation_repositories", INSTALLED | {"action": how, "repositories_removed": [repository]})
    elif how == "repository deleted":
        github.repositories.clear()
        world.deliver("repository", INSTALLED | {"action": "deleted", "repository": repository})
    else:
        world.deliver("installation", INSTALLED | {"action": how})
    world.sync(pull)
    assert (github.count("graphql"), world.status(pull).installed) == (0, False)
    github.suspended, github.installations, github.repositories = set(), {1}, [world.repository]
    world.deliver("installation", INSTALLED)
    world.wait(2)
    assert PROMPT in pull.body


def test_without_webhooks_polling_follows_pushes(github, tmp_path):
    world = World(github, tmp_path / "data", webhook_secret=None)
    start_sweep(world.runtime)
    world.wait(1)
    pull = world.recorded_pull()
    world.wait(31)
    assert "1 of 1 commit" in pull.body
    world.push(pull)
    world.wait(90)
    assert "2 of 2 commits" in pull.body
    github.log.clear()
    world.wait(90)
    assert (github.count("/pulls$"), github.count(r"graphql|\.git")) == (3, 0)
