"""The part of the fake's REST API that people's tokens use."""

from tests.fake_github.access import caller, find_repository, login_of, may
from tests.fake_github.graph import comment_url
from tests.fake_github.rest import route, writable
from tests.fake_github.state import Refusal


@route("GET", "/api/v3/meta")
def meta(github, request):
    caller(github, request)
    return 200, {"verifiable_password_authentication": False}


@route("GET", "/api/v3/user")
def user(github, request):
    if not (login := login_of(caller(github, request))):
        raise Refusal(*((403, "Resource not accessible by integration") if request.token else (401, "Requires auth")))
    return 200, {"login": login, "type": "User"}


@route("GET", r"/api/v3/repos/([^/]+/[^/]+)")
def named(github, request, full_name):
    return repository(github, request, getattr(github.named(full_name), "id", 0))


@route("GET", r"/api/v3/repositories/(\d+)")
def repository(github, request, repository_id):
    found, login = find_repository(github, request, repository_id), login_of(caller(github, request))
    role = found.roles.get(login)
    permissions = {"admin": role == "admin", "push": role in ("write", "admin"), "pull": True}
    return 200, found.as_json() | ({"permissions": permissions} if login else {})


@route("GET", r"/api/v3/repositories/(\d+)/commits")
def commits(github, request, repository_id):
    if not (
        sha := find_repository(github, request, repository_id, "contents").tip(
            request.query.get("sha", "main") + "^{commit}"
        )
    ):
        raise Refusal(404, "Not Found")
    return 200, [{"sha": sha}]


@route("GET", r"/api/v3/repositories/(\d+)/commits/(\w+)/pulls")
def pulls_of(github, request, repository_id, sha):
    found = find_repository(github, request, repository_id, "pull_requests")
    tips = {pull.number: pull.merge_commit or pull.head for pull in found.pulls.values()}
    return 200, [
        p.as_json() for p in found.pulls.values() if sha in found.ask("rev-list", f"{p.base}..{tips[p.number]}")
    ]


@route("GET", r"/api/v3/repositories/(\d+)/collaborators/([^/]+)/permission")
def permission(github, request, repository_id, login):
    found, who = find_repository(github, request, repository_id), caller(github, request)
    if not isinstance(who, int) and not may(who, found, "contents", "push"):
        raise Refusal(403, "Must have push access to view collaborator permission.")
    roles = {name.lower(): role for name, role in found.roles.items()}
    return 200, {"permission": roles.get(login.lower(), "none" if found.private else "read")}


@route("POST", r"/api/v3/repositories/(\d+)/pulls/(\d+)/comments/(\d+)/replies")
def reply(github, request, repository_id, number, root):
    pull = writable(github, request, repository_id).pulls[int(number)]
    for thread in pull.threads:
        if thread.comments[0].id == int(root):
            comment = thread.reply(request.json["body"], ("User", login_of(caller(github, request))))
            return 201, {"id": comment.id, "html_url": comment_url(github.url, pull, "discussion_r", comment)}
    raise Refusal(404, "Not Found")
