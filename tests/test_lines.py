import random
from collections import Counter

import pytest

from agentnote_core.review.lines import LineMap, Span, split_lines
from tests.edits import edit, function, judge, program

PLAIN = "one\ntwo\nthree\nfour\nfive\n"
A = "def first():\n    load()\n    return None\n\n"
B = "def second():\n    save()\n    return None\n\n"
C = "def third():\n    send()\n    return None\n\n"


def follow(old, new, start, end=None):
    return LineMap(split_lines(old), split_lines(new)).follow(start, end or start)


def braced(text):
    return text.replace("():", "() {").replace("None\n\n", "None\n}\n")


@pytest.mark.parametrize(
    ("new", "lines", "expected"),
    [
        ("a\nb\n" + PLAIN, (3, 3), Span(5, 5)),
        (PLAIN.replace("one\n", ""), (3, 3), Span(2, 2)),
        (PLAIN.replace("two", "2").replace("four", "4"), (3, 3), Span(3, 3)),
        (PLAIN.replace("one", "1").replace("five", "5"), (2, 4), Span(2, 4)),
        (PLAIN.replace("three", "3"), (3, 3), None),
        (PLAIN.replace("three", "three "), (3, 3), None),
        (PLAIN.replace("three", "  three"), (3, 3), None),
        (PLAIN.replace("three", "3"), (2, 4), None),
        (PLAIN.replace("three", "three\nmore"), (2, 4), None),
        ("\ufeffnew\r\n" + PLAIN.replace("\n", "\r\n").rstrip(), (1, 5), Span(2, 6)),
        ("if x:\n" + PLAIN.replace("\n", "\n  ").replace("one", "  one"), (2, 3), Span(3, 4, inferred=True)),
        ("", (1, 1), None),
        (PLAIN, (5, 6), None),
    ],
)
def test_lines_are_followed_only_while_unchanged(new, lines, expected):
    assert follow(PLAIN, new, *lines) == expected


@pytest.mark.parametrize("style", [str, braced])
@pytest.mark.parametrize(
    ("old", "new", "line", "expected"),
    [
        (A + B, A, 7, None),
        (A + B, A, 3, 3),
        (A + B, B, 3, None),
        (A + B, B, 7, 3),
        (A + B + C, A + C, 7, None),
        (A + B, A + C, 7, None),
        (B, C, 3, None),
        (A, B + A + C, 3, 7),
        (A, A + A.replace("first", "copy"), 3, 3),
        (A, A.replace("first", "copy") + A, 3, 7),
        (A + B + C, B + C + A, 3, 11),
        (A + B, A + B.replace("second", "renamed"), 7, 7),
        (A + B, A + B.replace("second()", "second(x, y)").replace("save", "keep"), 7, 7),
    ],
)
def test_a_comment_never_lands_on_a_twin(style, old, new, line, expected):
    found = follow(style(old), style(new), line)
    assert (found and found.start) == expected


def test_a_moved_block_is_marked_inferred_and_a_lone_line_is_not_followed():
    assert follow(A + B + C, B + C + A, 2) == Span(10, 10, inferred=True)
    assert follow(PLAIN, PLAIN.replace("one\n", "") + "one\n", 1) is None


def test_one_of_two_equal_neighbours_is_not_guessed():
    assert follow("a\nx\nx\nb\n", "a\nx\nb\n", 2) is None
    assert follow("a\nx\nx\nb\n", "new\na\nx\nx\nb\n", 3) == Span(4, 4)


def test_a_blank_line_goes_with_the_code_beside_it():
    assert [follow(A + B, new, 4) for new in (C + A + B, B, C)] == [Span(8, 8), None, None]


def test_a_file_with_no_unique_line_is_followed_across_a_change_at_its_start():
    assert follow("x\n" * 50_000, "new\n" + "x\n" * 50_000, 100, 2_100) == Span(101, 2_101)


def test_only_line_feeds_end_a_line():
    assert split_lines("a\x0cb\u2028c\rd\r\ne") == ["a\x0cb\u2028c\rd\r\n", "e"]


def test_no_wrong_pin_in_ten_thousand_and_nearly_every_untouched_line_pinned():
    rng, verdicts = random.Random(4), Counter()
    for history in range(500):
        braces = bool(history % 2)
        old = new = program(rng, braces)
        for _ in range(rng.randint(1, 6)):
            new = edit(rng, new, lambda braces=braces: function(rng, braces), lambda text: text.startswith("def "))
        line_map = LineMap([line.text for line in old], [line.text for line in new])
        for start in rng.sample([n for n, line in enumerate(old[:-4], 1) if line.text.strip()], 20):
            end = start + rng.choice([0, 0, 0, 1, 4])
            found = line_map.follow(start, end)
            verdicts[judge(old, new, start, end, found and found.start)] += 1
    assert (verdicts.total(), verdicts["wrong"]) == (10_000, 0)
    assert verdicts["refused"] > 300
    assert verdicts["right"] >= 0.99 * (verdicts["right"] + verdicts["missed"])
