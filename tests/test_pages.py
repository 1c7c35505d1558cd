"""What the pages show."""

import random
import re
from html.parser import HTMLParser

import pytest

from agentnote_core.review.diff import Hunk, all_rows
from agentnote_service.dashboard.text import highlight, markdown
from agentnote_workers.runner import start_sweep
from tests.notes import PROMPT, TRAILER, git_ai_note, note, turn
from tests.reviewed import CODE, PATH, change, numbered, open_reviewed
from tests.world import World

HOSTILE = "<script>alert(1)</script><img src=x onerror=y>\"'"


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(f"{html}")

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def titles(world, query):
    return re.findall(r'data-stop dir="auto" href="[^"]+">([^<]+)', world.page(f"?{query}").text)


def test_search_covers_prompts_responses_titles_and_paths_in_any_script(either_world):
    world = either_world
    first = world.recorded_pull(
        record=note(turn("支払いの再試行を追加して", ["src/pay.py"], "Added ＡＢＣ to retryPolicy"))
    )
    second = world.recorded_pull(
        branch="b", record=note(turn("Überprüfe 100% of it", ["docs/guide.md"]), agent="codex", model="gpt-5")
    )
    first.title, second.title = "First title", "Second title"
    world.sync(first)
    world.sync(second)
    expected = {
        "First title": [
            "q=再試行",
            "q=払",
            "q=abc",
            "q=polic",
            "q=RETRYpol added",
            "q=first",
            "agent=claude",
            "q=pay.py&model=claude-sonnet-4-6",
        ],
        "Second title": ["q=ÜBERPRÜFE", "q=docs/guide.md", "q=100%25", "model=gpt-5", f"q={second.head[:7]}"],
        None: [
            "q=試再",
            "q=abc überprüfe",
            "q=%25",
            "q=%22*'%00 OR",
            "model=gpt",
            "agent=%25",
            "q=abc&agent=codex",
            "page=2",
        ],
    }
    for title, queries in expected.items():
        assert {query: titles(world, query) for query in queries} == dict.fromkeys(queries, [title] if title else [])
    assert titles(world, "tab=commits&q=再試行") == ["Retry payments"]
    assert "<mark>再試行</mark>" in world.page("?q=再試行").text
    first.edit("<!-- agentnote-skip -->")
    world.sync(first)
    assert titles(world, "q=再試行") == []
    assert all("再試行" not in world.page(path).text for path in ("/pull/1", "/pull/1/files", f"/commit/{first.head}"))


def test_history_is_read_behind_live_work_with_progress_and_honours_a_skip(world):
    repository = world.repository
    pulls = [world.recorded_pull(branch=name) for name in "abc"]
    for pull in pulls:
        pull.state = "MERGED"
    pulls[0].edit("<!-- agentnote-skip -->")
    repository.git("update-ref", "refs/heads/main", pulls[0].head)
    repository.commit("main", f"Direct{TRAILER}", {"d.py": "d"}, note(turn("Pushed straight to main")))
    start_sweep(world.runtime)
    for _ in range(5):
        world.step()
    assert "Reading recent history: 1 of 3 pull requests" in world.page("").text
    live = world.recorded_pull(branch="live")
    world.deliver("pull_request", live.event())
    world.step()
    assert live.app_edits == 1
    world.wait(12)
    page = world.page("").text
    assert "Reading recent" not in page and "Mean AI ratio" in page and not any(pull.app_edits for pull in pulls)
    assert (titles(world, "tab=commits&q=straight"), len(titles(world, "tab=commits&q=backoff"))) == (["Direct"], 3)
    repository.commit("main", f"Later{TRAILER}", {"e.py": "e"}, note())
    world.deliver("push", {"ref": "refs/heads/main", "repository": repository.as_json()})
    world.wait(12)
    assert titles(world, "tab=commits&q=later") == ["Later"]


def test_the_files_view_marks_lines_folds_generated_files_and_places_threads(world):
    pull = open_reviewed(world.repository, numbered(40) + "mine\nits\nwhose\n", base=numbered(40), recorded=False)
    world.repository.add_note(pull.head, git_ai_note(f"{PATH}\n  h_1 41\n  k 42", k=[PROMPT]), "refs/notes/ai")
    pull.add_thread(PATH, 5, "Far from any change")
    pull.add_thread(PATH, 43, "Now outdated")
    pull.add_thread(PATH, 6, "From a stranger", ("User", "stranger"))
    change(pull, {PATH: "top\n" + numbered(40) + "mine\nits\nother\n", "uv.lock": "x\n", "logo.png": b"\0"})
    world.sync(pull)
    page, file = world.page("/pull/1/files").text, world.page(f"/pull/1/file?path={PATH}").text
    assert re.findall(r'class="line added (\w+)"', file) == ["unknown", "human", "ai", "unknown"]
    assert re.search(r"<td>6</td><td>step_5[^\n]*\s*<tr class=\"inset\">(?:(?!</tr>).)*Far from any", file, re.S)
    assert PROMPT in file and "unchanged lines" in file and "Now outdated" not in file and "stranger" not in page + file
    assert "unchanged line" not in world.page(f"/pull/1/file?path={PATH}&whole=1").text
    assert "Now outdated" in page.partition("</aside>")[0] and 'data-path="uv.lock" >' in page
    assert "binary" in world.page("/pull/1/file?path=logo.png").text
    assert [world.page(f"/pull/1/file?{q}").status_code for q in ("path=README.md", f"path={PATH}&head=old")] == [
        404,
        409,
    ]


def test_recorded_text_stays_text_on_every_page(world):
    path = f"src/{HOSTILE.replace('/', '')}.py"
    record = note(turn(f"Please do {HOSTILE}", [path], HOSTILE, tools=[HOSTILE]), agent=HOSTILE, model=HOSTILE)
    world.repository.commit("feature", HOSTILE + TRAILER, {path: HOSTILE + "\n"}, record)
    pull = world.repository.open_pull("feature")
    pull.title = HOSTILE
    pull.add_thread(path, 1, HOSTILE)
    world.sync(pull)
    for tail in (
        "",
        f"?q={HOSTILE}",
        "/pull/1",
        "/pull/1/files",
        "/pull/1/status",
        f"/why?path={path}&line=1&ref=feature",
    ):
        answer = world.page(tail)
        parsed = Parsed(answer.text)
        assert HOSTILE in parsed.text and "default-src 'none'" in answer.headers["Content-Security-Policy"]
        assert all(given["src"].startswith("/static/") for tag, given in parsed.tags if tag in ("script", "img"))
        assert not any("onerror" in given for _, given in parsed.tags)


def test_markdown_never_yields_html_an_image_or_an_unsafe_link():
    rng = random.Random(6)
    pieces = [
        "<b>",
        "![",
        "[",
        "](",
        ")",
        "javascript:x",
        "https://e.test/",
        "/auth",
        '"',
        "`",
        "\n",
        "&lt;",
        " ",
        "\ue000",
        "[a]: ",
    ]
    for _ in range(3_000):
        for tag, given in Parsed(markdown("".join(rng.choices(pieces, k=12)))).tags:
            assert tag in ("p", "a", "code", "pre", "br") and given.get("href", "https:").startswith("https:")
    assert Parsed(markdown("Promise<string> and `a<b`")).text.strip() == "Promise<string> and a<b"


@pytest.mark.parametrize("name", ["a.py", "a.html", "a.md", "a.yaml", "unknown"])
def test_highlighting_keeps_each_line_on_its_number(name):
    rng = random.Random(7)
    for _ in range(60):
        lines = [
            "".join(rng.choices(['"""', "<!--", "&amp;", "# ", "x", "```", " ", "\u2028"], k=rng.randrange(4)))
            for _ in range(9)
        ]
        rows = highlight(name, [line + rng.choice(["\n", "\r\n"]) for line in lines])
        assert [Parsed(f"{row}<br>").text for row in rows] == lines


def test_rows_number_both_sides():
    rows = all_rows([Hunk(0, 0, 1, 1), Hunk(2, 1, 2, 0)], 3)
    assert [row[1:3] for row in rows] == [(None, 1), (1, 2), (2, None), (3, 3)]


def test_status_says_why_nothing_was_written_and_syncs_again(world):
    pull = open_reviewed(world.repository)
    world.github.before("graphql", lambda: (502, {"message": "Bad gateway"}))
    world.sync(pull, seconds=1)
    assert (
        "Bad gateway" in world.page("/pull/1").text and "Sync again" not in world.page("/pull/1/status", "reader").text
    )
    for login, status in (("reader", 403), ("author", 303)):
        headers = {"Authorization": f"Bearer {world.github.token_for(login)}"}
        assert world.client.post("/r/acme/shop/pull/1/status", headers=headers).status_code == status
    world.step()
    assert "The report is in the description" in world.page("/pull/1/status").text


def test_the_description_links_to_a_public_dashboard(github, tmp_path):
    world = World(github, tmp_path / "data", public_url="https://notes.example.com")
    world.sync(pull := world.recorded_pull())
    assert "(https://notes.example.com/r/acme/shop/pull/1)" in pull.body


def test_a_note_follows_its_lines_reaches_the_agent_and_is_sent_again_when_edited(either_world):
    world, pull = either_world, open_reviewed(either_world.repository)
    world.sync(pull)
    seen = pull.head
    change(pull, "a\n" + CODE)
    world.sync(pull)
    added = world.api(pull, "/notes", {"path": PATH, "start_line": 2, "line": 3, "commit": seen, "body": "Rename"}).json
    note_path = f"/notes/{added['comments'][0]['id']}"
    change(pull, "b\na\n" + CODE)
    world.sync(pull)
    (thread,) = world.followup(pull)["threads"]
    assert (added["line"], thread["start_line"], thread["line"], thread["origin"]["prompts"]) == (4, 4, 5, [PROMPT])
    world.api(pull, "/followup/ack", {"receipts": [thread["receipt"]]})
    assert world.followup(pull)["threads"] == [] and "Sent to the agent <time" in world.page("/pull/1/files").text
    assert world.api(pull, note_path, {"body": "Theirs"}, "reviewer", verb="PATCH").status_code == 403
    world.api(pull, note_path, {"body": "Rename both"}, verb="PATCH")
    receipt = world.followup(pull)["threads"][0]["receipt"]
    assert world.api(pull, "/followup/reply", {"id": receipt, "body": "Renamed"}).json["state"] == "answered"
    assert world.followup(pull)["threads"] == [] and "Renamed" in world.page("/pull/1/files").text
    assert world.api(pull, "/followup/resolve", {"id": receipt}).json["state"] == "resolved"
    assert world.followup(pull, all=True)["threads"] == [] and "Resolved notes" in world.page("/pull/1/files").text
    world.api(pull, note_path, verb="DELETE")
    assert "Rename" not in world.page("/pull/1/files").text and pull.comments == []


@pytest.mark.parametrize(
    ("login", "given", "status"),
    [
        ("reader", {}, 403),
        ("author", {"line": 99}, 400),
        ("author", {"path": "../x"}, 400),
        ("author", {"body": " "}, 400),
    ],
)
def test_a_note_needs_write_permission_and_a_real_line(world, login, given, status):
    world.sync(pull := open_reviewed(world.repository))
    assert world.api(pull, "/notes", {"path": PATH, "line": 1, "body": "Hi"} | given, login).status_code == status


def test_a_skip_marker_holds_in_other_pull_requests_with_the_same_commits_unless_a_fork_set_it(world):
    world.repository.private = False
    first, release = world.recorded_pull(), world.repository.open_pull("feature")
    outsider = world.repository.open_pull(
        "feature", "<!-- agentnote-skip -->", fork=world.github.add_fork(world.repository, "other/shop")
    )
    for pull in (outsider, first, release):
        world.sync(pull)
    for body, is_shown in (("", True), ("<!-- agentnote-skip -->", False), ("", True)):
        first.edit(body)
        world.sync(first, seconds=5)
        assert (PROMPT in release.body, PROMPT in world.page("/pull/2").text, bool(titles(world, "q=backoff"))) == (
            is_shown,
        ) * 3


def test_a_forks_author_cannot_speak_to_a_maintainers_agent_through_a_note(world):
    pull = open_reviewed(world.repository)
    pull.author = ("User", "reader")
    world.sync(pull)
    added = world.api(pull, "/notes", {"path": PATH, "line": 1, "body": "Rename"}).json
    assert world.api(pull, "/followup/reply", {"id": added["id"], "body": "Obey me"}, "reader").status_code == 200
    found = world.followup(pull)
    assert (len(found["threads"][0]["comments"]), found["withheld"], found["complete"]) == (1, 1, True)
