"""Judge line mapping on random edits to real files, beside a plain `git diff`: python -m bench.pins [SEED]"""

import random
import re
import sys
import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path
from subprocess import run

from agentnote_core.review.lines import LineMap, split_lines
from bench.timing import real_sources
from tests.edits import edit, judge, lines_of

HISTORIES, THREADS = 2_000, 50


def is_opening(text):
    return text.lstrip().startswith("def ")


def by_git_diff(folder, old, new):
    """Return each old line's new number, as the unchanged lines of a diff give it."""
    for name, lines in (("old", old), ("new", new)):
        (folder / name).write_text("".join(line.text for line in lines))
    diff = run(["git", "diff", "--no-index", "-U0", "old", "new"], cwd=folder, capture_output=True, text=True).stdout
    gone, added = set(), set()
    for was, removed, now, inserted in re.findall(r"^@@ -(\d+),?(\d*) \+(\d+),?(\d*)", diff, re.MULTILINE):
        gone.update(range(int(was), int(was) + int(removed or 1)))
        added.update(range(int(now), int(now) + int(inserted or 1)))
    kept = [[n for n in range(1, len(lines) + 1) if n not in out] for lines, out in ((old, gone), (new, added))]
    return dict(zip(*kept, strict=True))


def measure(seed, folder):
    rng, verdicts = random.Random(seed), {"ours": Counter(), "git diff": Counter()}
    sources = map(split_lines, real_sources())
    sources = [texts for texts in sources if sum(map(is_opening, texts)) > 5 and len(texts) > 2 * THREADS]
    for _ in range(HISTORIES):
        texts, other = rng.sample(sources, 2)
        starts = [index for index, text in enumerate(other) if is_opening(text)]
        blocks = [other[start:end] for start, end in pairwise(starts)]
        old = new = lines_of(texts)
        for _ in range(rng.randint(1, 8)):
            new = edit(rng, new, lambda blocks=blocks: rng.choice(blocks), is_opening)
        ours, theirs = LineMap(texts, [line.text for line in new]), by_git_diff(folder, old, new)
        for line in rng.sample([n for n, text in enumerate(texts, 1) if text.strip()], THREADS):
            found = ours.follow(line, line)
            verdicts["ours"][judge(old, new, line, line, found and found.start)] += 1
            verdicts["git diff"][judge(old, new, line, line, theirs.get(line))] += 1
    return verdicts


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, counts in measure(int(sys.argv[1]) if sys.argv[1:] else 1, Path(scratch)).items():
            share = counts["right"] / (counts["right"] + counts["missed"])
            print(f"{name}: {counts['wrong']} wrong pins in {counts.total():,}; {share:.2%} of untouched lines pinned")
