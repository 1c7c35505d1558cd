"""The service as real processes, in either way of running, which a test can kill."""

import os
import signal
import subprocess
from contextlib import ExitStack, suppress

import requests

from tests.processes import COMMAND, environment, free_port, wait_for
from tests.servers import Postgres, redis_server


class Cluster:
    """With no workers, one process on SQLite. Otherwise PostgreSQL and Redis."""

    def __init__(self, github, folder, workers=0, **settings):
        self.github, self.folder, self.workers, self.settings = github, folder, workers, settings
        self.processes, self._stack, port = {}, ExitStack(), free_port()
        self.url = f"http://127.0.0.1:{port}"
        self._commands = {"web": ["serve", "--port", str(port)]} | {f"worker{n}": ["worker"] for n in range(workers)}

    def __enter__(self):
        if self.workers:
            self.postgres = self._stack.enter_context(Postgres())
            self.redis_url = self._stack.enter_context(redis_server(self.folder))
            self.settings |= {"database_url": self.postgres.new_database(), "redis_url": self.redis_url}
        settings = self.github.credentials() | self.settings
        self.env = environment(github_url=self.github.url, data_dir=self.folder / "data", metrics_token="m", **settings)
        self._stack.callback(lambda: [self.kill(name) for name in self.processes])
        self.revive(["web"])
        wait_for(self.is_ready)
        self.revive()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def revive(self, names=None):
        """Start whatever is not running, as a supervisor would."""
        for name in names or self._commands:
            if name not in self.processes or self.processes[name].poll() is not None:
                with (self.folder / f"{name}.log").open("a") as log:
                    command = [COMMAND, *self._commands[name]]
                    self.processes[name] = subprocess.Popen(
                        command, stdout=log, stderr=log, env=self.env, process_group=0
                    )

    def kill(self, name):
        with suppress(ProcessLookupError):
            os.killpg(self.processes[name].pid, signal.SIGKILL)
        self.processes[name].wait()

    def is_ready(self):
        with suppress(requests.RequestException):
            return requests.get(f"{self.url}/readyz", timeout=5).ok

    def deliver(self, event, payload):
        """As with GitHub, a delivery that fails is not sent again."""
        body, headers = self.github.delivery(event, payload)
        with suppress(requests.RequestException):
            return requests.post(f"{self.url}/webhook", body, headers=headers, timeout=10).ok

    def metric(self, name):
        """Return the sum of the samples that start so."""
        lines = requests.get(f"{self.url}/metrics", headers={"Authorization": "Bearer m"}, timeout=30).text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))

    def logs(self):
        return "".join((self.folder / f"{name}.log").read_text() for name in self._commands)
