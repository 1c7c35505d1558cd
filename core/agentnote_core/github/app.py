"""Act as the App, and as one of its installations."""

import threading
import time
from collections.abc import Callable
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote

import jwt
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from agentnote_core.config import CONFIG_NAME
from agentnote_core.errors import GitHubError, NotFoundError, SettingsError
from agentnote_core.github.access import Access
from agentnote_core.github.payloads import Installation, ListedRepository, Pull, Registration
from agentnote_core.github.transport import Answer, Transport, every_item, is_last_page, page_paths
from agentnote_core.provenance.generated import EXCLUSION_FILES
from agentnote_core.settings import Credentials

T = TypeVar("T")

PERMISSIONS = {"metadata": "read", "contents": "read", "pull_requests": "write"}
# `installation` and `installation_repositories` are always sent, and listing them fails a manifest.
EVENTS = [
    "pull_request",
    "pull_request_review",
    "pull_request_review_comment",
    "pull_request_review_thread",
    "push",
    "repository",
]
# Longer than git may run with a token.
_TOKEN_MARGIN = 660


class App:
    def __init__(self, github_url: str, credentials: Credentials) -> None:
        self.transport = Transport(github_url)
        self._id = credentials.app_id
        self._key = _load_key(credentials.private_key)
        self._clients: dict[int, Client] = {}

    @cached_property
    def registration(self) -> Registration:
        return Registration.model_validate(self.request("GET", "/app").data)

    def request(self, verb: str, path: str) -> Answer:
        now = int(time.time())
        token = jwt.encode({"iat": now - 60, "exp": now + 540, "iss": self._id}, self._key, "RS256")
        return self.transport.request(verb, path, token)

    def installations(self) -> list[Installation]:
        items = every_item(lambda path: self.request("GET", path), "/app/installations")
        return [Installation.model_validate(item) for item in items]

    def client(self, installation_id: int) -> "Client":
        return self._clients.setdefault(installation_id, Client(self, installation_id))


class Client(Access):
    """One installation's access."""

    def __init__(self, app: App, installation_id: int) -> None:
        super().__init__(app.transport)
        self.app = app
        self._id = installation_id
        self._token, self._expires = "", 0.0
        self._minting = threading.Lock()

    def token(self) -> str:
        with self._minting:
            if time.time() > self._expires - _TOKEN_MARGIN:
                minted = self.app.request("POST", f"/app/installations/{self._id}/access_tokens").data
                self._token, self._expires = minted["token"], datetime.fromisoformat(minted["expires_at"]).timestamp()
            return self._token

    def forget_token(self) -> None:
        self._expires = 0.0

    def is_our_bot(self, login: str) -> bool:
        return login.removesuffix("[bot]") == self.app.registration.slug

    def repositories(self) -> list[ListedRepository]:
        items = every_item(lambda path: self.request("GET", path), "/installation/repositories", "repositories")
        return [ListedRepository.model_validate(item) for item in items]

    def config_id(self, repository_id: int) -> str:
        """Return the blob ids of the default branch's settings and exclusions."""

        def listed(folder: str) -> list[Any]:
            try:
                entries = self.request("GET", f"/repositories/{repository_id}/contents{folder}").data
            except NotFoundError:
                return []
            return entries if isinstance(entries, list) else []

        settings = [entry["sha"] for entry in listed("/.github") if CONFIG_NAME.fullmatch(entry["name"])]
        return " ".join(settings + [entry["sha"] for entry in listed("") if entry["name"] in EXCLUSION_FILES])

    def pulls(self, repository_id: int, since: float | None, etag: str | None) -> tuple[list[Pull], str | None]:
        """Return the pull requests updated since a time, or else all open ones. An unchanged list costs no quota."""
        path = f"/repositories/{repository_id}/pulls?state={'open' if since is None else 'all'}&sort=updated"
        pulls: list[Pull] = []
        for number, page in enumerate(page_paths(f"{path}&direction=desc")):
            answer = self.request("GET", page, etag=None if number else etag)
            if answer.status == 304:
                break
            etag = etag if number else answer.headers.get("etag")
            pulls += map(Pull.model_validate, answer.data)
            if is_last_page(answer) or pulls[-1].updated < (since or 0):
                break
        return [pull for pull in pulls if pull.updated >= (since or 0)], etag

    def closed_pulls(self, repository_id: int, count: int) -> list[Pull]:
        path = f"/repositories/{repository_id}/pulls?state=closed&sort=updated&direction=desc&per_page={count}"
        return [Pull.model_validate(item) for item in self.request("GET", path).data]

    def merged_pulls_of(self, repository_id: int, sha: str) -> list[Pull]:
        try:
            found = self.request("GET", f"/repositories/{repository_id}/commits/{sha}/pulls").data
        except NotFoundError:
            return []
        return [Pull.model_validate(item) for item in found if item.get("merged_at")]

    def _authorized(self, call: Callable[[str], T]) -> T:
        """A token can be revoked before it expires. GitHub did nothing on a 401, so even a write can be sent again."""
        token = self.token()
        try:
            return call(token)
        except GitHubError as error:
            if error.status != 401:
                raise
        self.forget_token()
        return call(self.token())


def convert_manifest(github_url: str, code: str) -> tuple[Credentials, str]:
    """Finish the manifest flow. Return the new App's credentials and its page."""
    app = Transport(github_url).request("POST", f"/app-manifests/{quote(code, safe='')}/conversions", None).data
    credentials = Credentials(str(app["id"]), app["pem"], app["webhook_secret"], app["client_id"], app["client_secret"])
    return credentials, app["html_url"]


def _load_key(pem: str) -> RSAPrivateKey:
    try:
        key = load_pem_private_key(pem.encode(), None)
    except (ValueError, TypeError):
        key = None
    if not isinstance(key, RSAPrivateKey):
        raise SettingsError("the private key is not an RSA key in PEM form; use the .pem file from the App's settings")
    return key
