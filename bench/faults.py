"""The long storm: python -m bench.faults [--pulls N] [--workers N] [--seed N]"""

import argparse
import tempfile
import time
from pathlib import Path

from tests.cluster import Cluster
from tests.fake_github import FakeGitHub
from tests.storm import Storm

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--pulls", type=int, default=1_000)
parser.add_argument("--workers", type=int, default=0, help="with any, it runs on PostgreSQL and Redis")
parser.add_argument("--seed", type=int, default=1)
options = parser.parse_args()

with (
    tempfile.TemporaryDirectory() as folder,
    FakeGitHub(Path(folder)) as github,
    Cluster(github, Path(folder), options.workers, sweep_seconds=30) as cluster,
):
    storm, start = Storm(cluster, options.seed, options.pulls, hang_seconds=16), time.monotonic()
    storm.rage()
    calm = time.monotonic()
    while (wrongs := storm.wrongs()) and time.monotonic() < calm + 900:
        time.sleep(1)
    print(", ".join(f"{count} {name}" for name, count in storm.faults.most_common()))
    print(
        f"{calm - start:.0f} s of storm; {len(wrongs)} wrong after {time.monotonic() - calm:.0f} s more",
        *wrongs[:20],
        sep="\n",
    )
    print(*[line for line in cluster.logs().splitlines() if '"exception"' in line][:5], sep="\n")
    raise SystemExit(bool(wrongs))
