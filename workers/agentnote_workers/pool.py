"""Run jobs on threads, when there is no Redis.

`serve` keeps them in a child process, so that they cannot hold up a webhook's answer. The child's standard input is its
bell: a byte wakes a thread, and its end means that the child should finish its jobs and stop.
"""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from agentnote_core.logs import start_logging
from agentnote_core.settings import load_settings
from agentnote_core.store.scheduling import Lane
from agentnote_workers.runner import give_way, run_next
from agentnote_workers.runtime import Runtime
from agentnote_workers.ticker import start_ticker, start_trimming

log = logging.getLogger(__name__)

MODEL_THREADS = 3


class Pool:
    def __init__(self, runtime: Runtime, lane: Lane) -> None:
        self._runtime, self._lane = runtime, lane
        self._calls = threading.Semaphore(0)
        self._idle = threading.Semaphore(0)
        self._stopping = threading.Event()
        self._threads = [threading.Thread(target=self._work, name="job", daemon=True) for _ in range(lane.workers or 0)]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()
        start_ticker(self._runtime, self.wake, lambda: self._lane, self._stopping)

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
                while not self._stopping.is_set() and run_next(self._runtime, self._lane):
                    pass
            except Exception:
                log.exception("A job could not be claimed or finished; it stays pending")


@contextmanager
def beside_the_jobs(runtime: Runtime) -> Iterator[None]:
    """Meanwhile trim the mirrors, and run the model's jobs on their own threads."""
    give_way()
    start_trimming(runtime, threading.Event())
    models = Pool(runtime, Lane(MODEL_THREADS, is_models=True))
    models.start()
    try:
        yield
    finally:
        models.stop()


class PoolProcess:
    """The web process's handle on the child, which it starts again if it dies."""

    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._bell, self._ring = os.pipe()
        os.set_blocking(self._ring, False)
        self._keeper = threading.Thread(target=self._keep, name="pool", daemon=True)
        self._keeper.start()

    def wake(self) -> None:
        with suppress(BlockingIOError):
            if not self._stopping.is_set():
                os.write(self._ring, b"!")

    def stop(self) -> None:
        self._stopping.set()
        os.close(self._ring)
        self._keeper.join()

    def _keep(self) -> None:
        while not self._stopping.is_set():
            status = subprocess.call([sys.executable, "-P", "-m", __name__], stdin=self._bell)
            if not self._stopping.wait(1):
                log.warning("The job process ended with status %s; starting another", status)


def _serve_parent() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: None)  # The parent gets these too, and then closes the bell.
    start_logging()
    # A thread that holds SQLite's write lock needs the interpreter back after each statement.
    sys.setswitchinterval(0.0005)
    runtime = Runtime(load_settings())
    with beside_the_jobs(runtime):
        pool = Pool(runtime, Lane(runtime.settings.threads))
        pool.start()
        while rings := os.read(sys.stdin.fileno(), 64):
            for _ in rings:
                pool.wake()
        pool.stop()


if __name__ == "__main__":
    _serve_parent()
