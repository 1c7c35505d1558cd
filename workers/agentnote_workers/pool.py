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
from contextlib import suppress

from agentnote_core.logs import start_logging
from agentnote_core.settings import load_settings
from agentnote_workers.runner import give_way, run_next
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
    give_way()
    # A thread that holds SQLite's write lock needs the interpreter back after each statement.
    sys.setswitchinterval(0.0005)
    pool = Pool(Runtime(load_settings()))
    pool.start()
    while rings := os.read(sys.stdin.fileno(), 64):
        for _ in rings:
            pool.wake()
    pool.stop()


if __name__ == "__main__":
    _serve_parent()
