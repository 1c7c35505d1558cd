"""The secret scanner's rules, which take a quarter of a second to load. This module imports nothing else of ours."""

import threading
from functools import cache

from kingfisher_sdk import Scanner

_loading = threading.Lock()


def load_scanner() -> Scanner:
    """Only the offline scanner is used: the validator calls providers."""
    with _loading:
        return _scanner()


@cache
def _scanner() -> Scanner:
    return Scanner()
