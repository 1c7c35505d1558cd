"""Sessions, and who sees what on the pages."""

import re

import pytest
import requests

from tests.notes import PROMPT
from tests.reviewed import PATH, open_reviewed

PAGES = ["", "?q=retry", "/pull/1", "/pull/1/files", f"/pull/1/file?path={PATH}", "/pull/1/status", "/commit/HEAD"]


@pytest.fixture
def pull(world):
    pull = open_reviewed(world.repository)
    world.sync(pull)
    return pull


def sees(world):
    return PROMPT in world.client.get("/r/acme/shop/pull/1").text


def test_a_session_is_renewed_and_its_tokens_are_nowhere_on_disk(either_world):
    world = either_world
    world.sync(open_reviewed(world.repository))
    answer = world.sign_in(back="/r/acme/shop?q=a%20b")
    assert answer.location == "/r/acme/shop?q=a%20b" and "HttpOnly" in answer.headers.getlist("Set-Cookie")[1]
    for _ in range(3):
        assert sees(world)
        world.now += 8 * 3600
    assert world.github.count("oauth/access_token") == 3
    on_disk = b"".join(path.read_bytes() for path in world.settings.data_dir.rglob("*") if path.is_file())
    secrets = [*world.github.tokens, *world.github.codes, world.client.get_cookie("agentnote_session").value]
    assert not any(secret.encode() in on_disk for secret in secrets)
    world.now += 30 * 86_400
    assert not sees(world)


@pytest.mark.parametrize("back", ["//example.com", "/\\example.com", "https://example.com", "/\t/example.com", ""])
def test_signing_in_leads_nowhere_else(world, back):
    assert world.sign_in(back=back).location == "/"


def test_a_callback_works_only_in_the_browser_that_began_it(world, pull):
    stolen = requests.get(world.client.get("/auth/login").location, allow_redirects=False).headers["Location"]
    state = re.search("state=([^&]+)", world.client.get("/auth/login").location)[1]
    assert world.client.get(stolen).status_code == 400
    assert world.client.get(re.sub("state=.*", f"state={state}", stolen)).status_code == 401  # PKCE.
    assert not sees(world)


@pytest.mark.parametrize("how", ["role", "token", "webhook", "refresh"])
def test_lost_access_ends_within_five_minutes(world, pull, how):
    world.sign_in()
    assert sees(world)
    if how == "role":
        del world.repository.roles["author"]
    elif how == "token":
        world.github.tokens.popitem()
    elif how == "webhook":
        world.deliver("github_app_authorization", {"action": "revoked", "sender": {"login": "author"}})
    else:
        world.github.codes.clear()
    world.now += {"webhook": 0, "refresh": 8 * 3600}.get(how, 301)
    assert not sees(world) and "acme/shop" not in world.client.get("/").text


def test_a_change_by_cookie_needs_the_csrf_token(world, pull):
    world.sign_in()
    csrf = re.search(r'name="csrf" value="(\w+)"', world.client.get("/").text)[1]
    note = {"path": PATH, "line": 1, "body": "Hello"}
    for path in ("/r/acme/shop/pull/1/status", "/api/repos/acme/shop/pulls/1/notes", "/auth/logout"):
        assert world.client.post(path, json=note).status_code == 403
        assert world.client.post(path, json=note, headers={"X-CSRF-Token": csrf}).status_code in (200, 303)
    assert not sees(world)


@pytest.mark.parametrize("path", PAGES)
def test_a_private_repository_looks_like_none_at_all(world, pull, path):
    assert world.page(path).status_code == 200
    for login in (None, "stranger"):
        headers = {"Authorization": f"Bearer {world.github.token_for(login)}"} if login else {}
        private, absent = (world.client.get(f"/r/acme/{name}{path}", headers=headers) for name in ("shop", "none"))
        assert (private.status_code, private.text.replace("shop", "none")) == (absent.status_code, absent.text)


def test_home_lists_what_each_visitor_may_see(world, pull):
    public = world.github.add_repository("acme/site")
    public.private = False
    world.sync(open_reviewed(public))

    def listed(**headers):
        return sorted(re.findall(r'data-stop href="/r/acme/(\w+)', world.client.get("/", headers=headers).text))

    assert listed() == listed(Authorization=f"Bearer {world.github.token_for('stranger')}") == ["site"]
    assert listed(Authorization=f"Bearer {world.github.token_for('reader')}") == ["shop", "site"]
    world.sign_in("reader")
    assert listed() == ["shop", "site"]
    world.sign_in("stranger")
    public.private = True
    world.deliver("repository", pull.event("privatized") | {"repository": public.as_json()})
    assert listed() == []


def test_anonymous_git_work_is_bounded(world, pull, monkeypatch):
    monkeypatch.setattr("agentnote_service.allowance.SECONDS_A_MINUTE", 0.1)
    world.repository.private = False
    world.sync(pull)
    why = f"/why?path={PATH}&line=1&ref={pull.head}"
    assert [world.page(why, None).status_code for _ in range(3)][::2] == [200, 429]
    assert [world.page("/pull/1", None).status_code, world.page(why).status_code] == [200, 200]
    world.now += 61
    unread, fetches = world.repository.commit("other", "Other", {"x": "x"}), world.github.count("upload-pack")
    assert world.page(f"/commit/{unread}", None).status_code == 404 and world.github.count("upload-pack") == fetches
    assert world.page(f"/commit/{unread}/files").status_code == 200
