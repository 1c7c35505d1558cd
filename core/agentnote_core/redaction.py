"""Remove secrets, home folder names and invisible characters from recorded text."""

import re
from collections.abc import Iterator
from functools import lru_cache

from agentnote_core.scanner import load_scanner

REDACTED = "[REDACTED]"

_TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
# Controls, direction overrides and tag characters hide text from a person while a model still reads it.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060\u2066-\u2069\ufeff\U000e0000-\U000e007f]"
)
_LINE_BREAK = re.compile("\r\n?|[\u2028\u2029]")
_HALF_PAIR = re.compile("[\ud800-\udfff]")

# A path starts after anything but a folder name. Japanese and Chinese put no space before it, or after it.
_HOME = re.compile(
    r"""
      (?<![A-Za-z0-9_.]) (?:[A-Za-z]:)? \\{1,4} (?i:Users) \\{1,4} {NAME}
    | (?: (?<![A-Za-z0-9_.~@\])}\\]) | (?<=\\[nt]) | (?<=\s-[A-Za-z]) | (?<=(?:---|\+\+\+)[ ][ab]) | (?<=://file)
        | (?=/Volumes/) )
      (?: [A-Za-z](?::|%3[Aa])/(?i:Users) | (?:/mnt|/cygdrive)?/[A-Za-z]/Users
        | (?:/System)?/Volumes/[\w .-]{1,40}/Users | (?:/var|/usr|/export)? {SLASH} (?:home|Users) ) {SLASH} {NAME}
    | \\{1,4} wsl(?:\$|\.localhost) \\{1,4} [\w.-]{1,40} \\{1,4} home \\{1,4} {NAME}
    | (?<![\w-]) (?:[A-Z]-)? -(?:Users|home)- [A-Za-z0-9_.]+  # a path flattened into a folder name, as agents do
    """.replace("{SLASH}", r"(?:\\?/|%2[Ff])").replace(
        "{NAME}",
        r"(?: \w[\w.@'-]{0,40} (?:(?:\\?[ ]|%20)[A-Z][\w.'-]{0,40}){1,2} (?=[/\\]) | \w+'\w+(?=[/\\])"
        r"  | [A-Za-z0-9_.@À-ӿ-]*[A-Za-z0-9_À-ӿ] | \w+ )",
    ),
    re.VERBOSE,
)

# Kinds that the scanner's rules leave alone. Group 1 is the secret.
_URL_PASSWORD = re.compile(r"://[^\s/:@]{0,256}:(?!\$\{\w+\}@)([^\s/]{1,1024}|(?!\d+/)[^\s@]{1,256})@(?=[\w\[])")
_URL_TOKEN = re.compile(r"://([\w.~%-]{20,1024})@(?=\w)")
_PRIVATE_KEY = re.compile(
    r"(-----BEGIN[A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?=.{0,200}?[A-Za-z0-9+/]{24})"
    r".*?(?:-----END[A-Z ]{0,40}-----|\Z))",
    re.S,
)
# The scanner also weighs checksums and entropy, so it passes a secret that was mistyped or cut short.
_PREFIXED = re.compile(
    r"((?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Z0-9])|gh[pousr]_[A-Za-z0-9][\w.-]{28,}\w|github_pat_\w{30,}"
    r"|\b(?:GOCSPX-|AIza|glpat-|xox[abprs]-\d)[\w-]{20,}|\b(?:whsec|[sr]k_live|[sr]k_test|hf|gsk|npm)_[A-Za-z0-9]{24,}"
    r"|(?<![A-Za-z0-9])sk-(?:(?=[\w-]{0,80}\d)(?=[\w-]{0,80}[A-Z])[\w-]{20,}|[0-9a-f]{32,})"
    r"|eyJ[\w-]{8,512}\.eyJ[\w-]{8,}\.[\w-]*)",
    re.ASCII,
)
# Matched against lower-cased text, which is several times faster than ignoring case.
_AUTHORIZATION = re.compile(r"(?:bearer|authorization[\"']?: *[\"']?(?:basic|token)) +([\w.~+/=-]{12,})")
_CURL_USER = re.compile(r"curl [^\n]{0,300}?(?:-u|--user)[ =][\"']?[^\s:]{1,100}:([^\s\"']+)")
_MYSQL_PASSWORD = re.compile(r"mysql\w{0,5} (?:[^\n]{0,200}? )?-p[\"']?([^\s\"']{4,})")
_ASSIGNMENT = re.compile(
    r"(?:(?P<name>pass(?:word|wd|phrase|(?<=[_.]pass)|(?<![a-z]pass)(?=[=\"']))|pwd|パスワード"
    r"|secret(?:[_-]?key(?:_base)?)?|token|トークン|シークレット"
    r"|(?:api|access|private|account|encryption|signing|master)[_ -]?(?:key|キー))"
    r"(?:\\?[\"'`*]){0,2}(?:: ?str(?:ing)?(?= ?=))?[ \t]{0,40}(?P<sign>:=|=>|[:=：＝は]| is:? )(?!=)(?:\*\* )?"
    r"|--(?P<option>password|token|api-key) (?!-))[ \t\u3000]{0,40}"
    r"(?:(?P<quote>\\?[\"'`])(?P<quoted>(?!\s)[^\n]*?)(?<!\\)(?P=quote)"
    r"|[\"'「]?(?P<bare>(?:[^\s\"'`\u3000-\uffff]|'(?=\w))+))"
)
_PLACEHOLDER = re.compile(r"\$[{(].*|\$[A-Z_][A-Z0-9_]*|<.*>|\{.*\}|\*+|\[REDACTED\]")
# A name, type, call or placeholder: code that speaks of a secret without holding one.
_REFERENCE = re.compile(
    r"[$*]{1,2}[A-Za-z_]+|%\w+%|(?:%|[A-Za-z_][\w.]*)?[(\[<{][^!@#%^]*|\.[./].*|[A-Za-z_]\w*(?:\.[A-Za-z_]+)+"
    r"|[A-Z]+(?:_[A-Z]+)+"
    r"|(?i:(?:secret)?str|string|bytes|int|bool|boolean|none|null|nil|true|false|undefined|required|optional)"
)
_NAME = re.compile(r"[A-Za-z_-]+")

# The scanner's rules want white space or a quote after a secret, but prose puts punctuation there.
_AFTER_SECRET = re.compile(r"[,;?()\[\]<>{}|*!&\\]|(?<=\\)[nrt]|[.:](?![\w/+=-])")


def printable(text: str) -> str:
    """Return the text with plain line ends, and nothing that a terminal or a database would choke on."""
    if text.replace("\n", "").isprintable():
        return text
    text = _LINE_BREAK.sub("\n", _TERMINAL_CODES.sub("", text))
    return _HALF_PAIR.sub("\ufffd", _INVISIBLE.sub("", text))


def redact(text: str) -> str:
    """Return printable text without secrets or home folder names."""
    return (_redact_short if len(text) < 300 else _redact_long if len(text) < 8_000 else _redact)(text)


def _redact(text: str) -> str:
    if not (text := printable(text)):
        return text
    kept, position = [], 0
    for start, end in sorted(_secret_spans(text)):
        if start >= position:
            kept += [text[position:start], REDACTED]
        position = max(position, end)
    text = "".join(kept) + text[position:]
    return "\n".join(map(_without_home, text.split("\n")))


def _without_home(line: str) -> str:
    return _HOME.sub("~", line) if "home" in line or "users" in line.lower() else line


# Paths, tool names and go-aheads recur in every note, and whole turns in the next few.
_redact_short = lru_cache(maxsize=8192)(_redact)
_redact_long = lru_cache(maxsize=256)(_redact)


def _secret_spans(text: str) -> Iterator[tuple[int, int]]:
    # One byte per character makes the scanner's offsets ours, and ends a secret where unspaced text resumes.
    plain = text if text.isascii() else _blank_other_scripts(text)
    spaced = _AFTER_SECRET.sub(" ", plain)
    for variant in {plain, spaced}:
        for finding in load_scanner().scan(variant):
            if finding.visible:
                yield finding.location["start_offset"], finding.location["end_offset"]
    lowered = plain.lower()
    searches = [(_PRIVATE_KEY, plain), (_PREFIXED, spaced), (_CURL_USER, lowered), (_MYSQL_PASSWORD, plain)]
    if "@" in text:
        searches += [(_URL_PASSWORD, text), (_URL_TOKEN, plain)]
    for pattern, subject in searches:
        yield from (match.span(1) for match in pattern.finditer(subject))
    for match in _AUTHORIZATION.finditer(lowered):
        if not (match[1].isalpha() and plain[slice(*match.span(1))].islower()):
            yield match.span(1)
    yield from _assigned_secrets(text)


def _blank_other_scripts(text: str) -> str:
    spelled = text.replace("：", ":").replace("＝", "=").replace("?", "\0")
    return spelled.encode("ascii", "replace").decode().replace("?", " ").replace("\0", "?")


def _assigned_secrets(text: str) -> Iterator[tuple[int, int]]:
    lowered, position = text.replace("İ", "i").lower(), 0  # the one letter that grows in lower case
    while match := _ASSIGNMENT.search(lowered, position):
        start, end = match.span(match.lastgroup or 0)
        value = text[start:end] if match["quoted"] else text[start:end].rstrip(",;.)")
        # A harmless value may hold another assignment. Only short ones are searched again, which keeps this linear.
        position = start if end - start <= 200 else end
        if _is_secret(value, match, text[match.start() : start]):
            yield start, start + len(value)
            position = end


def _is_secret(value: str, match: re.Match[str], lead: str) -> bool:
    is_password = (match["name"] or match["option"]).startswith(("pass", "パス"))
    if len(value) < (4 if is_password else 8) or _PLACEHOLDER.fullmatch(value):
        return False
    is_word, is_prose = bool(_NAME.fullmatch(value)), match["sign"] not in ("=", ":", ":=", "=>", "：", "＝")
    if match["quoted"]:
        return is_password or not (is_word and is_prose)
    if _REFERENCE.fullmatch(value):
        return False
    if not is_word or (len(value) >= 20 and sum(map(str.isupper, value)) > len(value) / 4):
        return True
    # A word after "token:" or "password is" is prose, and `password=new_password` is code, but not in capitals.
    return is_password and not is_prose and (lead.isupper() or "pass" not in value.lower())
