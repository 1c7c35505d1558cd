"""Remove secrets, home folder names and invisible characters from recorded text."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from kingfisher_sdk import Scanner

REDACTED = "[REDACTED]"

_TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
# Controls, direction overrides and tag characters hide text from a person while a model still reads it.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060\u2066-\u2069\ufeff\U000e0000-\U000e007f]"
)
_LINE_BREAK = re.compile("\r\n?|[\u2028\u2029]")
_HALF_PAIR = re.compile("[\ud800-\udfff]")

_HOME = re.compile(
    r"""
      (?<![\w.]) (?:[A-Za-z]:)? \\+ (?i:Users) \\+ (?: [^\\/\n"'`]{1,40}(?=\\) | [\w.@-]+ )
    | (?<![\w.]) (?: [A-Za-z]:/(?i:Users) | (?:/mnt|/cygdrive)?/[A-Za-z]/Users | (?:/System/Volumes/Data)?/Users )
      / (?: [\w.@-]+(?:\\?[ ][A-Z][\w.-]*){1,2}(?=/) | [A-Za-z0-9_.@-]*[A-Za-z0-9_] | \w+ )
    | (?: (?<![\w.\])}]) | (?<=\\[nt]) ) (?:/var|/usr|/export)?/(?:home|Users) / (?: [A-Za-z0-9_.@-]*[A-Za-z0-9_] | \w+ )
    | (?<=\\) home \\+ [\w.-]+
    | (?<=/) (?:[A-Z]-)? -(?:Users|home)- [A-Za-z0-9_.]+  # a path flattened into a folder name, as agents do
    """,
    re.VERBOSE,
)

# Kinds that the scanner's rules leave alone. Group 1 is the secret.
_URL_PASSWORD = re.compile(r"://[^\s/:@]{0,256}:([^\s/]{1,1024}|(?!\d+/)[^\s@]{1,256})@(?=[\w\[])")
_URL_TOKEN = re.compile(r"://([\w.~%-]{20,1024})@(?=\w)")
_PRIVATE_KEY = re.compile(
    r"(-----BEGIN[A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END[A-Z ]{0,40}-----|\Z))", re.S
)
_PREFIXED = re.compile(
    r"((?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Z0-9])|gh[pousr]_[A-Za-z0-9][\w.-]{28,}\w|github_pat_\w{30,}"
    r"|(?<![A-Za-z0-9])sk-(?=[\w-]{0,80}\d)(?=[\w-]{0,80}[A-Z])[\w-]{20,}|eyJ[\w-]{8,512}\.eyJ[\w-]{8,}\.[\w-]*)",
    re.ASCII,
)
# Matched against lower-cased text, which is several times faster than ignoring case.
_AUTHORIZATION = re.compile(r"(?:bearer|authorization[\"']?: *[\"']?(?:basic|token)) +([\w.~+/=-]{12,})")
_CURL_USER = re.compile(r"curl [^\n]{0,300}?(?:-u|--user)[ =][\"']?[^\s:]{1,100}:([^\s\"']+)")
_ASSIGNMENT = re.compile(
    r"(?P<name>pass(?:word|wd|phrase)|[_.-]pass|pwd|secret(?:[_-]?key)?|token|(?:api|access|private|account)[_ -]?key)"
    r"(?:\\?[\"'`*]){0,2} {0,8}(?P<sign>:=|=>|[:=]| is )(?!=) {0,8}"
    r"(?:\\?(?P<quote>[\"'`])(?P<quoted>[^\n]{1,200}?)\\?(?P=quote)|(?P<bare>[^\s\"'`]+))"
    r"|--(?:password|token|api-key) (?P<argument>[^\s\"'`]+)"
)
# A name, type, call or placeholder: code that speaks of a secret without holding one.
_REFERENCE = re.compile(
    r"[$<{%*\[(.].*|[A-Za-z_][\w.]*[(\[<].*|[A-Za-z_]\w*(?:\.[A-Za-z_]+)+|[A-Z]+(?:_[A-Z]+)+|\d{1,3}"
    r"|(?i:str|string|bytes|int|bool|boolean|none|null|nil|true|false|undefined|required|optional)"
)
_NAME = re.compile(r"[A-Za-z_-]+")

# The scanner's rules want white space or a quote after a secret, but prose puts punctuation there.
_AFTER_SECRET = re.compile(r"[,()\[\]<>{}|*!&]|[.:](?=\s|$)")


@cache
def load_scanner() -> Scanner:
    """Compile the secret rules, once. Only the offline scanner is used: the validator calls providers."""
    return Scanner()


def printable(text: str) -> str:
    """Return the text with plain line ends, and nothing that a terminal or a database would choke on."""
    if text.isprintable():
        return text
    text = _LINE_BREAK.sub("\n", _TERMINAL_CODES.sub("", text))
    return _HALF_PAIR.sub("\ufffd", _INVISIBLE.sub("", text))


def redact(text: str) -> str:
    """Return printable text without secrets or home folder names."""
    return _redact_short(text) if len(text) < 300 else _redact(text)


def _redact(text: str) -> str:
    text = printable(text)
    kept, position = [], 0
    for start, end in sorted(_secret_spans(text)):
        if start >= position:
            kept += [text[position:start], REDACTED]
        position = max(position, end)
    text = "".join(kept) + text[position:]
    return _HOME.sub("~", text) if "home" in text or "sers" in text or "SERS" in text else text


# Paths, tool names and go-aheads recur in every note.
_redact_short = lru_cache(maxsize=8192)(_redact)


def _secret_spans(text: str) -> Iterator[tuple[int, int]]:
    # One byte per character makes the scanner's offsets ours, and ends a secret where unspaced text resumes.
    plain = text if text.isascii() else _blank_other_scripts(text)
    for variant in {plain, _AFTER_SECRET.sub(" ", plain)}:
        for finding in load_scanner().scan(variant):
            if finding.visible:
                yield finding.location["start_offset"], finding.location["end_offset"]
    lowered = plain.lower()
    searches = [(_URL_PASSWORD, text), (_URL_TOKEN, plain), (_PRIVATE_KEY, plain), (_PREFIXED, plain)]
    for pattern, subject in [*searches, (_CURL_USER, lowered)]:
        yield from (match.span(1) for match in pattern.finditer(subject))
    for match in _AUTHORIZATION.finditer(lowered):
        if not (match[1].isalpha() and plain[slice(*match.span(1))].islower()):
            yield match.span(1)
    for match in _ASSIGNMENT.finditer(lowered):
        yield from _assigned_secret(match, text)


def _blank_other_scripts(text: str) -> str:
    spelled = text.replace("：", ":").replace("＝", "=").replace("?", "\0")
    return spelled.encode("ascii", "replace").decode().replace("?", " ").replace("\0", "?")


def _assigned_secret(match: re.Match[str], text: str) -> Iterator[tuple[int, int]]:
    start, end = match.span(match.lastgroup or 0)
    value = text[start:end] if match["quoted"] else text[start:end].rstrip(",;.)")
    is_password = "pass" in (match["name"] or "")
    if len(value) < (4 if is_password else 8):
        return
    if match["quoted"]:
        harmless = bool(re.fullmatch(r"\$\{.*\}|\$[A-Z_]+|<.*>|\{.*\}|\*+|\[REDACTED\]", value)) or (
            match["sign"] == " is " and not is_password and bool(_NAME.fullmatch(value))
        )
    else:
        # A word after "token:" or "password is" is prose; after "password=" it is the password.
        word_counts = is_password and match["sign"] in ("=", ":") and "pass" not in value.lower()
        looks_random = len(value) >= 20 and sum(map(str.isupper, value)) > len(value) / 4
        is_word = bool(_NAME.fullmatch(value)) and not word_counts and not looks_random
        harmless = is_word or bool(_REFERENCE.fullmatch(value))
    if not harmless:
        yield start, start + len(value)
