"""One JSON object a line. It holds ids, times and our own messages, and never what people wrote."""

import json
import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

_fields: ContextVar[dict[str, Any] | None] = ContextVar("fields", default=None)


@contextmanager
def noting(**fields: Any) -> Iterator[None]:
    """Add fields to each line that this thread logs meanwhile."""
    token = _fields.set(noted() | {name: value for name, value in fields.items() if value is not None})
    try:
        yield
    finally:
        _fields.reset(token)


def noted() -> dict[str, Any]:
    return _fields.get() or {}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": time, "level": record.levelname.lower(), "event": record.getMessage(), **noted()}
        if record.exc_info and (error := record.exc_info[1]):
            # An unexpected error's message can quote the data that caused it.
            frames = traceback.extract_tb(error.__traceback__)
            line |= {
                "exception": type(error).__name__,
                "stack": [f"{Path(f.filename).name}:{f.lineno}" for f in frames],
            }
        return json.dumps(line | getattr(record, "fields", {}))


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], force=True)
    for package in ("agentnote_core", "agentnote_workers", "agentnote_service"):
        logging.getLogger(package).setLevel(logging.INFO)
