"""Tell a request from a go-ahead, a bare link or an agent's own boilerplate, in any language."""

import re
import unicodedata
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from agentnote_core.report.quoting import shorten


class Shape(Enum):
    REQUEST = auto()
    BRIEF = auto()
    """A few words, which may stand alone but read better after what came before."""
    GO_AHEAD = auto()
    REVIEW_LINK = auto()
    LINK = auto()
    COMMAND = auto()
    BOILERPLATE = auto()


@dataclass(frozen=True)
class Prompt:
    shape: Shape
    text: str
    """What the person typed, without what the agent's tooling wrapped around it."""


_INJECTED = (
    r"skill|environment_context|task-notification|teammate-message|command-[a-z]+|local-command-[a-z]+|turn_aborted"
    r"|system[-_]reminder|system[-_]instructions?|user_instructions|user_shell_command|subagent_notification"
    r"|ide_[a-z_]+|bash-(?:input|stdout|stderr)|user-prompt-submit-hook|attached_files|additional_data|INSTRUCTIONS"
)
# A block that lost its end to truncation runs to the end of the prompt.
_INJECTED_BLOCK = re.compile(rf"(?:^|(?<=>))[ \t]*<({_INJECTED})(?:\s[^>]{{0,500}})?>.*?(?:</\1>|\Z)", re.S | re.M)
_ONLY_A_BLOCK = re.compile(r"<([a-z]+[_-][a-z_-]+)(?:\s[^>]{0,500})?>.*</\1>", re.S)
_WRAPPER = re.compile(r"</?user_query>|\[(?:Image|Pasted text) #\d+[^\]\n]{0,40}\]|</?image\b[^>\n]{0,200}>")
_ANNOUNCEMENT = re.compile(
    r"\[Request interrupted|This session is being continued|Base directory for this skill|Caveat: The messages below"
    r"|# AGENTS\.md instructions|Continue from where you left off|Stop hook feedback|\[SYSTEM\b|Tool loaded\.$"
)
_COMMAND_NAME = re.compile(r"<command-name>([^<]{1,100})</command-name>")
_COMMAND_ARGUMENTS = re.compile(r"<command-args>(.*?)(?:</command-args>|\Z)", re.S)
_COMMAND = re.compile(r"[/$][A-Za-z][\w:.-]*(?=\s|$)")
_LINK = re.compile(r"https?://[!-~]+")
REVIEW_LINK = re.compile(r"/pull/\d+[\w/]*#(?:discussion_r|r|pullrequestreview-|issuecomment-)(\d+)")

_CODE = re.compile(r"`[^`\n]+`|[A-Za-z]\w+[./_][A-Za-z]\w+|[a-z]{2}[A-Z][a-z]", re.ASCII)
# Scripts without spaces, with the share of a word that one character carries. Hiragana is mostly grammar.
_UNSPACED = [
    (re.compile("[\u3400-\u9fff]"), 0.5),
    (re.compile("[\u30a0-\u30ff]"), 0.25),
    (re.compile("[\u3040-\u309f]"), 0.08),
    (re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"), 0.2),
]
# Words that agree, urge or ask for the routine next step; they say nothing about the change.
_EMPTY_WORDS = frozenset(
    """y yes yeah yep yup ok okay k sure fine good great nice perfect right correct lgtm thanks
    thank you please pls go ahead on continue proceed keep going do it that this these those
    them all both and then now so sounds looks look like a an the to me for with lets let s is
    its done next again try retry approved agreed plan implement apply fix commit push pr merge
    merged ship create open make changes change option one first second works can just up i we
    sí si vale dale hazlo adelante continúa continua sigue por favor gracias sim pode continuar
    obrigado isso oui vas allez d accord fais le merci ja bitte mach das weiter genau danke
    gerne sì va bene procedi grazie да давай хорошо ок продолжай пожалуйста спасибо делай 네 응 예
    좋아 좋아요 계속 진행 진행해 진행해줘 해줘 해주세요 evet tamam devam tak dobrze dalej ya lanjut نعم تابع हाँ ठीक
    है""".split()
)
_EMPTY_PHRASES = re.compile(
    "お願い|了解|続けて|進めて|実装|修正|対応|作成|作業|一旦|コミット|プッシュ|マージ|大丈夫"
    "|好的|继续|繼續|可以|是的|没问题|提交|谢谢|请|吧|就这样"
)
_NOT_A_LETTER = re.compile(r"[^\w\s]|[\d_]")
_DECORATION = re.compile(r"[\u2500-\u259f⏺•]+|^\s*(?:[-=*_|: ]{3,}$|#{1,6} |> ?|```\w*)|\*\*", re.M)
_SENTENCE_END = re.compile(r"(?<=[。！？])|(?<=\D[.!?])\s+|\n+")


@lru_cache(maxsize=4096)
def read_prompt(recorded: str) -> Prompt:
    text = _typed(recorded)
    if not text or _ANNOUNCEMENT.match(text) or _ONLY_A_BLOCK.fullmatch(text):
        return Prompt(Shape.BOILERPLATE, "")
    command = _COMMAND.match(text)
    words = _substance(_LINK.sub(" ", text[command.end() if command else 0 :][:1000]))
    if words >= 3:
        return Prompt(Shape.REQUEST, text)
    if words < 2 and _LINK.search(text):
        return Prompt(Shape.REVIEW_LINK if REVIEW_LINK.search(text) else Shape.LINK, text)
    if words < 2 and command:
        return Prompt(Shape.COMMAND, text)
    return Prompt(Shape.BRIEF if words >= 2 else Shape.GO_AHEAD, text)


def excerpt(text: str, limit: int) -> str:
    """Return a prompt on one line. Of a long one keep the start, and a short last line: the request after a paste."""
    before, _, last = text.rpartition("\n")
    if len(text) > limit and before and len(last) <= limit * 0.6 and last[:1].isalpha() and _substance(last) >= 2:
        return f"{_start(before, limit - len(last) - 1)} {last}"
    return _start(text, limit)


def is_pasted(text: str) -> bool:
    return text.count("\n") >= 12


def _start(text: str, limit: int) -> str:
    """Cut to one line, without the decoration of terminal output."""
    start = text[: limit * 6]
    plain = " ".join((_DECORATION.sub(" ", start) if "\n" in start else start).split())
    return shorten(plain if start == text else plain.ljust(limit + 1), limit)


def opening(text: str, limit: int) -> str:
    """Return the first whole sentences that fit."""
    return _sentences(_split(text[: limit * 6]), limit, 1)


def ending(text: str, limit: int) -> str:
    """Return the last whole sentences that fit: where an agent makes its offer."""
    return _sentences(_split(text[-limit * 6 :]), limit, -1)


def _split(text: str) -> list[str]:
    return [" ".join(part.split()) for part in _SENTENCE_END.split(_DECORATION.sub("", text)) if part.strip()]


def _sentences(sentences: list[str], limit: int, step: int) -> str:
    kept: list[str] = []
    for sentence in sentences[::step]:
        length = sum(map(len, kept)) + len(kept)
        if length >= limit / 3 and length + len(sentence) > limit:
            break
        kept.append(sentence)
    return shorten(" ".join(kept[::step]), limit)


def _typed(recorded: str) -> str:
    if "<" not in recorded and "[" not in recorded:
        return recorded.strip()
    if name := _COMMAND_NAME.search(recorded[:500]):
        arguments = _COMMAND_ARGUMENTS.search(recorded)
        return f"/{name[1].strip().lstrip('/')} {arguments[1] if arguments else ''}".strip()
    return _WRAPPER.sub("", _INJECTED_BLOCK.sub("", recorded)).strip()


def _keep_marks(match: re.Match[str]) -> str:
    """Vowel signs and accents belong to their word."""
    return match[0] if unicodedata.category(match[0])[0] == "M" else " "


def _substance(text: str) -> float:
    """Estimate how many words say something."""
    words = 1.5 * len(_CODE.findall(text))
    text = _EMPTY_PHRASES.sub(" ", text)
    for script, share in _UNSPACED:
        text, characters = script.subn(" ", text)
        words += characters * share
    letters = _NOT_A_LETTER.sub(_keep_marks, text[:200].casefold())
    return words + sum(word not in _EMPTY_WORDS for word in letters.split())
