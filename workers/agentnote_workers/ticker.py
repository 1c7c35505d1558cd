"""What each process does on a timer: wake a worker when work has come due, and trim its host's mirrors."""

import logging
import threading
from collections.abc import Callable

from agentnote_core.errors import StoreError
from agentnote_core.scanner import load_scanner
from agentnote_core.store.scheduling import Lane
from agentnote_workers.cleaning import trim_mirrors
from agentnote_workers.runner import has_due_work, start_sweep
from agentnote_workers.runtime import Runtime

log = logging.getLogger(__name__)

_TICK = 0.2
_TRIM_SECONDS = 120.0
_PAUSE_AFTER_ERROR = 3.0


def start_ticker(
    runtime: Runtime, wake: Callable[[], None], lane: Callable[[], Lane], stopping: threading.Event
) -> None:
    has_swept = lane().is_models

    def tick() -> None:
        nonlocal has_swept
        if not has_swept:
            start_sweep(runtime)
            has_swept = True
        if has_due_work(runtime, lane()):
            wake()

    load_scanner()  # Now, rather than during the first sync.
    _repeat(tick, _TICK, stopping)


def start_trimming(runtime: Runtime, stopping: threading.Event) -> None:
    _repeat(lambda: trim_mirrors(runtime), _TRIM_SECONDS, stopping)


def _repeat(action: Callable[[], None], seconds: float, stopping: threading.Event) -> None:
    def loop() -> None:
        while not stopping.wait(seconds):
            try:
                action()
            except Exception as error:
                is_known = isinstance(error, StoreError)
                log.warning("%s", error if is_known else "A timer failed", exc_info=not is_known)
                stopping.wait(_PAUSE_AFTER_ERROR)

    threading.Thread(target=loop, name="timer", daemon=True).start()
