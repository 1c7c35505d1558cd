"""Registering the App."""

import html
import json
import re

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from agentnote_service.setup import issue_token
from demo.sample import open_sample_pull
from tests.conftest import need
from tests.processes import find_chromium, serving, wait_for
from tests.world import World


def test_a_laptop_is_set_up_in_a_browser_and_syncs_by_polling(github, tmp_path):
    chromium = need(find_chromium(), "Chromium is not installed: apt-get install chromium")
    pull = open_sample_pull(github.add_repository())
    github.add_repository("acme/website")
    github.installations.clear()
    with serving(github, tmp_path) as service, sync_playwright() as playwright:
        link = wait_for(lambda: re.search(r"\S+/setup\?token=\S+", service.log.read_text()))[0]
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(link)
        expect(page.get_by_text("visible to every reader")).to_be_visible()
        page.get_by_label("Organisation").fill("acme")
        page.screenshot(path=tmp_path / "ask.png")
        page.get_by_role("button", name="Continue").click()
        page.get_by_role("button", name="Create the App on GitHub").click()
        expect(page.get_by_role("row", name="acme/shop")).to_contain_text("Has notes", timeout=30_000)
        expect(page.get_by_role("row", name="acme/website")).to_contain_text("No notes yet", timeout=30_000)
        page.screenshot(path=tmp_path / "repositories.png")
        wait_for(lambda: pull.app_edits)
        service.env["AGENTNOTE_WEBHOOK_SECRET"] = "added later"
        assert "webhook is off" in service.run("doctor").stdout
        assert [requests.get(url).status_code for url in (link, f"{service.url}/setup/repositories")] == [403, 403]
    assert (github.owner, github.manifest["hook_attributes"]["active"]) == ("acme", False)
    assert (tmp_path / "data/app.json").stat().st_mode & 0o777 == 0o600


@pytest.fixture
def fresh(github, tmp_path):
    return World(github, tmp_path / "data", app_id=None, private_key=None, webhook_secret=None)


def answer(world, **form):
    page = world.client.get(f"/setup?token={issue_token(world.settings)}", follow_redirects=True).text
    return world.client.post("/setup", data={"state": re.search(r'"state" value="(.*?)"', page)[1], **form})


def test_with_a_public_address_webhooks_work_without_a_restart(fresh):
    assert fresh.deliver("ping", {}).status_code == 401
    page = answer(fresh, public_url=" Notes.example.com/ ").text
    action, manifest = (html.unescape(re.search(f'{name}="(.*?)"', page)[1]) for name in ("action", "value"))
    assert json.loads(manifest)["hook_attributes"] == {"url": "https://notes.example.com/webhook", "active": True}
    back = requests.post(action, {"manifest": manifest}, allow_redirects=False).headers["Location"]
    assert fresh.client.get(back + "forged").status_code == 403
    assert fresh.client.get(back).location.endswith("/installations/new")
    pull = fresh.recorded_pull()
    fresh.sync(pull)
    assert pull.app_edits == 1


@pytest.mark.parametrize("form", [{"public_url": "http://localhost:8000"}, {"organization": "a/../b"}])
def test_an_answer_that_cannot_work_is_explained(fresh, form):
    response = answer(fresh, **form)
    assert (response.status_code, 'role="alert"' in response.text) == (400, True)


def test_set_up_needs_the_link(fresh):
    issue_token(fresh.settings)
    paths = ["/setup", "/setup?token=", "/setup?token=é", "/setup/registered?code=a&state=", "/setup/repositories"]
    assert {fresh.client.get(path).status_code for path in paths} == {403}
    assert fresh.client.post("/setup").status_code == 403
