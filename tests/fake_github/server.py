"""The fake's HTTP server, and the handles by which a test steers it."""

import hmac
import json
import re
import secrets
import sys
import threading
import time
import traceback
import uuid
from collections import defaultdict
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.fake_github import sign_in, users, web
from tests.fake_github.rest import ROUTES
from tests.fake_github.reviews import Grant
from tests.fake_github.state import Refusal, Repository, git, ids

assert sign_in and users and web  # Imported for their routes.


@cache
def _key():
    return rsa.generate_private_key(65537, 2048)


class FakeGitHub:
    app_id = "4242"
    webhook_secret = "a secret for tests"
    client_id, client_secret = "Iv1.test", "another secret for tests"

    def __init__(self, directory, latency=0.0, clock=time.time):
        self.directory, self.latency, self.clock = directory, latency, clock
        self.private_key = _key().private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode()
        self.public_key = _key().public_key()
        self.permissions = {"metadata": "read", "contents": "read", "pull_requests": "write"}
        self.events = ["pull_request"]
        self.installations, self.suspended, self.tokens = {1}, set(), {}
        self.private_mode, self.browser_user, self.codes = False, "author", {}
        self.repositories, self.old_names = [], {}
        self.manifest = self.manifest_code = self.owner = None
        self.write_times = defaultdict(list)
        self.log, self.remaining = [], 4000
        self._hooks = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.github = self
        self._server.socket.listen(256)
        # A client that was killed is no fault of the fake's.
        self._server.handle_error = lambda *_: isinstance(sys.exception(), ConnectionError) or traceback.print_exc()
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def credentials(self):
        names = ("app_id", "private_key", "webhook_secret", "client_id", "client_secret")
        return {name: getattr(self, name) for name in names}

    def add_repository(self, full_name="acme/shop", installation=1, path=None):
        self.installations.add(installation)
        self.repositories.append(Repository(path or self.directory / f"{next(ids)}.git", full_name, installation))
        return self.repositories[-1]

    def add_fork(self, repository, full_name, installation=None):
        """A fork starts with the branches, and without the notes."""
        path = self.directory / f"{next(ids)}.git"
        git(self.directory, "clone", "-q", "--bare", repository.path, path)
        self.repositories.append(Repository(path, full_name, installation))
        self.repositories[-1].private = repository.private
        return self.repositories[-1]

    def token_for(self, login, **grant):
        token = f"github_pat_{secrets.token_hex(30)}"
        self.tokens[token] = Grant(login, **grant)
        return token

    def named(self, full_name):
        return next(
            (r for r in self.repositories if r.full_name.lower() == full_name.lower()), self.old_names.get(full_name)
        )

    def rename(self, repository, full_name):
        self.old_names[repository.full_name], repository.full_name = repository, full_name

    def delivery(self, event, payload):
        """Return the body and the headers of a signed webhook."""
        body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        signature = "sha256=" + hmac.new(self.webhook_secret.encode(), body, "sha256").hexdigest()
        return body, {
            "X-GitHub-Event": event,
            "X-Hub-Signature-256": signature,
            "Content-Type": "application/json",
            "X-GitHub-Delivery": str(uuid.uuid4()),
        }

    def before(self, pattern, action, times=1):
        """Call `action` ahead of the next requests whose "VERB path" matches. A tuple that it returns is the answer."""
        self._hooks += [(pattern, action)] * times

    def quota_headers(self):
        figures = {"Limit": 5000, "Remaining": self.remaining, "Reset": int(self.clock()) + 1800, "Resource": "core"}
        return {f"X-RateLimit-{name}": str(value) for name, value in figures.items()}

    def count(self, pattern):
        return sum(bool(re.search(pattern, line)) for line in self.log)

    def answer(self, request):
        line = f"{request.verb} {request.path}"
        self.log.append(line)
        if hook := next((hook for hook in self._hooks if re.search(hook[0], line)), None):
            self._hooks.remove(hook)
            if isinstance(forced := hook[1](), tuple):
                return forced
        if request.path.startswith("/api/") and not request.headers["User-Agent"]:
            raise Refusal(403, "A User-Agent header is required")
        for verb, pattern, function in ROUTES:
            if match := re.fullmatch(f"{verb} {pattern}", line):
                return function(self, request, *match.groups())
        raise Refusal(404, "Not Found")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        github, address = self.server.github, urlsplit(self.path)
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        request = SimpleNamespace(
            verb=self.command,
            path=address.path,
            query=dict(parse_qsl(address.query)),
            headers=self.headers,
            token=self.headers.get("Authorization", "").partition(" ")[2],
            body=body,
            json=json.loads(body) if self.headers["Content-Type"] == "application/json" else None,
        )
        time.sleep(github.latency)
        try:
            status, content, headers = (*github.answer(request), {})[:3]
        except Refusal as refusal:
            status, content, headers = refusal.status, {"message": refusal.message}, refusal.headers
        if not isinstance(content, bytes):
            content = b"" if content is None else json.dumps(content, ensure_ascii=False).encode()
        self.send_response(status)
        for name, value in (
            {"Content-Type": "application/json; charset=utf-8"} | github.quota_headers() | headers
        ).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = serve

    def log_message(self, *_):
        pass
