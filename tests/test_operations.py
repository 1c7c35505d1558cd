"""Fairness, parking, recovery, removal, disk, logs and metrics."""

import json
import logging
import resource
import signal
import threading

import pytest
from prometheus_client.parser import text_string_to_metric_families

from agentnote_core.git.cache import Cache
from agentnote_core.logs import JsonFormatter
from agentnote_core.publishing.gfm import to_html
from agentnote_core.store import figures, scheduling
from agentnote_workers.cleaning import trim_mirrors
from agentnote_workers.runner import start_sweep
from tests.cluster import Cluster
from tests.notes import PROMPT
from tests.processes import wait_for
from tests.reviewed import PATH, open_reviewed
from tests.world import World

OUTAGE = (502, {"message": "Bad gateway"})


def rows(world):
    with world.runtime.database.begin() as connection:
        return {name: count for name, count in figures.row_counts(connection).items() if count}


def test_a_backlog_delays_another_installation_by_one_job_and_cannot_take_the_last_worker(either_world):
    world = either_world
    for branch in "abcdef":
        world.deliver("pull_request", world.recorded_pull(branch=branch).event())
    world.step()
    world.now += 2
    small = open_reviewed(world.github.add_repository("other/site", 2))
    world.deliver("pull_request", small.event())
    world.step()
    assert small.app_edits == 1
    with world.runtime.database.begin() as connection:
        assert [bool(scheduling.claim(connection, world.now, scheduling.Lane(3))) for _ in range(3)] == [
            True,
            True,
            False,
        ]


def test_background_work_leaves_the_last_of_the_quota_to_live_work(world):
    world.github.remaining = 100
    world.sync(world.recorded_pull())
    waiting, live = world.recorded_pull(branch="waiting"), world.recorded_pull(branch="live")
    start_sweep(world.runtime)
    world.sync(live)
    assert (waiting.app_edits, live.app_edits) == (0, 1)
    world.github.remaining = 5000
    world.wait(2100, step=300)
    assert waiting.app_edits == 1


@pytest.mark.parametrize("how", ["retry", "cleaning"])
def test_work_that_keeps_failing_is_parked_visible_and_retried(world, how):
    pull = world.recorded_pull()
    world.github.before("graphql", lambda: OUTAGE, times=12)
    world.deliver("pull_request", pull.event())
    world.wait(15_000, step=1_000)
    assert (world.github.count("graphql"), pull.app_edits) == (12, 0)
    assert "Parked" in world.run("status").stdout and "parked" in world.page("/pull/1/status").text
    if how == "retry":
        assert world.run("retry", "ACME/shop").stdout == "Jobs made due again: 1\n"
    else:
        start_sweep(world.runtime)
    world.wait(1 if how == "retry" else 8 * 3600, step=3600)
    assert pull.app_edits == 1


def test_a_job_that_kills_its_workers_is_parked(world):
    world.deliver("pull_request", (pull := world.recorded_pull()).event())
    for _ in range(12):
        with world.runtime.database.begin() as connection:
            assert scheduling.claim(connection, world.now, scheduling.Lane())
        world.now += 26
    world.wait(1)
    assert "worker died" in world.status(pull).error and world.github.log == []


def test_the_sweep_finds_review_activity_that_no_webhook_announced_and_otherwise_syncs_nothing(world):
    pull = open_reviewed(world.repository)
    threads = [pull.add_thread(PATH, line) for line in (1, 2)]
    start_sweep(world.runtime)
    world.wait(900, step=50)
    for change, sign in (
        (lambda: setattr(threads[0], "resolved", True), "(1)"),
        (lambda: threads[1].comments[0].edit("Reworded"), "Reworded"),
        (lambda: threads[1].reply("More"), "2 comments"),
    ):
        change()
        threads[1].comments[-1].updated = world.now
        world.wait(400, step=50)
        assert sign in pull.comments[0].body
    world.wait(400, step=50)
    world.github.log.clear()
    world.wait(900, step=50)
    assert (world.github.count("upload-pack"), world.github.count("graphql")) == (0, 3)


@pytest.mark.parametrize("how", ["deleted", "removed", "suspend"])
def test_leaving_hides_at_once_and_deletes_after_seven_days(either_world, how):
    world = either_world
    world.sync(pull := open_reviewed(world.repository))
    world.api(pull, "/notes", {"path": PATH, "line": 1, "body": "Mine"})
    event = {"action": how, "installation": {"id": 1}}
    if how == "removed":
        world.repository.installation = None
        event["repositories_removed"] = [world.repository.as_json()]
    else:
        (world.github.suspended.add if how == "suspend" else world.github.installations.remove)(1)
    world.deliver("installation_repositories" if how == "removed" else "installation", event)
    assert world.page("/pull/1").status_code == 404
    start_sweep(world.runtime)
    world.wait(6 * 86_400, step=86_400)
    assert rows(world)["reports"] == 1
    world.wait(3 * 86_400, step=86_400)
    is_kept = how == "suspend"
    assert bool(rows(world).keys() - {"installations", "work", "timings", "writes"}) == is_kept
    assert bool(list(world.settings.data_dir.glob("mirrors/*"))) == is_kept


def test_purge_deletes_now_but_only_what_the_app_has_left(world):
    world.sync(world.recorded_pull())
    assert "remove it from the installation first" in world.run("purge", "acme/shop").stderr
    world.now -= 60
    world.deliver("installation", {"action": "deleted", "installation": {"id": 1}})
    assert world.run("purge").stdout == "Deleted acme/shop\n" and "reports" not in rows(world)


def test_privacy_renames_and_transfers_apply_at_once_and_a_late_webhook_undoes_none(world):
    world.repository.private = False
    world.sync(pull := world.recorded_pull())
    late = pull.event()
    assert world.page("", None).status_code == 200
    world.repository.private = True
    world.deliver("repository", pull.event("privatized"))
    world.deliver("pull_request", late)
    assert world.page("", None).status_code == 401
    world.github.rename(world.repository, "other/store")
    world.github.installations.add(2)
    world.repository.installation = 2
    world.deliver("repository", pull.event("transferred"))
    removal = {"action": "removed", "installation": {"id": 1}, "repositories_removed": [late["repository"]]}
    world.deliver("installation_repositories", removal)
    world.deliver("pull_request", late)
    assert (world.page("").status_code, world.api(pull).status_code) == (404, 200)
    world.wait(5)
    assert "/other/store/commit/" in pull.body


def test_mirrors_stay_under_the_cap_except_while_in_use(github, tmp_path):
    world = World(github, tmp_path / "data", mirror_gb=1e-9)
    world.sync(pull := world.recorded_pull())
    (store,) = world.settings.data_dir.glob("mirrors/*/commits.git")
    Cache(store, None).use(lambda git: trim_mirrors(world.runtime))
    assert list(world.settings.data_dir.glob("mirrors/*/*.git")) == [store]
    trim_mirrors(world.runtime)
    assert not store.exists() and world.page("/pull/1/files").status_code == 200
    world.push(pull)
    world.sync(pull)
    assert "2 of 2" in pull.body


def test_logs_follow_a_delivery_to_its_write_and_hold_no_prompt(world, caplog, monkeypatch):
    caplog.set_level(logging.INFO)
    caplog.handler.setFormatter(JsonFormatter())
    pull = world.recorded_pull()
    body, headers = world.github.delivery("pull_request", pull.event())
    world.client.post("/webhook", data=body, headers=headers)
    world.step()
    monkeypatch.setattr("agentnote_workers.sync.decide", lambda *_: {}[PROMPT])
    world.sync(pull, seconds=1)
    lines = list(map(json.loads, caplog.text.splitlines()))
    assert [line["event"] for line in lines if line.get("delivery") == headers["X-GitHub-Delivery"]] == [
        "delivery",
        "write",
        "done",
    ]
    assert lines[-1]["exception"] == "KeyError" and PROMPT not in caplog.text and "ghs_" not in caplog.text


def test_metrics_need_their_token(github, tmp_path, world):
    assert world.client.get("/metrics", headers={"Authorization": "Bearer None"}).status_code == 403
    world = World(github, tmp_path / "other", metrics_token="secret")
    github.repositories.pop(0)
    world.sync(pull := world.recorded_pull(), seconds=1)
    world.deliver("pull_request", pull.event())
    world.now += 7
    assert world.client.get("/metrics").status_code == 403
    text = world.client.get("/metrics", headers={"Authorization": "Bearer secret"}).text
    samples = {
        sample.name: sample.value for family in text_string_to_metric_families(text) for sample in family.samples
    }
    names = ("queue_age_seconds", "job_seconds_count", "rate_limit_headroom", "jobs_parked")
    assert [round(samples[f"agentnote_{name}"], 1) for name in names] == [7, 1, 0.8, 0]


def test_the_support_record_names_nothing(world):
    world.github.before("PATCH", lambda: OUTAGE)
    world.sync(world.recorded_pull())
    printed = world.run("doctor", "--support-record").stdout
    record = json.loads(printed)
    assert (record["rows"]["pulls"], record["jobs"][0]["failures"]) == (1, 1)
    assert not any(word in printed for word in ("acme", "127.0.0.1", str(world.settings.data_dir), "gateway", "Retry"))


def test_sigterm_lets_a_running_sync_finish(github, tmp_path):
    pull, started, go_on = open_reviewed(github.add_repository()), threading.Event(), threading.Event()
    github.before("graphql", lambda: started.set() or go_on.wait(30))
    with Cluster(github, tmp_path) as cluster:
        assert started.wait(30)
        cluster.processes["web"].send_signal(signal.SIGTERM)
        threading.Timer(2, go_on.set).start()
        wait_for(lambda: cluster.processes["web"].poll() is not None)
        assert (cluster.processes["web"].returncode, pull.app_edits) == (0, 1)


def test_rendering_markdown_leaks_no_memory():
    def peak_after(rounds):
        for _ in range(rounds):
            to_html("- some *text*\n" * 2_000)
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    before = peak_after(5)
    assert peak_after(300) < before * 1.2


def test_the_sweep_follows_exclusions_and_a_deleted_pull_request_disturbs_no_other(world):
    pulls = [world.recorded_pull(branch=branch) for branch in "ab"]
    for pull in pulls:
        pull.add_thread(PATH, 1)
    start_sweep(world.runtime)
    world.wait(900, step=50)
    world.configure("*.py linguist-generated", ".gitattributes")
    world.wait(400, step=50)
    assert "can be skipped" in pulls[1].body
    del world.repository.pulls[1]
    world.wait(400, step=50)
    world.github.log.clear()
    world.wait(900, step=50)
    assert world.github.count("upload-pack") == 0


def test_a_rate_limit_on_a_permission_look_up_is_obeyed(world):
    (pull := open_reviewed(world.repository)).add_thread(PATH, 1)
    world.github.before("/permission", lambda: (429, {"message": "Slow down"}, {"Retry-After": "100"}))
    world.sync(pull, seconds=90)
    assert world.github.count("/permission") == 1
    world.wait(20)
    assert len(pull.comments) == 1
