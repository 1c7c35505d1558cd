"""Split text into search terms, alike for both databases. Unspaced scripts go by characters and pairs of them."""

import re
import unicodedata
from collections.abc import Iterable

MAX_QUERY_TERMS = 32

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
_RUN = re.compile(f"[{_UNSPACED}]+")
_WORD = re.compile(f"[^\\W_{_UNSPACED}]+")
_HUMP = re.compile(r"[A-Z][a-z]{2,}")
_LONGEST_TERM = 40
# PostgreSQL keeps at most 1 MB of them for one document.
_MOST_BYTES = 600_000


def fold_case(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def document_terms(texts: Iterable[str]) -> list[str]:
    text = "\n".join(texts)
    folded = fold_case(text)
    runs = [] if folded.isascii() else _RUN.findall(folded)
    words = dict.fromkeys([*_WORD.findall(folded), *map(str.lower, _HUMP.findall(text))])
    terms = [*(word[:_LONGEST_TERM] for word in words), *dict.fromkeys("".join(runs)), *_pairs(runs)]
    return " ".join(dict.fromkeys(terms)).encode()[:_MOST_BYTES].decode(errors="ignore").split()


def query_terms(query: str) -> dict[str, bool]:
    """Return the terms that must all be there, and for each whether a word may also go on after it."""
    folded = fold_case(query)
    runs = _RUN.findall(folded)
    terms = {word[:_LONGEST_TERM]: len(word) > 2 for word in _WORD.findall(folded)}
    terms |= dict.fromkeys([*(run for run in runs if len(run) == 1), *_pairs(runs)], False)
    return dict(list(terms.items())[:MAX_QUERY_TERMS])


def _pairs(runs: list[str]) -> list[str]:
    return [run[index : index + 2] for run in runs for index in range(len(run) - 1)]
