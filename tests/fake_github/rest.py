"""The fake's REST API, with GitHub's rules on who may call what, on paging, on size and on the pace of writes."""

import hashlib
import json
import secrets
import time

import jwt

from tests.fake_github import graph
from tests.fake_github.access import caller, find_repository, login_of, usable
from tests.fake_github.state import APP, APP_SLUG, Pull, Refusal, timestamp

ROUTES = []


def route(verb, pattern):
    def register(function):
        ROUTES.append((verb, pattern, function))
        return function

    return register


def as_app(github, request):
    try:
        claims = jwt.decode(request.token, github.public_key, ["RS256"], options={"require": ["iat", "exp", "iss"]})
    except jwt.InvalidTokenError:
        raise Refusal(401, "A JSON web token could not be decoded") from None
    if claims["iss"] != github.app_id or claims["exp"] > time.time() + 600:
        raise Refusal(401, "Bad credentials")


def as_installation(github, request):
    if not isinstance(who := caller(github, request), int):
        raise Refusal(403, "You must authenticate with an installation access token")
    return who


def writable(github, request, repository_id):
    repository, who = find_repository(github, request, repository_id, "pull_requests", "write"), caller(github, request)
    if isinstance(who, int) and (who != repository.installation or github.permissions.get("pull_requests") != "write"):
        raise Refusal(403, "Resource not accessible by integration")
    if len((request.json or {}).get("body", "")) > 65_536:
        raise Refusal(422, "body is too long (maximum is 65536 characters)")
    now, earlier = github.clock(), github.write_times[login_of(who) or who]
    if sum(at > now - 60 for at in earlier) >= 80 or sum(at > now - 3600 for at in earlier) >= 500:
        raise Refusal(403, "You have exceeded a secondary rate limit", {"Retry-After": "60"})
    earlier.append(now)
    return repository


def page_of(request, items, key=None):
    size, number = min(int(request.query.get("per_page", 30)), 100), int(request.query.get("page", 1))
    page = items[(number - 1) * size : number * size]
    headers = {"ETag": f'W/"{hashlib.sha1(json.dumps([page, request.token]).encode()).hexdigest()}"'}
    if request.headers["If-None-Match"] == headers["ETag"]:
        return 304, None, headers
    if number * size < len(items):
        headers["Link"] = f'<{request.path}?page={number + 1}>; rel="next"'
    return 200, {"total_count": len(items), key: page} if key else page, headers


def _app_json(github):
    page = f"{github.url}/apps/{APP_SLUG}"
    return {"slug": APP_SLUG, "html_url": page, "permissions": github.permissions, "events": github.events}


@route("GET", "/api/v3/app")
def app(github, request):
    as_app(github, request)
    return 200, _app_json(github)


@route("GET", "/api/v3/app/hook/config")
def hook(github, request):
    as_app(github, request)
    return 200, {"url": github.manifest["hook_attributes"]["url"] if github.manifest else "https://example.com/webhook"}


@route("GET", "/api/v3/app/installations")
def installations(github, request):
    as_app(github, request)
    suspended = dict.fromkeys(github.suspended, timestamp(0))
    common = {"account": {"login": "acme"}, "permissions": github.permissions}
    return page_of(
        request, [{"id": i, "suspended_at": suspended.get(i), **common} for i in sorted(github.installations)]
    )


@route("POST", r"/api/v3/app/installations/(\d+)/access_tokens")
def mint(github, request, installation):
    as_app(github, request)
    token = f"ghs_{github.app_id}_{secrets.token_urlsafe(190)}.{secrets.token_urlsafe(190)}"
    github.tokens[token] = usable(github, int(installation))
    return 201, {"token": token, "expires_at": timestamp(time.time() + 3600)}


@route("POST", r"/api/v3/app-manifests/(\w+)/conversions")
def convert(github, request, code):
    if code != github.manifest_code:
        raise Refusal(404, "Not Found")
    github.manifest_code = None
    keys = {"pem": github.private_key, "client_id": github.client_id, "client_secret": github.client_secret}
    return 201, {"id": int(github.app_id), "webhook_secret": github.webhook_secret, **keys, **_app_json(github)}


@route("POST", "/api/graphql")
def graphql(github, request):
    if (who := caller(github, request)) is None:
        raise Refusal(401, "This endpoint requires you to be authenticated.")
    return 200, graph.answer(github, who, request.json)


@route("GET", "/api/v3/installation/repositories")
def repositories(github, request):
    installation = as_installation(github, request)
    return page_of(
        request, [r.as_json() for r in github.repositories if r.installation == installation], "repositories"
    )


@route("GET", r"/api/v3/repositories/(\d+)/contents/?(.*)")
def folder(github, request, repository_id, path):
    listing = find_repository(github, request, repository_id).ask("ls-tree", f"HEAD:{path}")
    if listing is None:
        raise Refusal(404, "Not Found")
    return 200, [{"name": line.split("\t")[1], "sha": line.split()[2]} for line in listing.splitlines()]


@route("GET", r"/api/v3/repositories/(\d+)/pulls")
def pulls(github, request, repository_id):
    found = list(find_repository(github, request, repository_id, "pull_requests").pulls.values())
    assert request.query.get("direction", "desc") == "desc"
    found.sort(key=lambda pull: -(pull.updated if request.query.get("sort") == "updated" else pull.number))
    found = [pull for pull in found if request.query.get("head") in (None, pull.label)]
    return page_of(
        request, [p for p in map(Pull.as_json, found) if request.query.get("state", "open") in ("all", p["state"])]
    )


@route("GET", r"/api/v3/repositories/(\d+)/pulls/comments")
def review_comments(github, request, repository_id):
    assert (request.query["sort"], request.query["direction"]) == ("updated", "desc")
    found = [
        {"updated_at": timestamp(c.updated), "body": c.body, "pull_request_url": f"{github.url}/pulls/{pull.number}"}
        for pull in find_repository(github, request, repository_id, "pull_requests").pulls.values()
        for thread in pull.threads
        for c in thread.comments
    ]
    return page_of(request, sorted(found, key=lambda comment: comment["updated_at"], reverse=True))


@route("GET", r"/api/v3/repositories/(\d+)/pulls/(\d+)")
def pull(github, request, repository_id, number):
    if not (found := find_repository(github, request, repository_id, "pull_requests").pulls.get(int(number))):
        raise Refusal(404, "Not Found")
    return 200, found.as_json()


@route("PATCH", r"/api/v3/repositories/(\d+)/pulls/(\d+)")
def edit_pull(github, request, repository_id, number):
    found = writable(github, request, repository_id).pulls[int(number)]
    found.edit(request.json["body"], APP)
    return 200, found.as_json()


@route("POST", r"/api/v3/repositories/(\d+)/issues/(\d+)/comments")
def add_comment(github, request, repository_id, number):
    found, login = writable(github, request, repository_id).pulls[int(number)], login_of(caller(github, request))
    comment = found.add_comment(request.json["body"], ("User", login) if login else APP)
    return 201, {"id": comment.id, "html_url": graph.comment_url(github.url, found, "issuecomment-", comment)}


@route("(?:GET|PATCH|DELETE)", r"/api/v3/repositories/(\d+)/issues/comments/(\d+)")
def one_comment(github, request, repository_id, comment_id):
    access = find_repository if request.verb == "GET" else writable
    for found in access(github, request, repository_id).pulls.values():
        for comment in [comment for comment in found.comments if comment.id == int(comment_id)]:
            if request.verb == "DELETE":
                found.comments.remove(comment)
                return 204, None
            comment.body = request.json["body"] if request.verb == "PATCH" else comment.body
            return 200, {"id": comment.id, "body": comment.body}
    raise Refusal(404, "Not Found")
