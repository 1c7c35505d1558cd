"""Run jobs on threads inside `serve`, when there is no Redis."""

import logging
import threading

from agentnote_workers.runner import run_next
from agentnote_workers.runtime import Runtime
from agentnote_workers.ticker import start_ticker

log = logging.getLogger(__name__)


class Pool:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._calls = threading.Semaphore(0)
        self._idle = threading.Semaphore(0)
        self._stopping = threading.Event()
        self._threads = [
            threading.Thread(target=self._work, name="job", daemon=True) for _ in range(runtime.settings.threads)
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()
        start_ticker(self._runtime, self.wake, lambda: len(self._threads), self._stopping)

    def wake(self) -> None:
        if self._idle.acquire(blocking=False):
            self._calls.release()

    def stop(self) -> None:
        """Let the running jobs finish."""
        self._stopping.set()
        self._calls.release(len(self._threads))
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        while not self._stopping.is_set():
            self._idle.release()
            self._calls.acquire()
            try:
                while not self._stopping.is_set() and run_next(self._runtime, len(self._threads)):
                    pass
            except Exception:
                log.exception("A job could not be claimed or finished; it stays pending")
