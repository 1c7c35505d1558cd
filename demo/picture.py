"""Draw the README's picture: the sample report, rendered by GitHub's Markdown parser in Chromium.

python -m demo.picture docs/report.png
"""

import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from agentnote_core.publishing.markup import to_html
from demo.sample import open_sample_pull
from tests.fake_github import FakeGitHub
from tests.processes import find_chromium
from tests.world import World

STYLE = """
body { font: 14px/1.5 "Liberation Sans", Arial, sans-serif; color: #1f2328; margin: 0; padding: 8px 20px; }
h2 { border-bottom: 1px solid #d1d9e0; padding-bottom: 4px; } a { color: #0969da; text-decoration: none; }
code { background: #818b981f; border-radius: 6px; padding: 2px 5px; font: 12px "DejaVu Sans Mono", monospace; }
table { border-collapse: collapse; } td, th { border: 1px solid #d1d9e0; padding: 6px 13px; }
p { white-space: pre-line; } li { margin: 4px 0; } details { margin: 12px 0; }
"""

with tempfile.TemporaryDirectory() as folder, FakeGitHub(Path(folder)) as github, sync_playwright() as playwright:
    world = World(github, Path(folder, "data"))
    pull = open_sample_pull(world.repository)
    world.sync(pull)
    page = playwright.chromium.launch(executable_path=find_chromium()).new_page(viewport={"width": 880, "height": 300})
    page.set_content(f"<!doctype html><style>{STYLE}</style>{to_html(pull.body)}")
    page.screenshot(path=sys.argv[1], full_page=True)
