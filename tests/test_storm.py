"""The short storm. `bench.faults` runs the long one."""

import shutil
import time

import pytest

from agentnote_workers.distributed import Bell
from tests.cluster import Cluster
from tests.conftest import need
from tests.servers import find_postgres
from tests.storm import Storm


@pytest.mark.parametrize("workers", [0, 2])
def test_after_a_storm_everything_is_right(github, tmp_path, workers):
    need(not workers or (find_postgres() and shutil.which("redis-server")), "This needs PostgreSQL and Redis")
    with Cluster(github, tmp_path, workers, sweep_seconds=4, poll_seconds=2) as cluster:
        storm = Storm(cluster, seed=1, pulls=20, hang_seconds=1)
        storm.rage()
        deadline = time.monotonic() + 180
        while storm.wrongs() and time.monotonic() < deadline:
            time.sleep(0.5)
        assert storm.wrongs() == []
        assert not workers or Bell(cluster.redis_url).count_workers() >= workers - 1
        assert storm.faults["kill web"] and "Add one more step" not in cluster.logs()
