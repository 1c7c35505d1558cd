"""Spread jobs over `worker` processes with Redis and RQ.

An RQ job says only "look in SQL", so losing Redis loses nothing: the ticker calls again while work is due.
"""

import logging
import threading
import time
from functools import cache
from types import FrameType

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.client import Pipeline
from redis.retry import Retry
from rq import Queue, SimpleWorker, Worker, worker_registration
from rq.exceptions import StopRequested

from agentnote_core.errors import StoreError
from agentnote_core.recent import Recent
from agentnote_core.settings import load_settings
from agentnote_core.store.scheduling import Lane
from agentnote_workers.pool import beside_the_jobs
from agentnote_workers.runner import has_due_work, run_next
from agentnote_workers.runtime import Runtime
from agentnote_workers.ticker import start_ticker

log = logging.getLogger(__name__)

_QUEUE = "agentnote"
_MOST_CALLS = 32
_RECONNECT_PAUSE = 2.0


class Bell:
    """Calls a worker."""

    def __init__(self, redis_url: str) -> None:
        # A webhook must be answered at once even when Redis hangs.
        self._redis = Redis.from_url(redis_url, socket_timeout=1, socket_connect_timeout=1, retry=Retry(NoBackoff(), 0))
        self._queue = Queue(_QUEUE, connection=self._redis, serializer="json")
        self._reachable = True
        self._counted: Recent[int] = Recent(2, time.monotonic)

    def wake(self) -> None:
        try:
            if self._queue.count < _MOST_CALLS:
                self._queue.enqueue(answer_call, job_timeout=-1, result_ttl=0, failure_ttl=60)
            self._reachable = True
        except RedisError as error:
            if self._reachable:
                log.warning("Redis cannot be reached (%s); work waits in the database", type(error).__name__)
            self._reachable = False

    def lane(self) -> Lane:
        """Say how many workers there were a moment ago, if Redis does."""
        try:
            return Lane(self._counted.get("workers", self.count_workers))
        except StoreError:
            return Lane()

    def count_workers(self) -> int:
        try:
            return int(Worker.count(connection=self._redis, queue=self._queue))
        except RedisError as error:
            raise StoreError(f"Redis cannot be reached ({type(error).__name__}); check AGENTNOTE_REDIS_URL") from None


def answer_call() -> None:
    """Run one job, so that the worker can stop between any two, and call again if more are due."""
    runtime, bell = _process()
    if run_next(runtime, bell.lane()) and has_due_work(runtime, bell.lane()):
        bell.wake()


class _Worker(SimpleWorker):
    """Does not fork, so tokens, connections and the secret scanner last from job to job.

    RQ's own signal handler needs Redis, which may be down. This one sets a flag, which is read every second while
    idle, and between jobs.
    """

    stopping = threading.Event()
    max_connection_wait_time = _RECONNECT_PAUSE

    @property
    def dequeue_timeout(self) -> int:
        return 1

    def subscribe(self) -> None:
        """Take no remote commands: stopping the thread that listens for them can hang for a minute."""

    def request_stop(self, signum: int, frame: FrameType | None) -> None:
        self.stopping.set()

    def heartbeat(self, timeout: int | None = None, pipeline: Pipeline | None = None) -> None:
        if self.stopping.is_set() and pipeline is None:
            raise StopRequested
        super().heartbeat(timeout, pipeline)
        worker_registration.register(self, pipeline)  # RQ does so only at birth, and Redis may have been emptied since.


def work_until_stopped(redis_url: str) -> None:
    runtime, bell = _process()
    runtime.database.require_current()
    with beside_the_jobs(runtime):
        start_ticker(runtime, bell.wake, bell.lane, _Worker.stopping)
        while True:
            try:
                _Worker([_QUEUE], connection=Redis.from_url(redis_url), serializer="json").work(logging_level="WARNING")
            except RedisError as error:
                log.warning("Redis cannot be reached (%s); trying again", type(error).__name__)
            if _Worker.stopping.wait(_RECONNECT_PAUSE):
                return


@cache
def _process() -> tuple[Runtime, Bell]:
    settings = load_settings()
    assert settings.redis_url is not None
    return Runtime(settings), Bell(settings.redis_url)
