"""Run the application under gunicorn, with the jobs in a child process unless Redis takes them to workers."""

import gc
import threading
from typing import Any

import click
from flask import Flask
from gunicorn.app.base import BaseApplication

from agentnote_core.settings import Settings
from agentnote_service.app import create_app, session_key
from agentnote_service.setup import issue_token
from agentnote_workers.distributed import Bell
from agentnote_workers.pool import PoolProcess
from agentnote_workers.runtime import Runtime
from agentnote_workers.ticker import start_trimming

DRAIN_SECONDS = 60


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, host: str, port: int) -> None:
        self._settings = settings
        self._host, self._port = f"[{host}]" if ":" in host else host, port
        self._pool: PoolProcess | None = None
        self._prepare()
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"{self._host}:{self._port}",
            "workers": 2 if self._settings.redis_url else 1,
            "worker_class": "gthread",
            "threads": 8,
            "loglevel": "warning",
            "graceful_timeout": DRAIN_SECONDS,
            "control_socket_disable": True,
            "when_ready": lambda server: self._announce(server),
            # Otherwise each full collection walks every imported module, and holds up the answers meanwhile.
            "post_worker_init": lambda _worker: gc.freeze(),
            "worker_exit": lambda _server, _worker: self._pool.stop() if self._pool else None,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        """Called in each web process, after the fork."""
        runtime = Runtime(self._settings)
        if self._settings.redis_url:
            start_trimming(runtime, threading.Event())
            return create_app(runtime, Bell(self._settings.redis_url).wake)
        self._pool = PoolProcess()
        return create_app(runtime, self._pool.wake)

    def _prepare(self) -> None:
        """Do once, before the fork, what could fail or race."""
        runtime = Runtime(self._settings)
        runtime.database.migrate()
        runtime.database.close()
        session_key(self._settings)
        if self._settings.credentials():
            _ = runtime.app  # Refuses a malformed key.

    def _announce(self, server: Any) -> None:
        host = "localhost" if self._host in ("0.0.0.0", "[::]") else self._host
        address = f"http://{host}:{server.LISTENERS[0].sock.getsockname()[1]}"
        click.echo(f"agentnote-app is listening on {address}")
        credentials = self._settings.credentials()
        if credentials is None:
            link = f"{self._settings.public_url or address}/setup?token={issue_token(self._settings)}"
            click.echo(f"\nOpen this one-time link to register your GitHub App:\n\n    {link}\n")
        elif not credentials.webhook_secret:
            click.echo(f"No webhook secret is set, so it polls GitHub every {self._settings.poll_seconds:g} s.")
        if self._settings.redis_url:
            click.echo("Redis is set, so pull requests are synced by: agentnote-app worker")
