"""What the report and its hidden context say."""

import json
import random
import re
from hashlib import sha1

import pytest

from agentnote_core.config import Config
from agentnote_core.provenance.formats.agent_note import parse_note
from agentnote_core.provenance.generated import Exclusions
from agentnote_core.provenance.model import Change, Commit
from agentnote_core.report.markdown import render_report
from agentnote_core.report.model import Report, Sizes
from agentnote_core.report.paths import Kind, kind_of, module_of
from agentnote_core.report.prompts import Shape, excerpt, read_prompt
from tests.notes import note, turn


def build(*entries, **options):
    """Each entry is a subject, the lines it changed in each file, and a note or None."""
    commits, sizes = [], Sizes(all_files=True)
    for subject, lines, recorded in entries:
        sha, record = sha1(subject.encode()).hexdigest(), recorded and parse_note(json.dumps(recorded).encode())
        commits.append(Commit(sha, subject, tuple(Change(path, "M") for path in lines), record=record))
        sizes.commits[sha] = sum(lines.values())
        for path, count in lines.items():
            sizes.files[path] = sizes.files.get(path, 0) + count
    return Report("base", "head", tuple(commits), sizes=sizes, **options)


def asked(subject, lines, prompt=None):
    return subject, lines, note(turn(prompt or f"Build the part called {subject}", lines, f"I built {subject}."))


def render(report, detail="compact", room=None):
    return render_report(report, Config(prompt_detail=detail), notes_overdue=False, room=room)


def context(*entries, **options):
    return hidden(render(build(*entries, **options)))


def hidden(text):
    return re.search(r"<!-- agentnote-reviewer-context.*?-->", text, re.S)[0]


def focus(*entries, **options):
    return context(*entries, **options).split("Review focus:")[1].split("Author intent signals:")[0]


def test_the_request_behind_most_of_the_change_leads_and_generated_lines_count_little():
    text = context(
        asked("bundle", {"dist/app.js": 3000, "package-lock.json": 2000}),
        asked("importer", {"src/importer.py": 400}),
        asked("feedback", {"src/importer.py": 4}),
    )
    assert re.findall(r"- Commit: \w+ `(\w+)`", text) == ["importer", "bundle", "feedback"]
    assert "- Prompt: `Build the part called importer`\n    Files: `src/importer.py`\n    Agent said: `I built" in text


def test_the_largest_commit_and_a_small_correction_survive_among_many():
    many = [asked(f"part{n}", {f"src/part{n}.py": 50}) for n in range(60)]
    correction = asked("switch", {"src/part3.py": 2}, "Use a queue instead of sleeping")
    text = context(*many[:30], ("huge", {"src/huge.py": 900}, None), correction, *many[30:])
    assert "`huge` (31 of 62, 900 lines, no record)" in text
    assert "`Use a queue instead of sleeping`\n    Reworked: `src/part3.py`" in text
    assert "(Left out: " in text


def test_a_go_ahead_comes_only_after_what_it_agreed_to():
    offer = turn("Could a retry charge the customer twice?", response="It could. Shall I add a key?\nCheers!")
    other = turn("Which gateway version do we call?", response="The second.\nCheers!")
    text = context(("key", {"a.py": 9}, note(other, offer, turn("y", ["a.py"]))))
    assert "- Context: the agent had said `It could. Shall I add a key?`\n  - Prompt: `y`" in text
    assert "Prompt:" not in context(("key", {"a.py": 9}, note(turn("y", ["a.py"]))))


def test_repeats_boilerplate_and_links_are_not_prompts():
    request, link = turn("Split the parser into two modules", ["a.py"]), "https://github.com/o/r/pull/8#discussion_r12"
    text = context(
        ("one", {"a.py": 9, "b.py": 9}, note(request, turn("<skill>\nlong text</skill>", ["b.py"]))),
        ("two", {"a.py": 5, "c.py": 3}, note(request, turn(link, ["c.py"]))),
    )
    assert re.findall("- Prompt: (.*)", text) == ["`Split the parser into two modules`"]
    assert "Files: `a.py`, `b.py`" in text
    assert f"- Context: a response to the review comment at `{link}`" in text


@pytest.mark.parametrize(
    ("shape", "prompts"),
    [
        (
            Shape.GO_AHEAD,
            ["y", "Yes please, go ahead and do that!", "sí, hazlo", "はい、お願いします", "好的，继续", "네", "👍"],
        ),
        (
            Shape.REQUEST,
            [
                "Add dark mode",
                "<my-button> loses focus on click",
                "ログイン画面に検証を追加して",
                "把缓存改成按用户隔离",
            ],
        ),
        (Shape.BOILERPLATE, ["<turn_aborted>\ncut", "[Request interrupted by user]", "<new_tag>a b c d</new_tag>", ""]),
        (Shape.COMMAND, ["$review", "<command-name>/review</command-name><command-args></command-args>"]),
        (Shape.LINK, ["https://example.com/spec"]),
    ],
)
def test_prompts_are_told_apart_in_any_language(shape, prompts):
    assert [read_prompt(prompt).shape for prompt in prompts] == [shape] * len(prompts)


def test_what_was_typed_around_a_paste_or_an_injected_block_is_kept():
    assert read_prompt("<ide_opened_file>a.py</ide_opened_file>\nRename the cache").text == "Rename the cache"
    assert excerpt("Traceback line\n" * 99 + "Why does startup crash?", 80).endswith("… Why does startup crash?")


def test_forty_files_are_named_in_full_and_the_rest_by_folder():
    lines = {f"services/billing/handlers/file{n}.go": 100 - n for n in range(55)}
    text = context(asked("all", lines))
    assert [f"`{path}`" in text for path in lines] == [True] * 40 + [False] * 15
    assert "15 more by AI in `services/billing/handlers/`" in text


@pytest.mark.parametrize(
    ("path", "kind", "module"),
    [
        ("src/shop/cart.py", Kind.SOURCE, "src/shop"),
        ("internal/auth/token_test.go", Kind.TEST, "internal/auth"),
        ("crates/parser/Cargo.toml", Kind.DEPENDENCY, "crates/parser"),
        ("feature/login/src/androidTest/kotlin/a/Login.kt", Kind.TEST, "feature/login"),
        ("api/src/main/resources/db/migration/V2__add.sql", Kind.MIGRATION, "api"),
        ("Sources/Feed/FeedView.swift", Kind.SOURCE, "Sources/Feed"),
        ("terraform/modules/vpc/main.tf", Kind.INFRASTRUCTURE, "terraform/modules/vpc"),
        ("dist/package.json", Kind.DEPENDENCY, "dist"),
    ],
)
def test_areas_suit_each_kind_of_repository(path, kind, module):
    assert (kind_of(path), module_of(path)) == (kind, module)


def test_focus_names_what_the_evidence_shows():
    unasked = note(turn("Build the cart page", ["cart.py"]), files=["cart.py", "extra.py"])
    text = focus(
        ("one", {"cart.py": 50, "extra.py": 5}, unasked),
        ("two", {"cart.py": 2, "go.mod": 1}, note(turn("Bump the module version", ["go.mod"]), by_hand=["cart.py"])),
        ("three", {".github/workflows/ci.yml": 3}, None),
    )
    assert "no recorded request accounts for it: `extra.py`." in text
    assert "no test file did: `cart.py`, `extra.py`." in text
    assert "edited by hand: `cart.py`." in text
    assert "CI workflow changed: `.github/workflows/ci.yml`." in text
    assert "Dependency or build file changed: `go.mod`." in text
    assert "for 1 commit (about 5% of the change)" in text


def test_focus_claims_nothing_that_the_evidence_does_not_show():
    without_links = note(turn("Build the cart page"), files=["cart.py", "test_cart.py"])
    assert focus(("one", {"cart.py": 50, "test_cart.py": 5}, without_links)).count("\n- ") == 1


def test_only_the_default_branch_or_a_known_path_makes_a_file_skippable():
    lines = dict.fromkeys(["api/client.py", "api/keep.py", "auth.py", "go.mod", ".github/workflows/ci.yml"], 5)
    recorded = note(turn("Regenerate the API client", lines))
    for file in recorded["files"]:
        file["generated"] = True
    rules = "\ufeffapi/** linguist-generated\r\napi/keep.py -linguist-generated\n"
    rules += "*.yml linguist-generated=true\ngo.* linguist-generated"
    text = focus(("one", lines, recorded), marked_generated=tuple(Exclusions(rules).generated(lines)))
    assert "can be skipped: `api/client.py`.\n" in text


def test_the_report_opens_with_visible_text_and_names_every_agent():
    second = ("two", {"b.py": 5}, note(turn("Cache the price list", ["b.py"]), agent="codex", model="gpt-5.4"))
    start = render(build(asked("cart", {"a.py": 50}), second)).split("<!--")[0]
    assert re.search(r"What was asked.*called cart` → `a.py`.*Look first.*by files, not lines", start, re.S)
    assert "**Model:** `claude-sonnet-4-6` (Claude Code), `gpt-5.4` (Codex)" in start


def test_full_shows_the_prompts_that_compact_leaves_out():
    report = build(("one", {"a.py": 5}, note(turn("Build the cart page", ["a.py"]), turn("thanks, push it"))))
    assert ["thanks, push it" in render(report, detail) for detail in ("compact", "full")] == [False, True]


@pytest.mark.parametrize("seed", range(25))
def test_any_report_keeps_to_its_sizes(seed):
    rng = random.Random(seed)

    def text(most):
        return "".join(rng.choices(["word ", "語", "`", "-->", "\n", "fixes #1 ", "|"], k=rng.randrange(most)))

    entries = []
    for number in range(rng.choice([1, 4, 40])):
        folder = "deep/" * rng.choice([0, 3, 50])
        lines = {f"m{rng.randrange(30)}/{folder}f{n}.py": rng.randrange(99) for n in range(rng.choice([1, 9, 60]))}
        turns = [turn(text(900), rng.sample(list(lines), 1), text(900)) for _ in range(rng.choice([1, 5]))]
        entries.append((f"{number} {text(60)}", lines, note(*turns, files=list(lines))))
    report = build(*entries)
    for detail, room in [("compact", 20_000), ("full", 61_000), ("full", rng.randrange(3_000, 20_000))]:
        rendered = render(report, detail, room)
        assert len(rendered) <= room
        assert len(hidden(rendered)) <= 6_000
        assert "Commit:" in hidden(rendered)
