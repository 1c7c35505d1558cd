"""The fake's web flow. `github.browser_user` is whoever is signed in to GitHub in the browser."""

import hashlib
import secrets
from base64 import urlsafe_b64encode
from urllib.parse import parse_qsl, urlencode

from tests.fake_github.access import caller, sees
from tests.fake_github.rest import page_of, route
from tests.fake_github.state import Refusal


@route("GET", "/login/oauth/authorize")
def authorize(github, request):
    query = request.query
    registered = github.manifest["callback_urls"] if github.manifest else [query["redirect_uri"]]
    if query["client_id"] != github.client_id or query["redirect_uri"] not in registered:
        raise Refusal(404, "The redirect_uri is not associated with this application.")
    assert query["code_challenge_method"] == "S256"
    github.codes[code := secrets.token_hex(10)] = github.browser_user, query["redirect_uri"], query["code_challenge"]
    return 302, None, {"Location": f"{query['redirect_uri']}?{urlencode({'code': code, 'state': query['state']})}"}


@route("POST", "/login/oauth/access_token")
def access_token(github, request):
    """A refusal has status 200. A code and a refresh token each work once."""
    form = dict(parse_qsl(request.body.decode()))
    assert request.headers["Accept"] == "application/json"
    if (form["client_id"], form["client_secret"]) != (github.client_id, github.client_secret):
        return 200, {"error": "incorrect_client_credentials"}
    if form.get("grant_type") == "refresh_token":
        if not (grant := github.tokens.pop(github.codes.pop(form["refresh_token"], None), None)):
            return 200, {"error": "bad_refresh_token"}
        login = grant.login
    else:
        challenge = urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        login, *expected = github.codes.pop(form["code"], [None])
        if expected != [form["redirect_uri"], challenge]:
            return 200, {"error": "bad_verification_code"}
    token = github.token_for(login, contents="read", of_the_app=True)
    github.codes[refresh := f"ghr_{secrets.token_hex(30)}"] = token
    return 200, {"access_token": token, "expires_in": 28_800, "refresh_token": refresh, "token_type": "bearer"}


@route("GET", r"/api/v3/user/installations(?:/(\d+)/repositories)?")
def shared(github, request, installation):
    who = caller(github, request)
    if not getattr(who, "of_the_app", False):
        raise Refusal(403, "You must authenticate with an access token authorized to a GitHub App")
    found = [r for r in github.repositories if r.installation and who.login in r.roles and sees(who, r)]
    if installation:
        return page_of(request, [r.as_json() for r in found if r.installation == int(installation)], "repositories")
    return page_of(request, [{"id": i} for i in sorted({r.installation for r in found})], "installations")
