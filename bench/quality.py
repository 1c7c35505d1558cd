"""Measure the hidden context over a repository of pull requests: python -m bench.quality REPOSITORY

Pull request N is `refs/pull/N/head`, from the branch `base-N` if there is one and else from the default branch.
The measures read the rendered text and git's own line counts, and share no rule with the code that they judge.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

from agentnote_core.config import Config
from agentnote_core.git.checkout import Checkout
from agentnote_core.report.markdown import render_report
from tests.fake_github.state import NOTES, git

BOILERPLATE = re.compile(
    r"<[a-z_-]+[ >]|\[Request interrupted|This session is being continued|https?://\S+$|[$/][\w:-]+$"
)
SHORT_BYTES = 16


def noisy_prompts(context):
    lines = [line.strip() for line in context.splitlines()]
    seen, noisy = set(), []
    for before, line in zip(["", *lines], lines, strict=False):
        if line.startswith("- Prompt:"):
            prompt = line.removeprefix("- Prompt:").strip("` ")
            unexplained = len(prompt.encode()) < SHORT_BYTES and not before.startswith("- Context:")
            if unexplained or prompt in seen or BOILERPLATE.match(prompt):
                noisy.append(prompt)
            seen.add(prompt)
    return len(seen), noisy


def recorded_ai_files(repository, revisions):
    notes = git(repository, "log", f"--notes={NOTES}", "--format=%N", revisions)
    files = set(re.findall(r'"path":\s*"([^"]+)",\s*"by_ai":\s*true', notes))
    return files.union(*map(json.loads, re.findall(r'"files_by_ai":\s*(\[.*?\])\s*[,}]', notes, re.S)))


def largest_commit(repository, revisions):
    log = git(repository, "log", "--no-merges", "--shortstat", "--format=%x01%H", revisions).split("\x01")[1:]
    return max(log, key=lambda entry: sum(map(int, re.findall(r"(\d+) (?:insertion|deletion)", entry))))[:7]


def measure(repository):
    checkout, totals, longest = Checkout(repository), Counter(), Counter()
    refs = git(repository, "for-each-ref", "--format=%(refname)").split()
    for head in filter(re.compile(r"refs/pull/\d+/head").fullmatch, refs):
        base = f"refs/heads/base-{head.split('/')[2]}"
        report = checkout.report(base if base in refs else None, head)
        if not report.records:
            continue
        compact, full = (
            render_report(report, Config(prompt_detail=d), notes_overdue=True) for d in ("compact", "full")
        )
        context = re.search(r"<!-- agentnote-reviewer-context.*?-->", compact, re.S)[0]
        revisions = f"{report.base}..{report.head}"
        files = recorded_ai_files(repository, revisions)
        prompts, noisy = noisy_prompts(context)
        totals.update(
            pulls=1,
            files=min(len(files), 40),
            named=min(sum(f"`{path}`" in context for path in files), 40),
            largest=f"Commit: {largest_commit(repository, revisions)}" in context,
            prompts=prompts,
            noisy=len(noisy),
        )
        longest |= Counter(context=len(context), compact=len(compact), full=len(full))
        for prompt in noisy:
            print(f"{head}: noise: {prompt!r}")
    return totals, longest


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    totals, longest = measure(Path(sys.argv[1]))
    if not totals:
        sys.exit("No pull request with a record was found.")
    print(f"AI-touched files named: {totals['named']} of {totals['files']}")
    print(f"Largest commit named: in {totals['largest']} of {totals['pulls']} recorded pull requests")
    print(f"Noise: {totals['noisy']} of {totals['prompts']} prompts")
    print("Longest, in characters: " + ", ".join(f"{name} {length:,}" for name, length in longest.items()))
