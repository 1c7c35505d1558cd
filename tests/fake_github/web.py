"""What the fake serves outside its API: git's HTTP protocol, and the pages that register and install an App."""

import base64
import gzip
import json
import secrets
import subprocess
from urllib.parse import parse_qs, urlsplit

from tests.fake_github.access import caller, sees
from tests.fake_github.rest import route
from tests.fake_github.state import GIT_ENV, Refusal

_EVENT_NEEDS = {"push": "contents", "repository": "metadata", "issue_comment": "issues"}


@route("(?:GET|POST)", r"/([^/]+/[^/]+)\.git/(info/refs|git-upload-pack)")
def upload_pack(github, request, full_name, endpoint):
    user, _, request.token = base64.b64decode(request.token).decode().partition(":")
    repository, who = github.named(full_name), caller(github, request)
    if not sees(who, repository) or (isinstance(who, int) and user != "x-access-token"):
        raise Refusal(*((404, "Repository not found") if who else (401, "Authentication required")))
    if repository.full_name != full_name:
        return 301, None, {"Location": f"{github.url}/{repository.full_name}.git/{endpoint}"}
    listing = endpoint == "info/refs"
    options = ["-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true"]
    output = subprocess.run(
        ["git", *options, "upload-pack", "--stateless-rpc", *["--advertise-refs"] * listing, repository.path],
        input=gzip.decompress(request.body) if request.headers["Content-Encoding"] == "gzip" else request.body,
        capture_output=True,
        env=GIT_ENV | {"GIT_PROTOCOL": request.headers["Git-Protocol"]},
    ).stdout
    kind = "advertisement" if listing else "result"
    return 200, output, {"Content-Type": f"application/x-git-upload-pack-{kind}"}


@route("POST", r"(?:/organizations/([\w-]+))?/settings/apps/new")
def register(github, request, organization):
    manifest = json.loads(parse_qs(request.body.decode())["manifest"][0])
    hook = urlsplit(manifest.get("hook_attributes", {}).get("url", "")).hostname
    if "url" not in manifest or hook in (None, "localhost", "127.0.0.1"):
        raise Refusal(422, "Hook url is not supported because it isn't reachable over the public Internet")
    for event in manifest["default_events"]:
        needs = "pull_requests" if event.startswith("pull_request") else _EVENT_NEEDS.get(event)
        if needs not in manifest["default_permissions"]:
            raise Refusal(422, f"Default events are not supported by permissions: {event}")
    github.manifest, github.manifest_code, github.owner = manifest, secrets.token_hex(20), organization
    github.permissions, github.events = manifest["default_permissions"], manifest["default_events"]
    location = f"{manifest['redirect_url']}?code={github.manifest_code}&state={request.query['state']}"
    return 302, None, {"Location": location}


@route("GET", r"/apps/[\w-]+/installations/new")
def install(github, request):
    github.installations.add(1)
    return 302, None, {"Location": f"{github.manifest['setup_url']}?installation_id=1&setup_action=install"}
