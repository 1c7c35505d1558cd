"""Run the real service, and real servers, as processes on loopback."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import requests

COMMAND = os.environ.get("TESTED_COMMAND") or str(Path(sys.executable).with_name("agentnote-app"))


def wait_for(condition, seconds=40, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the awaited condition never held"
        time.sleep(pause)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("AGENTNOTE_")}
    return inherited | {f"AGENTNOTE_{name.upper()}": str(value) for name, value in settings.items()}


@contextmanager
def running(arguments, log, **options):
    with log.open("w") as output:
        process = subprocess.Popen(arguments, stdout=output, stderr=subprocess.STDOUT, **options)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(40)
        finally:
            process.kill()


class Service:
    def __init__(self, github, env, log):
        self.github, self.env, self.log = github, env, log
        self.url = wait_for(lambda: re.search(r"listening on (\S+)", log.read_text()))[1]
        requests.get(f"{self.url}/readyz", timeout=40).raise_for_status()

    def deliver(self, event, payload):
        body, headers = self.github.delivery(event, payload)
        requests.post(f"{self.url}/webhook", body, headers=headers, timeout=10).raise_for_status()

    def run(self, *arguments, **env):
        return subprocess.run([COMMAND, *arguments], env=self.env | env, capture_output=True, text=True)


@contextmanager
def serving(github, directory, **settings):
    env = environment(github_url=github.url, data_dir=directory / "data", **settings)
    with running([COMMAND, "serve", "--port", "0"], directory / "serve.log", env=env):
        yield Service(github, env, directory / "serve.log")


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
