"""Answers that may be reused for a short while."""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Generic, TypeVar

from cachetools import TTLCache

T = TypeVar("T")


class Recent(Generic[T]):
    def __init__(self, seconds: float, clock: Callable[[], float], size: int = 10_000) -> None:
        self._answers: TTLCache[Hashable, T] = TTLCache(size, seconds, clock)
        self._lock = threading.Lock()

    def get(self, key: Hashable, ask: Callable[[], T]) -> T:
        """None is not an answer, and is asked for again."""
        with self._lock, suppress(KeyError):
            return self._answers[key]
        answer = ask()
        if answer is not None:
            with self._lock:
                self._answers[key] = answer
        return answer
