"""Wake a worker whenever SQL has work that has come due."""

import logging
import threading
from collections.abc import Callable

from agentnote_core.errors import StoreError
from agentnote_core.redaction import load_scanner
from agentnote_workers.runner import has_due_work, start_sweep
from agentnote_workers.runtime import Runtime

log = logging.getLogger(__name__)

_TICK = 0.2
_PAUSE_AFTER_ERROR = 3.0


def start_ticker(runtime: Runtime, wake: Callable[[], None], stopping: threading.Event) -> None:
    def tick() -> None:
        while not stopping.wait(_TICK):
            try:
                if has_due_work(runtime):
                    wake()
            except StoreError as error:
                log.warning("%s", error)
                stopping.wait(_PAUSE_AFTER_ERROR)

    load_scanner()  # Now, rather than during the first sync.
    start_sweep(runtime)
    threading.Thread(target=tick, name="ticker", daemon=True).start()
