"""The strict PGN reader, for all that the fast one leaves: slow, and it accounts for every word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import chess

from chessworth.board.notation import parse_fen
from chessworth.compute.errors import ChessworthError
from chessworth.games.limits import MAX_COMMENT, MAX_GAME, MAX_LINE, MAX_NESTING, MAX_PLIES
from chessworth.games.passages import Ending
from chessworth.games.spelling import MoveError, looks_like_move, read_moves

EVAL = r"\[%eval\s+([^\]\s][^\]]{0,40})\]"
STANDARD_VARIANTS = ("", "?", "standard", "normal", "chess", "classical", "from position")
DECIDED = ("1-0", "0-1", "1/2-1/2")

_PLAIN = str.maketrans(
    {**dict.fromkeys("‐‑‒–—−", "-"), **dict.fromkeys("\0\u200b\u200e\u200f", " ")}
)
_HALF = r"(?:1/2|½|0[.,]5)"
_RESULT = rf"1 ?[-:] ?0|0 ?[-:] ?1|{_HALF} ?[-:] ?{_HALF}|1/2|½|\*"
_BREAK = r"(?![^\s(){}\[;$])"
_TOKEN = re.compile(
    r"(?P<comment>\{)|(?P<remark>;.*)|(?P<escape>(?<![^\n])%.*)|(?P<tag>\[)|(?P<open>\()|(?P<close>\))"
    rf"|(?P<result>(?:{_RESULT})(?:{_BREAK}|(?=[.,]{_BREAK})))"
    rf"|(?P<number>[1-9][0-9]{{0,5}}(?:[.…]+|{_BREAK}))"
    rf"|(?P<mark>\$[0-9]+|[.…,]+|(?:e\.?p\.?[+#!?]*|N|(?!--)[-+=/#!?‼⁇⁈⁉±∓⩲⩱∞□⨀→↑⇆∆⟳]+){_BREAK})"
    r"|(?P<word>[^\s(){}\[;$,]+|\S)"
)
# A quote ends the value only before the bracket, for many programs do not escape quotes.
_TAG = re.compile(
    r'\[ *(\w[\w+#=:-]*)[ \t]*["“”](.*?)["“”][ \t]*\](?=[ \t]*(?:$|\[|\d|\{|;|\*))', re.M
)
_TAG_START = re.compile(r'\[ *\w+[ \t]*["“”]|\[(?:Event|Site|White|Black|FEN|Variant)\b')
_FIRST_WORDS = re.compile(r"(?:([0-9]+)[ .…]*[\s.…])?\s*([^\s{(]+)(?:\s+([^\s{(]+))?")


@dataclass(frozen=True)
class Game:
    line: int
    tags: dict[str, str]
    """Keyed in lower case."""
    start: chess.Board
    moves: list[chess.Move]
    result: str
    evals: dict[int, str]
    """The text of [%eval], by the ply of the position that it describes."""
    ended: bool
    """Whether a result follows the moves. Without one, the game may be incomplete."""


@dataclass(frozen=True)
class Rejection:
    line: int
    reason: str


@dataclass
class _Draft:
    """A game as written. Only its first fault is kept."""

    line: int
    tags: dict[str, str] = field(default_factory=dict)
    words: list[str] = field(default_factory=list)
    word_lines: list[int] = field(default_factory=list)
    numbers: list[tuple[int, int, int]] = field(default_factory=list)
    """The ply, value and line of each move number."""
    evals: dict[int, str] = field(default_factory=dict)
    result: str | None = None
    depth: int = 0
    fault: Rejection | None = None

    @property
    def begun(self) -> bool:
        return bool(self.words or self.numbers or self.result)

    def fail(self, line: int, reason: str) -> None:
        self.fault = self.fault or Rejection(line, reason)

    def comment(self, text: str, line: int) -> None:
        if len(text) > MAX_COMMENT:
            self.fail(line, f"a comment is longer than {MAX_COMMENT:,} characters")
        elif self.depth == 0 and (found := re.search(EVAL, text)):
            self.evals.setdefault(len(self.words), found[1])


def _result(text: str) -> str:
    """One of DECIDED, or "*"."""
    text = text.strip().translate(_PLAIN)
    if re.match(_HALF, text):
        return "1/2-1/2"
    return f"{text[0]}-{text[-1]}" if text != "*" and re.fullmatch(_RESULT, text) else "*"


def _starts_moves(text: str, at: int) -> bool:
    """Whether text outside any game is moves, rather than a title or prose."""
    found = _FIRST_WORDS.match(text[at : at + 200].translate(_PLAIN))
    if found is None or not looks_like_move(found[2]):
        return False
    return (
        bool(found[1]) or looks_like_move(found[3] or "") or bool(re.match(_RESULT, found[3] or ""))
    )


def _drafts(text: str, line: int) -> Iterator[_Draft]:
    plain = text.translate(_PLAIN)
    draft: _Draft | None = None
    at = counted = 0
    while token := _TOKEN.search(plain, at):
        kind, begin, at = token.lastgroup, token.start(), token.end()
        line += text.count("\n", counted, begin)
        heads_line = not text[text.rfind("\n", max(begin - 80, 0), begin) + 1 : begin][-80:].strip()
        counted = begin
        inside = draft is not None and draft.result is None

        if kind == "tag" and _TAG_START.match(text, begin):
            tag = _TAG.match(text, begin, begin + MAX_COMMENT)
            name = tag[1].lower() if tag else ""
            if draft is None or draft.begun or _starts_another(draft, name, tag):
                yield from [draft] if draft else []
                draft = _Draft(line)
            if tag:
                draft.tags[name], at = re.sub(r'\\(["\\])', r"\1", tag[2]).strip(), tag.end()
            else:
                at = _line_end(text, begin)
                draft.fail(line, f"malformed tag {text[begin:at][:60]!r}")
        elif kind == "comment":
            end = text.find("}", at)
            body = text[at:end] if end >= 0 else ""
            swallowed = "{" in body and any(map(_holds_move, body.rpartition("{")[0].split()))
            if draft and inside and (end < 0 or swallowed):
                draft.fail(line, "unclosed comment: a { has no }")
                draft.result = "*"
            elif draft and inside:
                draft.comment(body, line)
            if end >= 0 and not swallowed:
                at = end + 1
            elif inside:
                yield from [draft] if draft else []
                draft, at = None, _next_tag(text, at)
        elif kind == "escape" or (kind == "remark" and not inside):
            continue
        elif draft and inside:
            if kind == "number" and token[0] in ("1", "1.") and _restarts(draft, heads_line):
                yield draft
                draft = _Draft(line)
            _take(draft, str(kind), token[0], line)
        elif kind in ("number", "word") and _starts_moves(text, begin):
            first = token[0].rstrip(".") == "1" or (kind == "word" and heads_line)
            if draft and not first and (heads_line or draft.word_lines[-1:] == [line]):
                draft.fail(line, "moves follow the result")
                draft.result = None
            elif heads_line or (first and draft and draft.word_lines[-1:] == [line]):
                yield from [draft] if draft else []
                draft, at = _Draft(line), begin
        elif kind == "word":
            at = _prose_end(text, at)
    yield from [draft] if draft else []


def _holds_move(word: str) -> bool:
    return looks_like_move(word.rpartition(".")[2])


def _line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return end if end >= 0 else len(text)


def _prose_end(text: str, at: int) -> int:
    """The end of the line, unless a tag starts before it."""
    end = _line_end(text, at)
    tag = _TAG_START.search(text, at, end)
    return tag.start() if tag and _TAG.match(text, tag.start()) else end


def _next_tag(text: str, at: int) -> int:
    tag = _TAG_START.search(text, at)
    return tag.start() if tag else len(text)


def _starts_another(draft: _Draft, name: str, tag: re.Match[str] | None) -> bool:
    """Whether a tag opens the next game although this one has no moves."""
    return name in draft.tags and name in ("event", "site", "white", "black", "fen")


def _restarts(draft: _Draft, heads_line: bool) -> bool:
    """Whether move number 1 opens a new game, after one with neither a result nor tags to come."""
    return heads_line and draft.depth == 0 and len(draft.words) > 1


def _take(draft: _Draft, kind: str, word: str, line: int) -> None:
    """Add one token of the movetext."""
    if kind == "remark":
        draft.comment(word, line)
    elif kind == "open":
        draft.depth += 1
        if draft.depth > MAX_NESTING:
            draft.fail(line, f"variations are nested more than {MAX_NESTING} deep")
    elif kind == "close":
        if draft.depth == 0:
            draft.fail(line, "a ) closes no variation")
        draft.depth = max(draft.depth - 1, 0)
    elif draft.depth or kind == "mark":
        return
    elif kind == "result":
        draft.result = _result(word)
    elif kind == "number":
        draft.numbers.append((len(draft.words), int(word.rstrip(".…")), line))
    elif len(draft.words) == MAX_PLIES:
        draft.fail(line, f"the game is longer than {MAX_PLIES:,} plies")
    else:
        draft.words.append(word)
        draft.word_lines.append(line)


def _start(tags: dict[str, str]) -> chess.Board:
    """The first position. A ChessworthError gives the reason to reject the game."""
    for name in ("variant", "rules"):
        variant = tags.get(name, "")
        if re.search(r"960|fis?cher|freestyle|^frc$", variant, re.IGNORECASE):
            raise ChessworthError(f"Chess960 is not supported (variant {variant[:40]!r})")
        if variant.lower() not in STANDARD_VARIANTS:
            raise ChessworthError(f"variant {variant[:40]!r} is not supported")
    if not tags.get("fen"):
        if tags.get("setup") == "1":
            raise ChessworthError("the SetUp tag promises a FEN tag, but there is none")
        return chess.Board()
    try:
        board = parse_fen(tags["fen"])
    except ChessworthError:
        if _is_chess960(tags["fen"]):
            raise ChessworthError("Chess960 is not supported (the FEN has its castling)") from None
        raise
    if max(board.halfmove_clock, board.fullmove_number) > 1_000_000:
        raise ChessworthError("the FEN's move counters are too large")
    return board


def _is_chess960(fen: str) -> bool:
    try:
        board = chess.Board(fen, chess960=True)
    except ValueError:
        return False
    return board.is_valid() and bool(board.castling_rights)


def _finish(draft: _Draft, ending: Ending) -> Game | Rejection:
    try:
        start = _start(draft.tags)
    except ChessworthError as error:
        return Rejection(draft.line, str(error).rstrip("."))
    last_line = max(draft.line, *draft.word_lines[-1:], 0)
    if ending == "cut" and draft.result is None:
        return Rejection(last_line, "cut short: the archive is truncated")
    if draft.depth:
        draft.fail(last_line, "unclosed variation: a ( has no )")
    if draft.fault:
        return draft.fault
    if not (draft.words or draft.result or "fen" in draft.tags):
        return Rejection(draft.line, "tags with no moves and no result")

    def number_at(ply: int) -> int:
        return (ply + (start.turn == chess.BLACK)) // 2

    # From a set-up position, people number from the FEN's counter or from 1.
    first = 1
    if draft.numbers and draft.tags.get("fen"):
        first = draft.numbers[0][1] - number_at(draft.numbers[0][0])
    elif draft.numbers and draft.numbers[0][:2] > (0, 1) and draft.numbers[0][0] == 0:
        _, number, line = draft.numbers[0]
        return Rejection(line, f"the moves start at number {number}, with no FEN tag")
    try:
        moves = read_moves(start, draft.words)
    except MoveError as error:
        dots = "." if (start.turn == chess.WHITE) == (error.ply % 2 == 0) else "..."
        move = f"{first + number_at(error.ply)}{dots} {draft.words[error.ply][:30]!r}"
        return Rejection(draft.word_lines[error.ply], f"move {move} {error}")
    if draft.numbers:
        ply, number, line = draft.numbers[-1]
        if number != first + number_at(ply):
            return Rejection(line, f"moves are missing or repeated before move number {number}")
        if ply == len(moves) and draft.result is None:
            return Rejection(line, f"cut short after the move number {number}")

    tagged = _result(draft.tags.get("result", "*"))
    if draft.result is None and not _is_over(start, moves):
        promised = draft.tags.get("plycount", "")[:9]
        if promised.isdecimal() and int(promised) > len(moves):
            return Rejection(last_line, f"cut short: {len(moves)} plies of the {promised} tagged")
        if ending == "doubtful" and "result" in draft.tags:
            return Rejection(last_line, "cut short: the file ends before the game's result")
    if tagged in DECIDED and draft.result in DECIDED and tagged != draft.result:
        return Rejection(last_line, f"the Result tag is {tagged}, but the moves end {draft.result}")
    result = draft.result if draft.result in DECIDED else tagged
    return Game(draft.line, draft.tags, start, moves, str(result), draft.evals, bool(draft.result))


def _is_over(start: chess.Board, moves: list[chess.Move]) -> bool:
    board = start.copy()
    for move in moves:
        board.push(move)
    return board.is_game_over()


def read_passage(text: str, line: int = 1, ending: Ending = "sound") -> Iterator[Game | Rejection]:
    """Each game in `text`, which starts at `line` of its file: whole and legal, or rejected.

    Titles and prose between games are passed over. Variations are skipped unchecked.
    """
    if len(text) > MAX_LINE:
        for offset, row in enumerate(text.split("\n")):
            if len(row) > MAX_LINE:
                yield Rejection(line + offset, f"a line is longer than {MAX_LINE:,} characters")
                return
    if len(text) > MAX_GAME:
        yield Rejection(line, f"the game is longer than {MAX_GAME:,} characters")
        return
    drafts = _drafts(text, line)
    draft = next(drafts, None)
    while draft:
        following = next(drafts, None)
        yield _finish(draft, "sound" if following else ending)
        draft = following
