"""What the benchmarks share."""

import statistics
import sysconfig
import time
from pathlib import Path


def median_time(action, rounds=9):
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def show(name, seconds):
    print(f"{name}: {seconds * 1000:,.0f} ms", flush=True)


def real_sources():
    """Return the standard library's modules, as real code that is on every machine."""
    return [path.read_text("utf-8") for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))]
