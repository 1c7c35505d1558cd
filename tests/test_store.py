"""Leases, pacing and migrations, on both databases."""

from concurrent.futures import ThreadPoolExecutor

from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from agentnote_core.store import pacing, repositories, scheduling, work
from agentnote_core.store.schema import metadata
from agentnote_core.store.work import Job, Kind, Priority
from agentnote_workers.runner import run_next


def claim(world):
    with world.runtime.database.begin() as connection:
        return scheduling.claim(connection, world.now, scheduling.Lane())


def test_the_migrations_build_the_schema_and_can_run_again(either_world):
    either_world.runtime.database.migrate()
    with either_world.runtime.database.begin() as connection:
        options = {"include_name": lambda name, *_: not (name or "").startswith("words")}
        assert compare_metadata(MigrationContext.configure(connection, opts=options), metadata) == []


def test_a_burst_is_one_sync_and_an_event_during_it_causes_one_more(either_world):
    world, pull = either_world, either_world.recorded_pull()
    for _ in range(5):
        world.deliver("pull_request", pull.event())
    world.github.before("graphql", lambda: world.deliver("pull_request", pull.event()))
    assert [run_next(world.runtime) for _ in range(3)] == [True, True, False]


def test_a_crashed_workers_job_is_taken_up_within_thirty_seconds(either_world):
    world, pull = either_world, either_world.recorded_pull()
    world.deliver("pull_request", pull.event())
    assert claim(world)
    world.wait(20)
    assert pull.app_edits == 0
    world.wait(10)
    assert pull.app_edits == 1


def test_a_worker_that_lost_its_lease_writes_nothing(either_world):
    world, pull = either_world, either_world.recorded_pull()

    def stall():
        world.now += 60
        assert claim(world)

    world.github.before(r"GET .*/pulls/1", stall)
    world.sync(pull, seconds=1)
    assert (pull.app_edits, world.status(pull).synced_at) == (0, None)


def test_each_job_is_claimed_once_however_many_workers_try(either_world):
    with either_world.runtime.database.begin() as connection:
        for number in range(40):
            work.mark_due(connection, Job(Kind.INSTALLATION, number), either_world.now)
    with ThreadPoolExecutor(6) as threads:
        leases = list(filter(None, threads.map(claim, [either_world] * 60)))
    assert sorted(lease.job.subject_id for lease in leases) == list(range(40))


def test_writes_stay_within_the_hourly_limit_with_some_kept_for_live_work(world):
    with world.runtime.database.begin() as connection:
        repositories.note_installation(connection, 1)
        backlog = sum(pacing.take_write(connection, 1, Priority.BACKGROUND, second) for second in range(1, 600))
        live = sum(pacing.take_write(connection, 1, Priority.LIVE, second) for second in range(600, 900))
        assert (backlog, live) == (400, 100)
        assert pacing.take_write(connection, 1, Priority.LIVE, 3601)
