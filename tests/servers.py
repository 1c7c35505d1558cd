"""Throwaway PostgreSQL and Redis servers on loopback."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg

from tests.processes import free_port, running, wait_for


def find_postgres():
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next((Path(initdb).resolve().parent for initdb in found if initdb), None)


class Postgres:
    def __enter__(self):
        self._stack, self._port = ExitStack(), free_port()
        self._folder = self._stack.enter_context(tempfile.TemporaryDirectory())
        self._options = {"user": "nobody" if os.geteuid() == 0 else None, "cwd": self._folder}  # It refuses root.
        if self._options["user"]:
            shutil.chown(self._folder, "nobody")
        initdb = [
            find_postgres() / "initdb",
            "-D",
            "db",
            "-U",
            "test",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        ]
        subprocess.run(initdb, check=True, capture_output=True, **self._options)
        self._start()
        return self

    def __exit__(self, *_):
        self._process.send_signal(signal.SIGINT)
        self._stack.close()

    def restart(self):
        self._process.send_signal(signal.SIGINT)
        self._process.wait(60)
        self._start()

    def new_database(self):
        server, name = f"postgresql://test@127.0.0.1:{self._port}", f"test_{secrets.token_hex(6)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _start(self):
        log, address = Path(self._folder, "log"), ["-h", "127.0.0.1", "-p", str(self._port), "-k", self._folder]
        server = [find_postgres() / "postgres", "-D", "db", "-F", *address]
        self._process = self._stack.enter_context(running(server, log, **self._options))
        wait_for(lambda: "ready to accept" in log.read_text())


@contextmanager
def redis_server(folder):
    port, log = free_port(), folder / "redis.log"
    with running(["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""], log, cwd=folder):
        wait_for(lambda: "Ready to accept" in log.read_text())
        yield f"redis://127.0.0.1:{port}"
