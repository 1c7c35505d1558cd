import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from tests.fake_github import FakeGitHub
from tests.processes import free_port, running, wait_for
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
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    advice = "PostgreSQL is not installed: apt-get install postgresql, or brew install postgresql"
    programs = Path(need(next(filter(None, found), None), advice)).resolve().parent
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()  # PostgreSQL refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        options = {"user": user, "cwd": folder}
        initdb = [programs / "initdb", "-D", "db", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        log = Path(folder, "log")
        server = [programs / "postgres", "-D", "db", "-F", "-h", "127.0.0.1", "-p", str(port), "-k", folder]
        with running(server, log, **options) as process:
            wait_for(lambda: "ready to accept" in log.read_text())
            yield f"postgresql://test@127.0.0.1:{port}"
            process.send_signal(signal.SIGINT)


@pytest.fixture
def postgres_url(postgres_server):
    name = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(f"{postgres_server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{postgres_server}/{name}"


@pytest.fixture
def redis_url(tmp_path):
    server = need(
        shutil.which("redis-server"), "Redis is not installed: apt-get install redis-server, or brew install redis"
    )
    port, log = free_port(), tmp_path / "redis.log"
    with running([server, "--bind", "127.0.0.1", "--port", str(port), "--save", ""], log, cwd=tmp_path):
        wait_for(lambda: "Ready to accept" in log.read_text())
        yield f"redis://127.0.0.1:{port}"
