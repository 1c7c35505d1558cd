"""Load the receiver and the workers: python -m bench.load [--workers N] [--syncs N]"""

import argparse
import http.client
import re
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

from agentnote_workers.sync import CHECK_DELAY
from bench.sync import LATENCY, push
from tests.cluster import Cluster
from tests.fake_github import FakeGitHub
from tests.processes import wait_for

REPOSITORIES, PULLS = 20, 10
RATE, SECONDS = 200, 15
# As large as a real pull_request payload.
PADDING = {f"field_{number}_url": f"https://example.com/{'x' * 40}" for number in range(300)}


def drain(cluster, pulls, writes):
    """Return the seconds from the first delivery until each pull request has been written to."""
    start = time.perf_counter()
    for pull in pulls:
        cluster.deliver("pull_request", pull.event())
    if writes:
        wait_for(lambda: all(pull.head in pull.body for pull in pulls), 600, 0.1)
    else:
        wait_for(lambda: not cluster.metric('agentnote_jobs_due{kind="sync"'), 600, 0.5)
    return time.perf_counter() - start


def settle(cluster):
    """Wait out the check that follows each write."""
    time.sleep(CHECK_DELAY + 1)
    wait_for(lambda: not cluster.metric("agentnote_jobs_due"), 600, 0.5)


def children(pids):
    return [
        child
        for pid in pids
        for path in Path(f"/proc/{pid}/task").glob("*/children")
        for child in path.read_text().split()
    ]


def memory(cluster):
    """Return the largest resident size, in MB, of a process that runs jobs."""
    pids = [process.pid for name, process in cluster.processes.items() if name != "web"]
    pids = pids or children(children([cluster.processes["web"].pid]))
    return max(int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) for pid in pids) // 1024


def receive(cluster, pulls):
    """Each delivery is timed from when it was due to be sent, on a new connection, while the workers run."""
    deliveries = [cluster.github.delivery("pull_request", pull.event() | PADDING) for pull in pulls]
    with ProcessPoolExecutor(1) as apart:  # From the fake GitHub, which would hold up the clock.
        return apart.submit(send_all, cluster.url, deliveries).result()


def send_all(url, deliveries):
    start = time.perf_counter() + 0.2

    def send(number):
        time.sleep(max(0, start + number / RATE - time.perf_counter()))
        connection = http.client.HTTPConnection(url.removeprefix("http://"))
        connection.request("POST", "/webhook", *deliveries[number % len(deliveries)])
        assert connection.getresponse().status == 202
        return time.perf_counter() - start - number / RATE

    with ThreadPoolExecutor(32) as pool:
        times = statistics.quantiles(pool.map(send, range(RATE * SECONDS)), n=100)
    return f"median {times[49] * 1000:.0f} ms, p99 {times[98] * 1000:.0f} ms"


def measure(cluster, pulls, syncs):
    drain(cluster, pulls, writes=True)
    settle(cluster)
    for pull in pulls:
        push(pull.repository, pull.branch)
    print(
        f"syncs that fetch a push and write: {60 * len(pulls) / drain(cluster, pulls, writes=True):.0f} a minute",
        flush=True,
    )
    settle(cluster)
    sizes = [memory(cluster)]
    while syncs and cluster.metric('agentnote_job_seconds_count{kind="sync"') < syncs:
        for pull in pulls[len(sizes) % 10 :: 10]:
            push(pull.repository, pull.branch)
        drain(cluster, pulls, writes=False)
        sizes.append(memory(cluster))
    print(f"resident MB, every {len(pulls)} deliveries: {sizes}")
    print(f"receiver at {RATE} a second, workers busy: {receive(cluster, pulls)}", flush=True)
    cluster.github.answer = lambda _: (429, {"message": "Rate limited"}, {"Retry-After": "3600"})
    time.sleep(10)
    print(f"receiver at {RATE} a second, workers idle: {receive(cluster, pulls)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=0, help="with any, it runs on PostgreSQL and Redis")
    parser.add_argument("--syncs", type=int, default=0, help="go on until so many, and watch the memory")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        FakeGitHub(Path(folder), LATENCY) as github,
        Cluster(github, Path(folder), options.workers, sweep_seconds=86_400) as started,
    ):
        time.sleep(4)  # Let the start-up sweep pass.
        repositories = [github.add_repository(f"acme/r{number}", number + 1) for number in range(REPOSITORIES)]
        opened = []
        for number in range(PULLS):
            for repository in repositories:
                for _ in range(3):
                    push(repository, f"b{number}")
                opened.append(repository.open_pull(f"b{number}"))
        measure(started, opened, options.syncs)
