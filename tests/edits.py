"""Random edit histories with known answers: every line carries an identity that the edits keep or drop."""

import itertools
from dataclasses import dataclass

_identities = itertools.count()


@dataclass(frozen=True)
class Line:
    text: str
    identity: int


def lines_of(texts):
    """Blank lines share one identity: nobody can say which of two was deleted."""
    return [Line(text, next(_identities) if text.strip() else -1) for text in texts]


def statement(rng, indent):
    common = ["return None", "count += 1", "log.debug(state)", "flush()"]
    text = rng.choice(common) if rng.random() < 0.25 else f"value_{rng.randrange(10**6)} = read({rng.randrange(99)})"
    return f"{' ' * indent}{text}\n"


def function(rng, braces):
    """About a third of the lines are repeated ones: blanks, closers, `else` and stock statements."""
    opens, closes = (" {\n", ["}\n"]) if braces else (":\n", [])
    texts = [f"def step_{rng.randrange(10**6)}(state){opens}"]
    for _ in range(rng.randint(1, 5)):
        if rng.random() < 0.3:
            texts += [f"    if state.flag_{rng.randrange(10**6)}{opens}", statement(rng, 8)]
            if rng.random() < 0.4:
                texts += ["    } else {\n" if braces else "    else:\n", statement(rng, 8)]
            texts += [f"    {closer}" for closer in closes]
        else:
            texts.append(statement(rng, 4))
    return [*texts, "    return None\n", *closes, "\n"]


def program(rng, braces):
    return lines_of(text for _ in range(rng.randint(8, 25)) for text in function(rng, braces))


def edit(rng, lines, new_block, is_opening):
    """Return the lines after one edit: of a line, or of a whole block."""
    starts = [index for index, line in enumerate(lines) if is_opening(line.text)] + [len(lines)]
    inner = [index for index, line in enumerate(lines) if _is_simple(lines, index)]
    kind = rng.choice(["insert", "delete", "change", "add block", "drop block", "replace block", "move block"])
    if "block" not in kind and inner:
        at = rng.choice(inner)
        fresh = lines_of([statement(rng, _indent(lines[at].text))]) if kind != "delete" else []
        return lines[:at] + fresh + lines[at + (kind != "insert") :]
    if len(starts) < 3:
        return lines
    start, end = rng.choice(list(itertools.pairwise(starts)))
    if kind == "move block":
        to = rng.choice(starts)
        rest = lines[:start] + lines[end:]
        to = to if to <= start else to - (end - start)
        return rest[:to] + lines[start:end] + rest[to:]
    fresh = lines_of(new_block()) if kind != "drop block" else []
    return lines[:start] + fresh + lines[start if kind == "add block" else end :]


def judge(old, new, start, end, found):
    """Say what `found`, a first line or None, is for lines start..end: right, wrong, missed or rightly refused.

    A line deleted and typed again in the same block is an edit that was reverted, and the same line to any reader.
    """
    place = {line.identity: index for index, line in enumerate(new)}
    first = place.get(old[start - 1].identity)
    untouched = first is not None and new[first : first + end - start + 1] == old[start - 1 : end]
    if found is None:
        return "missed" if untouched else "refused"
    if untouched and found == first + 1:
        return "right"
    known = {line.identity for line in old}
    pairs = list(zip(range(start - 1, end), range(found - 1, len(new)), strict=False))
    retyped = all(
        old[was] == new[now]
        or (
            old[was].identity not in place
            and new[now].identity not in known
            and old[was].text == new[now].text
            and _header(old, was) == _header(new, now)
        )
        for was, now in pairs
    )
    return "retyped" if retyped else "wrong"


def _indent(text):
    return len(text) - len(text.lstrip())


def _is_simple(lines, index):
    """An indented line that neither opens nor closes a block."""
    text, after = lines[index].text, lines[index + 1].text if index + 1 < len(lines) else ""
    return text.startswith(" ") and text.strip()[:1] not in ")]}" and _indent(after) <= _indent(text)


def _header(lines, index):
    above = (line for line in reversed(lines[:index]) if line.text.strip())
    return next((line for line in above if _indent(line.text) < _indent(lines[index].text)), None)
