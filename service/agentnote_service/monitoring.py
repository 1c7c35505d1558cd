"""Liveness, readiness, Prometheus metrics and the support record."""

import hmac
import platform
from collections.abc import Iterator
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from agentnote_core.errors import AgentNoteError
from agentnote_core.git.command import Git
from agentnote_core.git.eviction import disk_use
from agentnote_core.store import figures
from agentnote_workers.runner import has_due_work
from agentnote_workers.runtime import Runtime

_PACKAGES = ("agentnote-app", "flask", "gunicorn", "PyGithub", "sqlalchemy", "psycopg", "redis", "rq")
_QUEUE_GAUGES = {
    "due": ("agentnote_jobs_due", "Jobs that are waiting for a worker or for their turn."),
    "running": ("agentnote_jobs_running", "Jobs that a worker holds."),
    "parked": ("agentnote_jobs_parked", "Jobs that keep failing."),
    "oldest_seconds": ("agentnote_queue_age_seconds", "How long the oldest due job has waited."),
}


class _Figures(Collector):
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def collect(self) -> Iterator[Metric]:
        now = self._runtime.clock()
        with self._runtime.database.begin() as connection:
            queues, timings = figures.queues(connection, now), figures.job_timings(connection)
            headrooms = figures.headrooms(connection, now)
        for field, described in _QUEUE_GAUGES.items():
            gauge = GaugeMetricFamily(*described, labels=["kind"])
            for queue in queues:
                gauge.add_metric([queue.kind], getattr(queue, field))
            yield gauge
        times = HistogramMetricFamily("agentnote_job_seconds", "How long jobs ran.", labels=["kind"])
        failures = CounterMetricFamily("agentnote_job_failures", "Runs that failed.", labels=["kind"])
        for timing in timings:
            times.add_metric(
                [timing.kind],
                list(zip(map(floatToGoString, figures.BUCKETS), timing.runs, strict=True)),
                timing.seconds,
            )
            failures.add_metric([timing.kind], timing.failures)
        left = GaugeMetricFamily(
            "agentnote_rate_limit_headroom", "The share of GitHub's quota that is left.", labels=["installation"]
        )
        for installation, share in headrooms.items():
            left.add_metric([str(installation)], share)
        yield from (times, failures, left)


def monitoring_routes(runtime: Runtime) -> Blueprint:
    routes = Blueprint("monitoring", __name__)

    @routes.get("/healthz")
    def alive() -> ResponseReturnValue:
        return {"status": "ok"}

    @routes.get("/readyz")
    def ready() -> ResponseReturnValue:
        has_due_work(runtime)
        return {"status": "ok"}

    @routes.get("/metrics")
    def metrics() -> ResponseReturnValue:
        token, given = runtime.settings.metrics_token, request.headers.get("Authorization", "")
        if not token or not hmac.compare_digest(given.encode(), f"Bearer {token}".encode()):
            return {"error": "set AGENTNOTE_METRICS_TOKEN, and send it as a bearer token"}, 403
        return Response(generate_latest(_Figures(runtime)), content_type=CONTENT_TYPE_LATEST)

    return routes


def support_record(runtime: Runtime, checks: list[tuple[str, bool, float]]) -> dict[str, Any]:
    """Only versions, flags, counts and times: no name, path, address, prompt or error text."""
    settings, now = runtime.settings, runtime.clock()
    record: dict[str, Any] = {
        "versions": {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}},
        "system": f"{platform.system()} {platform.machine()}",
        "database": runtime.database.name,
        "uses_redis": bool(settings.redis_url),
        "is_github_com": settings.github_url == "https://github.com",
        "checks": [{"name": name, "passed": passed, "seconds": round(seconds, 3)} for name, passed, seconds in checks],
        "mirror_bytes": disk_use(settings.data_dir / "mirrors"),
    }
    try:
        record["versions"]["git"] = Git(Path("/")).text("version").removeprefix("git version ")
        with runtime.database.begin() as connection:
            return record | {
                "rows": figures.row_counts(connection),
                "queues": [asdict(queue) for queue in figures.queues(connection, now)],
                "bucket_seconds": [*figures.BUCKETS[:-1], None],
                "jobs": [asdict(timing) for timing in figures.job_timings(connection)],
                "least_headroom": min(figures.headrooms(connection, now).values(), default=None),
            }
    except AgentNoteError:
        return record  # The checks say what is missing.
