"""Both ways of running, as real processes."""

from contextlib import ExitStack

import redis

from demo.sample import open_sample_pull
from tests.notes import TRAILER, note
from tests.processes import COMMAND, running, serving, wait_for


def test_serve_alone_on_sqlite(github, tmp_path):
    with serving(github, tmp_path, **github.credentials()) as service:
        pull = open_sample_pull(github.add_repository())
        service.deliver("pull_request", pull.event("opened"))
        wait_for(lambda: "3 of 4 commits recorded" in pull.body)
        wait_for(lambda: "The report is in the description." in service.run("status", "ACME/shop#1").stdout)
        doctor = service.run("doctor")
        assert (doctor.returncode, "git reads acme/shop" in doctor.stdout) == (0, True)
    assert "Traceback" not in service.log.read_text()


def test_serve_and_workers_on_postgresql_and_redis(github, tmp_path, postgres_url, redis_url):
    settings = {"database_url": postgres_url, "redis_url": redis_url, **github.credentials()}
    with serving(github, tmp_path, **settings) as service, ExitStack() as stack:
        pulls = [open_sample_pull(github.add_repository(f"acme/shop{n}", n)) for n in range(1, 5)]
        for pull in pulls:
            service.deliver("pull_request", pull.event("opened"))
        assert "no worker is running" in service.run("doctor").stdout
        assert not any(pull.app_edits for pull in pulls)
        redis.Redis.from_url(redis_url).flushall()

        logs = [tmp_path / f"worker{n}.log" for n in range(2)]
        workers = [stack.enter_context(running([COMMAND, "worker"], log, env=service.env)) for log in logs]
        wait_for(lambda: all(pull.app_edits for pull in pulls))
        pulls[0].repository.commit("retries", f"More{TRAILER}", {"src/pay.py": "x"}, note())
        service.deliver("pull_request", pulls[0].event())
        wait_for(lambda: "4 of 5 commits recorded" in pulls[0].body)
        wait_for(lambda: "workers running: 2" in service.run("doctor").stdout)
    assert [pull.app_edits for pull in pulls] == [2, 1, 1, 1]
    assert [worker.returncode for worker in workers] == [0, 0]
    assert not any("Traceback" in log.read_text() for log in logs)
