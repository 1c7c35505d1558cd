"""GitHub's web flow for a user's token, with PKCE."""

from base64 import urlsafe_b64encode
from dataclasses import dataclass, field
from hashlib import sha256
from urllib.parse import urlencode

import requests

from agentnote_core.errors import GitHubError, SettingsError
from agentnote_core.settings import Credentials


@dataclass(frozen=True)
class Tokens:
    access: str = field(repr=False)
    refresh: str | None = field(repr=False)
    expires_at: float | None
    """None for an App whose users' tokens do not expire."""


class SignIn:
    def __init__(self, github_url: str, credentials: Credentials | None) -> None:
        if not (credentials and credentials.client_id and credentials.client_secret):
            raise SettingsError("signing in needs AGENTNOTE_CLIENT_ID and AGENTNOTE_CLIENT_SECRET")
        self._url, self._id, self._secret = (
            f"{github_url}/login/oauth",
            credentials.client_id,
            credentials.client_secret,
        )

    def address(self, callback: str, state: str, verifier: str) -> str:
        challenge = urlsafe_b64encode(sha256(verifier.encode()).digest()).decode().rstrip("=")
        query = {"client_id": self._id, "redirect_uri": callback, "state": state, "code_challenge": challenge}
        return f"{self._url}/authorize?{urlencode(query)}&code_challenge_method=S256"

    def exchange(self, callback: str, code: str, verifier: str, now: float) -> Tokens:
        return self._ask(now, code=code, redirect_uri=callback, code_verifier=verifier)

    def refresh(self, token: str, now: float) -> Tokens:
        """This ends both of the old tokens."""
        return self._ask(now, grant_type="refresh_token", refresh_token=token)

    def _ask(self, now: float, **fields: str) -> Tokens:
        form, headers = {"client_id": self._id, "client_secret": self._secret, **fields}, {"Accept": "application/json"}
        try:
            sent = requests.post(f"{self._url}/access_token", form, headers=headers, timeout=15, allow_redirects=False)
            sent.raise_for_status()
            answer = sent.json()
        except requests.RequestException as error:
            raise GitHubError(f"GitHub did not answer the sign-in ({type(error).__name__})") from None
        if "access_token" not in answer:  # A refusal comes with status 200.
            raise GitHubError(f"GitHub refused the sign-in: {str(answer.get('error'))[:100]}", 401)
        seconds = answer.get("expires_in")
        return Tokens(answer["access_token"], answer.get("refresh_token"), now + int(seconds) if seconds else None)
