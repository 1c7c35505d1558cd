"""The dashboard in Chromium, against the real service."""

import shutil
import threading
from types import SimpleNamespace

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from demo.sample import CHARGE, open_sample_pull, push_above_the_comment, review_sample
from tests.cluster import Cluster
from tests.conftest import need
from tests.fake_github import FakeGitHub
from tests.fake_model import FakeModel
from tests.processes import find_chromium, serving, wait_for
from tests.servers import find_postgres


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    chromium, folder = (
        need(find_chromium(), "Chromium is not installed: apt-get install chromium"),
        tmp_path_factory.mktemp("site"),
    )
    with FakeGitHub(folder) as github:
        pull = open_sample_pull(github.add_repository())
        review_sample(pull)
        with serving(github, folder, **github.credentials()) as service, sync_playwright() as playwright:
            wait_for(lambda: pull.app_edits)
            yield SimpleNamespace(
                github=github, url=service.url, browser=playwright.chromium.launch(executable_path=chromium)
            )


@pytest.fixture
def page(site):
    page, errors = site.browser.new_page(permissions=["clipboard-read", "clipboard-write"]), []
    page.on("pageerror", errors.append)
    page.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))
    expect.set_options(timeout=20_000)
    yield page
    page.close()
    assert errors == []


def visit(site, page, path, login="author"):
    site.github.browser_user = login
    page.goto(f"{site.url}/r/acme/shop{path}")
    page.get_by_role("link", name="Sign in with GitHub").click()


def charge_file(page):
    page.get_by_role("link", name="charge.py").click()
    return page.locator(f'.file[data-path="{CHARGE}"]')


def test_sign_in_search_and_read_the_story_by_keyboard(site, page):
    visit(site, page, "")
    page.wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.type("exponential\n")
    expect(page.locator(".hit mark")).to_have_text("exponential")
    page.wait_for_load_state()
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator(".chapter").first).to_contain_text("I added a RetryPolicy")
    page.wait_for_load_state()
    page.keyboard.press("3")
    expect(page.get_by_text("The report is in the description")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_text("acme/shop")).to_have_count(0)


def test_a_stranger_is_denied_and_a_reader_cannot_write(site, page):
    visit(site, page, "/pull/1/files", "stranger")
    expect(page.get_by_role("heading", name="Not found")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    visit(site, page, "/pull/1/files", "reader")
    file = charge_file(page)
    file.get_by_text("@retrying").click()
    expect(file.locator(".answer")).to_contain_text("Evidence: file")
    expect(page.get_by_role("textbox")).to_have_count(0)
    file.get_by_role("button", name="Copy for agent").first.click()
    assert f"{CHARGE}:12" in page.evaluate("navigator.clipboard.readText()")


def test_a_note_is_drafted_saved_edited_and_deleted(site, page):
    def notes():
        headers = {"Authorization": f"Bearer {site.github.token_for('author')}"}
        threads = requests.get(f"{site.url}/api/repos/acme/shop/pulls/1/followup", headers=headers).json()["threads"]
        return [(t["start_line"], t["line"], t["comments"][0]["body"]) for t in threads if t["id"].startswith("note")]

    visit(site, page, "/pull/1/files")
    file = charge_file(page)
    file.get_by_text("@retrying").click()
    page.keyboard.type("Thrown away")
    page.keyboard.press("Escape")
    expect(file.locator(".panel")).to_have_count(0)
    page.keyboard.press("Shift+ArrowDown")
    page.keyboard.press("Enter")
    page.keyboard.type("Make it five")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("tries")
    file.locator(".line", has_text="except Declined").click()
    page.reload()
    expect(file.get_by_role("textbox")).to_have_value("Make it five\ntries")
    file.get_by_role("textbox").press("Enter")
    expect(file.locator(".note")).to_contain_text("Not sent to the agent yet")
    assert notes() == [(8, 9, "Make it five\ntries")]
    file.get_by_role("button", name="Edit").click()
    file.get_by_role("textbox").fill("Make it four")
    page.keyboard.press("Enter")
    expect(file.locator(".note")).to_contain_text("edited")
    assert notes() == [(8, 9, "Make it four")]
    page.on("dialog", lambda dialog: dialog.accept())
    file.get_by_role("button", name="Delete").click()
    expect(file.locator(".note")).to_have_count(0)
    assert notes() == []


def test_a_draft_outlasts_a_push_and_lands_on_its_line(github, tmp_path, page):
    pull = open_sample_pull(github.add_repository())
    with serving(github, tmp_path, **github.credentials()) as service:
        wait_for(lambda: pull.app_edits)
        page.goto(f"{service.url}/auth/login?next=/r/acme/shop/pull/1/files")
        file = charge_file(page)
        file.get_by_text("@retrying").click()
        page.keyboard.type("Make it five")
        push_above_the_comment(pull)
        service.deliver("pull_request", pull.event())
        address, headers = (
            f"{service.url}/api/repos/acme/shop/pulls/1/followup",
            {"Authorization": f"Bearer {github.token_for('author')}"},
        )
        wait_for(lambda: requests.get(address, headers=headers).json()["head_sha"] == pull.head)
        page.reload()
        file.get_by_role("textbox").press("Enter")
        expect(file.locator("tr:has-text('@retrying') + tr .note")).to_contain_text("Make it five")


def test_no_page_is_wider_than_a_phone(site, page):
    page.set_viewport_size({"width": 360, "height": 740})
    visit(site, page, "")
    for path in ("", "/pull/1", "/pull/1/files", "/pull/1/status"):
        page.goto(f"{site.url}/r/acme/shop{path}")
        assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize("workers", [0, 1])
def test_a_hanging_model_delays_no_report_and_its_notes_land_on_the_open_page(github, tmp_path, page, workers):
    need(not workers or (find_postgres() and shutil.which("redis-server")), "This needs PostgreSQL and Redis")
    model, repository, go_on = FakeModel(github), github.add_repository(), threading.Event()
    model.next = [lambda answer: go_on.wait(60) and answer]
    repository.commit("main", "Configure", {".github/agentnote.yml": "explain: {enabled: true}"})
    pull = open_sample_pull(repository)
    with Cluster(github, tmp_path, workers, threads=1, **model.settings) as cluster:
        wait_for(lambda: model.requests)
        pull.edit("Only my words.")
        cluster.deliver("pull_request", pull.event("edited"))
        wait_for(lambda: pull.app_edits == 2)
        page.goto(f"{cluster.url}/auth/login?next=/r/acme/shop/pull/1/files")
        file = charge_file(page)
        expect(file).to_contain_text("being written")
        go_on.set()
        expect(file).to_contain_text("It tries again")
        expect(page.locator(".change-note")).to_contain_text("Retry payments")
        page.screenshot(path=tmp_path / "notes.png")
        file.get_by_role("link", name="Ask about this file").click()
        page.get_by_label("Question").fill("Is it safe?")
        page.get_by_role("button", name="Ask").click()
        expect(page.get_by_role("link", name=f"{CHARGE}:1")).to_be_visible()
        page.screenshot(path=tmp_path / "chat.png")
