"""Model-written notes and chat, against a fake provider."""

import json
import time

import pytest

from agentnote_core.config import parse_config
from tests.fake_model import CHANGE_NOTE, FILE_NOTE, FakeModel, data
from tests.notes import PROMPT, TRAILER, note, turn
from tests.reviewed import CODE, PATH, change, numbered, open_reviewed
from tests.world import World

ON = "explain:\n  enabled: true\n"


@pytest.fixture
def model(github):
    return FakeModel(github)


@pytest.fixture
def settings():
    return {}


@pytest.fixture
def world(request, github, model, tmp_path, settings):
    url = request.getfixturevalue("postgres_url") if getattr(request, "param", None) else None
    world = World(github, tmp_path / "data", database_url=url, **model.settings | settings)
    world.configure(ON)
    yield world
    world.runtime.database.close()


either_database = pytest.mark.parametrize("world", [False, True], indirect=True, ids=["sqlite", "postgresql"])


def explained(world, pull, seconds=3):
    world.sync(pull, seconds=seconds)
    return world.api(pull, "/explanation").json


def failures(found):
    return {failure["path"]: failure["reason"] for failure in found["meta"]["failedFiles"]}


def chat(world, question, path="", **form):
    answer = world.post(f"/pull/1/chat?path={path}", {"question": question, **form})
    world.wait(1)
    return world.page(f"/pull/1/chat?path={path}").text if answer.status_code == 303 else answer.text


@either_database
def test_notes_are_grounded_redacted_labelled_and_kept_out_of_the_description(world, model):
    pull = open_reviewed(world.repository, CODE + 'password = "hunter2hunter2"\n')
    change(pull, {"by_hand.py": "x\n"})
    found = explained(world, pull)
    assert (found["files"][PATH], set(found["change"]), found["meta"]["state"]) == (FILE_NOTE, set(CHANGE_NOTE), "done")
    grounding = {path: (given["basis"], given["departure"]) for path, given in found["meta"]["files"].items()}
    assert grounding == {PATH: ("recorded", "It also logs."), "by_hand.py": ("inferred", "")}
    assert data(model.requests[0])["files"][1]["prompts"] == [PROMPT] and "hunter2" not in json.dumps(model.requests)
    page = world.page("/pull/1/files").text
    assert all(part in page for part in ("Written by a model", "It tries again", "May depart", "Inferred"))
    assert "tries again" not in json.dumps(explained(world, pull) and [pull.body, world.api(pull).json])


@pytest.mark.parametrize(
    ("settings", "config", "body"),
    [
        ({"model": None, "model_url": None}, ON, ""),
        ({}, "", ""),
        ({}, ON, "<!-- agentnote-skip -->"),
        ({}, f"{ON}exclude: [a]", ""),
    ],
)
def test_nothing_is_sent_unless_operator_repository_and_author_all_allow_it(world, model, config, body):
    world.configure(config)
    pull = open_reviewed(world.repository, body=body)
    assert explained(world, pull)["meta"]["state"] == "off"
    assert "No model is set up" in chat(world, "Why?") and model.requests == []


@pytest.mark.parametrize(
    "text",
    [
        "explain: true",
        f"{ON}  exclud: [a]",
        f"{ON}  exclude: a",
        f"{ON}  exclude:\n  - !a/b",
        f"{ON}  exclude: {{a: b}}",
    ],
)
def test_a_mistake_in_the_rules_turns_the_model_off(text):
    config = parse_config(text)
    assert (config.explain, len(config.problems)) == (None, 1)
    assert parse_config("\ufeffExplain:\r\n  Enabled: Yes\r\n  Exclude: ['*.MD', '!A.MD']\r\n").explain == (
        "*.MD",
        "!A.MD",
    )


def test_an_outsiders_push_waits_for_a_maintainer_each_time(world, model):
    pull = open_reviewed(world.repository)
    pull.author = ("User", "reader")
    for calls in (0, 2):
        assert (explained(world, pull)["meta"]["state"], len(model.requests)) == ("needs_maintainer", calls)
        assert [world.post("/pull/1/explanation", {}, login).status_code for login in ("reader", "reviewer")] == [
            403,
            303,
        ]
        assert explained(world, pull)["meta"]["state"] == "done"
        change(pull, f"{calls}\n")


@either_database
def test_only_what_really_changed_is_paid_for(world, model):
    repository, files = world.repository, {f"f{number:02}.py": CODE for number in range(14)}
    repository.commit("main", "Base", files)
    edited = dict.fromkeys(files, CODE + "more\n")
    repository.commit("feature", f"Work{TRAILER}", edited, note(turn(PROMPT, files)))
    explained(world, pull := repository.open_pull("feature"))
    assert [len(paths) for paths in model.explained] == [12, 2]
    repository.commit("main", "Shift", {"f00.py": "top\n" + CODE})
    repository.reset("feature")
    change(pull, edited | {"f00.py": "top\n" + CODE + "more\n"}, f"Work{TRAILER}")
    assert (len(explained(world, pull)["files"]), len(model.requests)) == (14, 3)
    change(pull, {"f03.py": "other\n"})
    explained(world, pull)
    assert model.explained[2:] == [["f03.py"]]
    world.post("/pull/1/explanation", {"force": ""})
    explained(world, pull)
    assert [len(paths) for paths in model.explained[3:]] == [12, 2]
    assert "Notes: 17." in world.run("cache", "status").stdout and "deleted: 0" in world.run("cache", "prune").stdout
    assert "deleted: 17" in world.run("cache", "clear").stdout and len(explained(world, pull)["files"]) == 14


def test_notes_show_as_each_batch_lands_and_a_stale_run_overwrites_nothing(world, model):
    pull = open_reviewed(world.repository)
    change(pull, {f"f{number}.py": "x\n" for number in range(12)})
    world.deliver("pull_request", pull.event())
    world.step()
    world.step_model()
    found = world.api(pull, "/explanation").json
    assert (found["meta"]["state"], len(found["files"])) == ("running", 12)
    assert "being written" in world.page(f"/pull/1/file?path={PATH}").text

    def push_meanwhile(answer):
        change(pull, "rewritten\n")
        world.deliver("pull_request", pull.event())
        world.step()
        return {"files": [answer["files"][0] | {"what": "Of the old push."}]}

    model.next = [push_meanwhile]
    world.step_model()
    assert world.api(pull, "/explanation").json["files"] == {}
    assert explained(world, pull)["files"][PATH] == FILE_NOTE


def test_an_excluded_file_stays_on_the_page_and_out_of_the_input_name_included(world, model):
    world.configure(f"{ON}  exclude: ['vault/**', '!vault/open.txt']")
    files = {
        PATH: "load('../vault/plans.txt', build)  # plans.txt-based\n",
        "vault/build": "TOP\n",
        "vault/plans.txt": "TOP\n",
        "vault/open.txt": "o\n",
        "vault/秘 密.txt": "TOP\n",
        ".env": "TOP\n",
    }
    record = note(turn("Read plans.txtと秘 密.txt at start-up, please", files))
    world.repository.commit("feature", f"Use vault/plans.txt.{TRAILER}", files, record)
    found = explained(world, world.repository.open_pull("feature"))
    chat(world, "What changed?")
    sent = json.dumps(model.requests, ensure_ascii=False)
    assert sorted(found["files"]) == [PATH, "vault/open.txt"] and not any(
        word in sent for word in ("plans", "TOP", "秘", ".env")
    )
    assert ", build)" in sent and "kept from the model" in world.page("/pull/1/file?path=vault/plans.txt").text
    chat(world, "And this?", "vault/plans.txt")
    assert "TOP" in json.dumps(model.requests[-1])


def test_each_bad_note_fails_alone_with_its_reason(world, model):
    pull = open_reviewed(world.repository)
    change(pull, dict.fromkeys("abcd", "x\n"))
    good = FILE_NOTE | {"what": "Use password=hunter2hunter2 <img src=x> \0"}
    given = [("a", {"title": "x" * 161}), ("b", {}), ("b", {}), ("c", {"extra": 1}), ("../other", {}), (PATH, {})]
    model.next = [lambda _: {"files": [7, *({"path": path, **good, **more} for path, more in given)]}]
    found = explained(world, pull)
    reasons = {"a": "title", "b": "2 notes", "c": "extra", "d": "no note", "../other": "not asked for"}
    assert list(found["files"]) == [PATH] and all(reasons[path] in why for path, why in failures(found).items())
    assert (
        len(failures(found)) == 5
        and "hunter2" not in json.dumps(found)
        and "<img src=x" not in world.page("/pull/1/files").text
    )
    world.post("/pull/1/explanation", {})
    assert (failures(explained(world, pull)), model.explained[-1]) == ({}, list("abcd"))


@pytest.mark.parametrize("settings", [{"model_seconds": 0.5}])
@pytest.mark.parametrize(
    ("faults", "reason"),
    [
        ([lambda _: '{"files": [{'], "not a JSON object"),
        ([lambda _: (200, {"choices": []})], "not a chat completion"),
        ([lambda _: (401, {"error": "a key for tests"})], "check AGENTNOTE_MODEL_KEY"),
        ([lambda answer: time.sleep(1.2) or answer] * 3, "within 0.5 s"),
        ([lambda _: (429, {}, {"Retry-After": "20"})] * 2, None),
        (
            [
                lambda _: (400, {"error": "response_format is not supported"}),
                lambda answer: f"```json\n{json.dumps(answer)}\n```",
            ],
            None,
        ),
    ],
)
def test_a_failing_provider_costs_only_its_notes(world, model, faults, reason):
    model.next, pull = list(faults), open_reviewed(world.repository)
    found = explained(world, pull, seconds=45)
    assert reason in failures(found)[PATH] if reason else found["files"] == {PATH: FILE_NOTE}
    assert (found["meta"]["state"], PROMPT in pull.body, "a key" in json.dumps(found)) == ("done", True, False)


def test_a_large_patch_goes_as_an_excerpt_and_a_larger_change_is_refused(world, model):
    pull = open_reviewed(world.repository, numbered(12_000))
    explained(world, pull)
    (file,) = data(model.requests[0])["files"]
    assert (file["patch_is_an_excerpt"], file["patch"].count("\n")) == (True, 179)
    change(pull, {f"f{number}.py": numbered(7_000, f"s{number}") for number in range(19)})
    meta = explained(world, pull)["meta"]
    assert (meta["state"], "2,000,000 bytes" in meta["problem"], len(model.requests)) == ("refused", True, 2)


@either_database
@pytest.mark.parametrize("settings", [{"model_daily_tokens": 9_000}])
def test_unreported_usage_is_not_zero_and_counts_towards_the_daily_cap(world, model):
    world.now += 86_400 - world.now % 86_400 + 60
    model.usage, pull = None, open_reviewed(world.repository)
    meta = explained(world, pull)["meta"]
    assert "cap of 9,000" in meta["problem"] and meta["usage"]["notes"]["input"] == {
        "tokens": None,
        "state": "unavailable",
    }
    assert "cap of 9,000" in chat(world, "Why?")
    model.usage = {"prompt_tokens": 50, "completion_tokens": 5}
    world.wait(2 * 86_400, step=86_400)
    chat(world, "Why?")
    usage = explained(world, pull)["meta"]["usage"]
    assert [usage[name]["input"] for name in ("notes", "chat", "both")] == [
        {"tokens": 50, "state": "partial"},
        {"tokens": 50, "state": "complete"},
        {"tokens": 100, "state": "partial"},
    ]
    assert usage["chat"]["cache_read"]["state"] == "unavailable"


@pytest.mark.parametrize("settings", [{"model": None, "model_url": None}])
def test_uploaded_notes_need_no_model_and_hold_for_their_head(world):
    world.sync(pull := open_reviewed(world.repository))
    notes = {"change": CHANGE_NOTE, "files": {PATH: FILE_NOTE, "other.py": FILE_NOTE}}
    tries = [
        (notes, "reader"),
        (notes | {"head_sha": "1" * 40}, "author"),
        ({"files": {PATH: {}}}, "author"),
        (notes, "author"),
    ]
    answers = [world.api(pull, "/explanation", body, login, verb="PUT") for body, login in tries]
    assert [answer.status_code for answer in answers] == [403, 409, 400, 200] and "title" in answers[2].text
    assert list(failures(answers[3].json)) == ["other.py"] and "author&#39;s agent" in world.page("/pull/1/files").text
    change(pull, "new\n")
    found = explained(world, pull)
    assert (found["files"], "earlier push" in found["meta"]["problem"]) == ({}, True)


@either_database
def test_chat_checks_citations_and_goes_stale_with_the_head(world, model):
    pull = open_reviewed(world.repository)
    change(pull, {"other.py": "OTHER\n"})
    explained(world, pull)
    cited = [(PATH, 2, 3), (PATH, 12, 13), ("other.py", 1, 1), ("README.md", 1, 1), (PATH, True, 2)]
    citations = [dict(zip(("path", "startLine", "endLine"), entry, strict=True)) for entry in cited]
    model.next = [lambda answer: answer | {"citations": citations}]
    page = chat(world, "First? token=hunter2hunter2", PATH)
    assert f"{PATH}:2-3" in page and "4 citations" in page and "<strong>retries</strong>" in page
    sent = json.dumps(model.requests[-1])
    assert "3 +step_3" in sent and "OTHER" not in sent and "hunter2" not in sent
    chat(world, "Second?", PATH)
    assert (
        "First?" in json.dumps(model.requests[-1])
        and "First?" not in world.page(f"/pull/1/chat?path={PATH}", "reviewer").text
    )
    change(pull, "new\n")
    explained(world, pull)
    assert "is stale" in chat(world, "Third?", PATH) and "First?" not in json.dumps(model.requests[-1])
    assert world.page("/pull/1/chat", "reader").status_code == 403
    pull.edit("<!-- agentnote-skip -->")
    assert explained(world, pull)["files"] == {}


def test_chat_can_be_cancelled_and_retried_and_says_when_it_trims(world, model):
    explained(world, open_reviewed(world.repository))
    model.next = [lambda answer: world.post("/pull/1/chat", {"cancel": ""}) and answer, lambda _: (500, {})]
    page = chat(world, "Why?")
    assert "Cancelled" in page and "Retry</button>" in page and "retries</strong>" not in page
    assert "answered 500" in chat(world, "Why?")
    pages = [chat(world, "long " * 4_500) for _ in range(6)]
    assert ["did not see the first 1 question" in page for page in pages[-2:]] == [False, True]
    assert "24 KiB" in chat(world, "long " * 5_000)


def test_turning_it_off_holds_for_a_closed_pull_request_that_nothing_synced(world, model):
    pull = open_reviewed(world.repository)
    pull.state = "CLOSED"
    explained(world, pull)
    world.configure("explain: {enabled: false}")
    world.api(pull, "/explanation/refresh", {"force": True})
    world.wait(15)
    assert (model.requests, world.api(pull, "/explanation").json["meta"]["state"]) == ([], "off")
