"""Draw the pictures of the docs from the sample, in Chromium: python -m demo.picture docs"""

import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from agentnote_core.publishing.gfm import to_html
from demo.sample import open_sample_pull, push_above_the_comment, review_sample
from tests.fake_github import FakeGitHub
from tests.processes import find_chromium, serving, wait_for

STYLE = """
body { font: 14px/1.5 "Liberation Sans", Arial, sans-serif; color: #1f2328; margin: 0; padding: 8px 20px; }
h2 { border-bottom: 1px solid #d1d9e0; padding-bottom: 4px; } a { color: #0969da; text-decoration: none; }
code { background: #818b981f; border-radius: 6px; padding: 2px 5px; font: 12px "DejaVu Sans Mono", monospace; }
table { border-collapse: collapse; } td, th { border: 1px solid #d1d9e0; padding: 6px 13px; }
p { white-space: pre-line; } li { margin: 4px 0; } details { margin: 12px 0; }
"""

with tempfile.TemporaryDirectory() as folder, FakeGitHub(Path(folder)) as github, sync_playwright() as playwright:
    pull = open_sample_pull(github.add_repository())
    review_sample(pull)
    push_above_the_comment(pull)
    with serving(github, Path(folder), **github.credentials()) as service:
        wait_for(lambda: pull.app_comments)
        browser = playwright.chromium.launch(executable_path=find_chromium())
        page = browser.new_page(viewport={"width": 880, "height": 300})
        page.set_content(f"<!doctype html><style>{STYLE}</style>{to_html(pull.body)}")
        page.screenshot(path=Path(sys.argv[1], "report.png"), full_page=True)
        page = browser.new_page(viewport={"width": 1360, "height": 880})
        page.goto(f"{service.url}/auth/login?next=/r/acme/shop/pull/1/files")
        page.get_by_label("Filter the files").fill("payments/")
        page.locator(".thread").wait_for()
        page.get_by_label("Filter the files").blur()
        page.wait_for_load_state("networkidle")
        page.screenshot(path=Path(sys.argv[1], "dashboard.png"))
