"""Bound the git work that visitors without write permission can cause."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from cachetools import TTLCache
from werkzeug.exceptions import TooManyRequests

from agentnote_core.git.mirror import Mirror
from agentnote_core.store.pacing import RESERVED_SHARE
from agentnote_service.gate import Visitor
from agentnote_workers.runtime import Runtime

SECONDS_A_MINUTE = 15.0
COMMAND_SECONDS = 10.0

_AT_ONCE = 2
_LEAST_CHARGE = 0.05


class Allowance:
    """All anonymous visitors share one allowance in each web process, and each signed-in reader has their own."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._lock = runtime, threading.Lock()
        self._spent: TTLCache[str | None, list[float]] = TTLCache(10_000, 60, runtime.clock)
        self._running = threading.Semaphore(_AT_ONCE)

    @contextmanager
    def mirror(self, visitor: Visitor) -> Iterator[Mirror]:
        if visitor.is_writer:
            yield self._runtime.mirror(visitor.repository)
            return
        with self._lock:
            spent = self._spent.setdefault(visitor.login, [0.0])
        share, _ = self._runtime.client(visitor.repository).headroom(self._runtime.clock()) or (1, 0)
        if spent[0] >= SECONDS_A_MINUTE or share < RESERVED_SHARE or not self._running.acquire(timeout=1):
            advice = "" if visitor.login else " or sign in"
            raise TooManyRequests(f"Too much was asked for at once. Wait a minute{advice}.", retry_after=60)
        start = time.monotonic()
        try:
            yield self._runtime.mirror(visitor.repository, COMMAND_SECONDS)
        finally:
            spent[0] += max(time.monotonic() - start, _LEAST_CHARGE)
            self._running.release()
