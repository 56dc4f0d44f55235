"""PGN text taken apart: into passages, and those into games as they were written.

Passages can be read apart from each other, and one is nearly always one game. No cut falls inside a
game; where it is unclear whether a new game starts, there is no cut, and the scanner decides.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import Literal, TypeAlias

from chessworth.games.clocks import CLOCK, MOVE_TIME
from chessworth.games.spelling import looks_like_move
from chessworth.games.text import TruncatedError

# What a PGN file may hold. Each limit is far above anything real; a game past one is rejected.
MAX_PLIES = 20_000
"""The longest game that the 75-move rule allows has fewer than 18,000."""
MAX_GAME = 2_000_000
"""Characters in one game, with its tags, comments and variations."""
MAX_COMMENT = 100_000
"""Characters in one comment or tag."""
MAX_NESTING = 100
"""Variations inside variations."""

Ending: TypeAlias = Literal["sound", "doubtful", "cut"]
"""How far to trust a game with no result. "cut" ends a truncated archive, and "doubtful" is in a
file whose other games do have their results."""

BLOCK = 4_000_000
"""Characters read at a time: about 7,000 bare games."""

# Before a tag that follows no tag, or before a first move that follows a result.
_CUT = re.compile(
    r'\n(?=[\[1 \t])(?:(?<!\]\n)(?=[ \t]*\[\w+\s*")'
    r"|(?:(?<=[012*]\n)|(?<=[012*]\n\n))(?=1\. ?[a-hN][1-8a-h]))"
)
_TAGS_ONLY = re.compile(r"(?=\s*\[)(?:\s*(?:\[[^\]\n]*(?:.*\])?|[%;].*|\{[^{}]*\}))*+\s*")
_BRACE = re.compile(r"[{}]")
_RESULTS = ("1-0", "0-1", "1/2", "*")

EVAL = r"\[%eval\s+([^\]\s][^\]]{0,40})\]"

# One character for one, so that offsets hold in both texts.
_PLAIN = str.maketrans("‐‑‒–—−\0\u200b\u200e\u200f", "------    ")
_HALF = r"(?:1/2|½|0[.,]5)"
_RESULT = rf"(?:1 ?[-:] ?0|0 ?[-:] ?1|{_HALF} ?[-:] ?{_HALF}|1/2|½|\*)"
_BREAK = r"(?![^\s(){}\[;$])"
_SYMBOLS = r"--\++|<=>|->|\|\^|(?!--)[-+=/#!?‼⁇⁈⁉±∓⩲⩱∞□⨀→↑⇆∆⟳~⊕⊙○◯⇔⇗⇄↻⊞⊥⟪⟫⌓∇Δ≤≥]+"
_TOKEN = re.compile(
    r"(?P<comment>\{)|(?P<remark>;.*)|(?P<escape>(?<![^\n])%.*)"
    r"|(?P<bracket>\[)|(?P<open>\()|(?P<close>\))"
    rf"|(?P<result>{_RESULT}(?=[.,]?{_BREAK}))"
    rf"|(?P<number>[1-9][0-9]{{0,5}}(?:[.…]+|{_BREAK})|0[.…]+)"
    rf"|(?P<mark>\$[0-9]+|[.…,]+|(?:e\.?p\.?[+#!?]*|TN|RR|{_SYMBOLS}){_BREAK})"
    r"|(?P<word>[^\s(){}\[;$,]+|\S)"
)
_GAP = r"[^\S\n]*"
# A quote ends the value only before the bracket, for many programs do not escape quotes.
_TAG = re.compile(
    rf'\[{_GAP}(\w[\w+#=:-]*){_GAP}["“”]((?:[^"“”\\\n]|\\.)*+|.*?)["“”]{_GAP}\]'
    rf"(?={_GAP}(?:$|[\[\d{{;*]))",
    re.MULTILINE,
)
_TAG_START = re.compile(rf'\[{_GAP}\w[\w+#=:-]*{_GAP}["“”]|\[(?i:FEN|Variant)\b')
_FIRST_WORDS = re.compile(r"(?:([0-9]+)[\s.…]+)?([^\s{(,]+)(?:[\s,]+([^\s{(,]+))?")
_FIRST_MOVE = re.compile(r"(?<![\w.])1\. ?\S?[a-h][1-8]")
_ENDS_IN_RESULT = re.compile(rf"\s{_RESULT}\s*$")
_GAME_ENDS = re.compile(rf"\s{_RESULT}\s+(?:\[|1\.)|\n\[\w+ \"")
_STRAY = re.compile(r"[^{}]{0,2000}\}")
_ONCE_A_GAME = ("event", "white", "black", "fen")


@dataclass(frozen=True)
class Passages:
    texts: list[str]
    lines: list[int]
    """Where each starts in its file, from 1."""
    has_results: bool
    """Whether any game of the file so far ends in its result."""
    cut: bool = False
    """Whether these are the last of a truncated archive."""

    def ending(self, index: int) -> Ending:
        if self.cut and index == len(self.texts) - 1:
            return "cut"
        return "doubtful" if self.has_results else "sound"


def _cuts(text: str, stop: int) -> list[int]:
    """Offsets up to `stop` at which a passage starts."""
    cuts = [0]
    resume = 0  # no cut falls before this, and the text before it needs no second look
    for match in _CUT.finditer(text):
        end = match.end()
        if end > stop:
            break
        if end <= resume:
            continue
        finished = text.endswith(_RESULTS, 0, end - 2)  # the usual case, told cheaply
        if not finished and _TAGS_ONLY.fullmatch(text, resume, end):
            resume = end
            continue
        opened = text.rfind("{", resume, end)
        if opened >= 0 and text.find("}", opened, end) < 0:
            # A comment may quote tags. One that was never closed must not swallow later games.
            brace = _BRACE.search(text, end, opened + MAX_COMMENT)
            if brace and brace.group() == "}":
                resume = brace.end()
                continue
        cuts.append(resume := end)
    return cuts


def passages(pieces: Iterable[str], block: int = BLOCK) -> Iterator[Passages]:
    """Yield the text in order, a block at a time, in bounded memory.

    A passage longer than MAX_GAME loses its middle, but stays too long to be read.
    """
    stream = iter(pieces)
    text = ""
    line, lost_lines = 1, 0
    ended = cut = has_results = False
    while not ended:
        parts, size = [text], 0
        try:
            while size < block:
                parts.append(next(stream))
                size += len(parts[-1])
        except (StopIteration, TruncatedError) as end:
            ended, cut = True, isinstance(end, TruncatedError)
        text = "".join(parts)
        # Stop short of the end, so that a comment can be followed as far as it may reach.
        cuts = (
            [*_cuts(text, len(text)), len(text)] if ended else _cuts(text, len(text) - MAX_COMMENT)
        )
        texts = [text[start:end] for start, end in pairwise(cuts)]
        lines = []
        for passage in texts:
            lines.append(line)
            line += passage.count("\n") + lost_lines
            lost_lines = 0
        text = text[cuts[-1] :]
        if len(text) > MAX_GAME + 2 * MAX_COMMENT:
            lost_lines += text.count("\n", MAX_GAME, -2 * MAX_COMMENT)
            text = text[:MAX_GAME] + text[-2 * MAX_COMMENT :]
        has_results = has_results or any(each.rstrip().endswith(_RESULTS) for each in texts)
        if texts:
            yield Passages(texts, lines, has_results, cut)


@dataclass(frozen=True)
class Rejection:
    line: int
    reason: str


@dataclass
class Draft:
    """A game whose moves are not yet checked."""

    line: int
    tags: dict[str, str] = field(default_factory=dict)
    """Keyed in lower case."""
    words: list[str] = field(default_factory=list)
    word_lines: list[int] = field(default_factory=list)
    numbers: list[tuple[int, int, int]] = field(default_factory=list)
    """The ply, value and line of each move number."""
    evals: dict[int, str] = field(default_factory=dict)
    """The text of [%eval], by the ply of the position that it describes."""
    clocks: dict[int, str] = field(default_factory=dict)
    """The text of [%clk], likewise."""
    move_times: dict[int, str] = field(default_factory=dict)
    """The text of [%emt], likewise."""
    letters: list[tuple[int, str]] = field(default_factory=list)
    """Each lone N (a novelty) or D (a diagram), with the ply of the move right after it."""
    swallowed: list[tuple[int, int, list[str]]] = field(default_factory=list)
    """For a comment with a { inside: its ply, its line, and the moves just before that {."""
    result: str | None = None
    depth: int = 0
    """The variations that are still open."""
    fault: Rejection | None = None
    """The first that was seen."""

    @property
    def begun(self) -> bool:
        """Whether the tags are over. Words after a malformed tag may be the rest of it."""
        return bool(self.numbers or self.result or (self.words and not self.fault))

    @property
    def awaits_move(self) -> bool:
        return bool(self.numbers) and self.numbers[-1][0] == len(self.words)


def standard_result(text: str) -> str:
    """1-0, 0-1 or 1/2-1/2 however it was written, or else *."""
    text = text.translate(_PLAIN)
    if text == "*" or not re.fullmatch(_RESULT, text):
        return "*"
    return "1/2-1/2" if re.match(_HALF, text) else f"{text[0]}-{text[-1]}"


class _Scanner:
    def __init__(self, text: str, line: int) -> None:
        self.drafts: list[Draft] = []
        self._text, self._plain = text, text.translate(_PLAIN)
        self._line, self._result_line = line, 0
        self._at = 0
        self._open: Draft | None = None
        self._closer = text.find("}")

    def scan(self) -> None:
        counted, previous_line = 0, 0
        while token := _TOKEN.search(self._plain, self._at):
            kind, begin, self._at = str(token.lastgroup), token.start(), token.end()
            self._line += self._text.count("\n", counted, begin)
            heads_line, previous_line, counted = self._line > previous_line, self._line, begin
            if kind == "bracket" and self._is_tag(begin, heads_line):
                self._tag(begin)
            elif kind == "comment":
                self._comment()
            elif self._open and kind != "escape":
                restarts = heads_line and token[0] in ("1", "1.") and len(self._open.words) > 1
                if restarts and not (self._open.depth or self._open.tags):
                    self._open = self._begin()
                self._movetext(self._open, kind, token[0])
            elif kind in ("number", "word"):
                self._between_games(begin, kind)

    def _begin(self) -> Draft:
        self.drafts.append(Draft(self._line))
        return self.drafts[-1]

    def _fail(self, draft: Draft, reason: str) -> None:
        draft.fault = draft.fault or Rejection(self._line, reason)

    def _abandon(self, draft: Draft, reason: str) -> None:
        """Fail, and go on from the next tag."""
        self._fail(draft, reason)
        tag = _TAG_START.search(self._text, self._at)
        self._open, self._at = None, tag.start() if tag else len(self._text)

    def _line_end(self) -> int:
        end = self._text.find("\n", self._at)
        return end if end >= 0 else len(self._text)

    def _is_tag(self, begin: int, heads_line: bool) -> bool:
        among_tags = heads_line and self._open is not None and not self._open.begun
        return among_tags or bool(_TAG_START.match(self._text, begin))

    def _tag(self, begin: int) -> None:
        tag = _TAG.match(self._text, begin, begin + MAX_COMMENT)
        name, draft = tag[1].lower() if tag else "", self._open
        if draft is None or draft.begun or (name in _ONCE_A_GAME and name in draft.tags):
            draft = self._open = self._begin()
        if tag:
            draft.tags[name], self._at = re.sub(r'\\(["\\])', r"\1", tag[2]).strip(), tag.end()
        else:
            self._at = self._line_end()
            shown = repr(self._text[begin : self._at][:60])
            self._fail(draft, f'malformed or overlong tag {shown}; write [Name "value"]')

    def _comment(self) -> None:
        if 0 <= self._closer < self._at:
            self._closer = self._text.find("}", self._at)
        closed = self._closer >= 0
        if closed and (inner := self._text.find("{", self._at, self._closer)) >= 0:
            closed = self._inner_brace(self._plain[self._at : min(inner, self._at + MAX_COMMENT)])
            while closed and (stray := _STRAY.match(self._text, self._closer + 1)):
                opened = self._text.count("{", self._at, self._closer)
                if (
                    opened <= self._text.count("}", self._at, self._closer)
                    or stray.end() - self._at > MAX_COMMENT
                ):
                    break
                self._closer = stray.end() - 1  # its writer took comments to nest
        if closed:
            body, self._at = self._text[self._at : self._closer], self._closer + 1
            if self._open:
                self._note(self._open, body)
        elif self._open:
            self._abandon(self._open, "unclosed comment: a { has no }")
        else:
            self._skip_prose()

    def _inner_brace(self, before: str) -> bool:
        """The standard allows a { in a comment, but a } may have been lost. False if it was."""
        words = [word.rpartition(".")[2] for word in re.sub(r"[()]|\$[0-9]+", " ", before).split()]
        if not any(map(looks_like_move, words)):
            return True
        if self._open is None or _GAME_ENDS.search(before) or before.count(")") > before.count("("):
            return False
        last = takewhile(looks_like_move, filter(None, reversed(words)))
        if not self._open.depth and (moves := list(last)[::-1]):
            self._open.swallowed.append((len(self._open.words), self._line, moves))
        return True

    def _note(self, draft: Draft, comment: str) -> None:
        if len(comment) > MAX_COMMENT:
            self._abandon(draft, f"a comment is longer than {MAX_COMMENT:,} characters")
        elif not draft.depth:
            kinds = {EVAL: draft.evals, CLOCK: draft.clocks, MOVE_TIME: draft.move_times}
            for pattern, notes in kinds.items():
                if found := re.search(pattern, comment):
                    notes.setdefault(len(draft.words), found[1])

    def _movetext(self, draft: Draft, kind: str, word: str) -> None:
        if kind == "remark":
            self._note(draft, word)
        elif kind == "open":
            draft.depth += 1
            if draft.depth > MAX_NESTING:
                self._abandon(draft, f"variations are nested more than {MAX_NESTING} deep")
        elif kind == "close" and draft.depth:
            draft.depth -= 1
        elif kind == "close":
            self._abandon(draft, "a ) closes no variation")
        elif draft.depth or kind == "mark":
            return
        elif kind == "result":
            draft.result, self._open, self._result_line = standard_result(word), None, self._line
        elif word in ("N", "D") and draft.words and not draft.awaits_move:
            draft.letters.append((len(draft.words), word))
        elif kind == "number":
            while draft.letters and draft.letters[-1][0] == len(draft.words):
                draft.letters.pop()
            draft.numbers.append((len(draft.words), int(word.rstrip(".…")), self._line))
        elif len(draft.words) == MAX_PLIES:
            self._abandon(draft, f"the game is longer than {MAX_PLIES:,} plies")
        else:
            draft.words.append(word)
            draft.word_lines.append(self._line)

    def _between_games(self, begin: int, kind: str) -> None:
        """Moves here open a game without tags, or show that the last result came too early."""
        found = _FIRST_WORDS.match(self._plain, begin, begin + 200)
        number, first, second = found.groups("") if found else ("", "", "")
        followed = looks_like_move(second.rpartition(".")[2]) or re.match(
            rf"{_RESULT}|\d+\.", second
        )
        if not (looks_like_move(first) and (number or followed)):
            if kind == "word":
                self._skip_prose()
            return
        last = self.drafts[-1] if self.drafts else None
        if last and last.result and number != "1":
            counter = last.numbers[-1][1] if last.numbers else len(last.words) // 2
            carries_on = not number or int(number) - counter in (0, 1)
            if self._line == self._result_line or (
                carries_on and self._line < self._result_line + 3
            ):
                self._fail(last, "moves follow the result")
                last.result, self._open = None, last
                return
        self._open, self._at = self._begin(), begin

    def _skip_prose(self) -> None:
        """Go to the end of the line, or to a tag or a whole game that starts before it."""
        end = self._line_end()
        tag = _TAG_START.search(self._text, self._at, end)
        if tag and _TAG.match(self._text, tag.start()):
            self._at = tag.start()
        elif _ENDS_IN_RESULT.search(self._plain, max(self._at, end - 40), end) and (
            move := _FIRST_MOVE.search(self._plain, self._at, end)
        ):
            self._at = move.start()
        else:
            self._at = end


def read_drafts(text: str, line: int) -> list[Draft]:
    """The games in `text`, which starts at `line` of its file. Titles and prose are passed over."""
    scanner = _Scanner(text, line)
    scanner.scan()
    return scanner.drafts
