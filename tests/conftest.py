import os
import shutil

import pytest

from tests.fake_github import FakeGitHub
from tests.servers import Postgres, find_postgres, redis_server
from tests.world import World


def need(found, how_to_get_it):
    """Skip for want of a program, except in CI, where nothing may be skipped."""
    if not found:
        (pytest.fail if os.environ.get("NO_SKIPS") else pytest.skip)(how_to_get_it)
    return found


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in [name for name in os.environ if name.startswith("AGENTNOTE_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def github(tmp_path):
    with FakeGitHub(tmp_path) as fake:
        yield fake


@pytest.fixture
def world(github, tmp_path):
    return World(github, tmp_path / "data")


@pytest.fixture(params=["sqlite", "postgresql"])
def either_world(request, github, tmp_path):
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    world = World(github, tmp_path / "data", database_url=url)
    yield world
    world.runtime.database.close()


@pytest.fixture(scope="session")
def postgres_server():
    need(find_postgres(), "PostgreSQL is not installed: apt-get install postgresql, or brew install postgresql")
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    return postgres_server.new_database()


@pytest.fixture
def redis_url(tmp_path):
    need(shutil.which("redis-server"), "Redis is not installed: apt-get install redis-server, or brew install redis")
    with redis_server(tmp_path) as url:
        yield url
