"""The strict PGN reader, for all that the fast one leaves: slow, and it accounts for every word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import chess

from chessworth.board.notation import parse_fen
from chessworth.compute.errors import ChessworthError
from chessworth.games.passages import (
    MAX_GAME,
    Draft,
    Ending,
    Rejection,
    read_drafts,
    standard_result,
)
from chessworth.games.spelling import MoveError, is_castling, read_moves
from chessworth.games.text import MAX_LINE

_STANDARD = re.compile(r"(?:\?|standard|normal|classical|orthodox|fromposition)?(?:chess)?")
_SET_UP = re.compile(r"(?:odds|handicap|setup|custom|thematic)(?:chess|game|position)?")
_MAX_DOUBTS = 20
"""Second readings that are tried in one game."""
_FORFEIT = re.compile(r"0[-:]0|(?:1/2|½|0\.5)[-:]0|0[-:](?:1/2|½|0\.5)")
DECIDED = ("1-0", "0-1", "1/2-1/2")


@dataclass(frozen=True)
class Game:
    line: int
    tags: dict[str, str]
    start: chess.Board
    moves: list[chess.Move]
    result: str
    evals: dict[int, str]
    clocks: dict[int, str]
    move_times: dict[int, str]
    ended: bool
    """Whether a result follows the moves. Without one, the game may be incomplete."""


def _start(tags: dict[str, str]) -> chess.Board:
    """The first position. A ChessworthError gives the reason to reject the game."""
    for name in ("variant", "rules"):
        variant = tags.get(name, "")
        if re.search(r"960|fis?cher|freestyle|^frc$", variant, re.IGNORECASE):
            raise ChessworthError(f"Chess960 is not supported (variant {variant[:40]!r})")
        plain = re.sub(r"[\s_-]", "", variant.lower())
        if not (_STANDARD.fullmatch(plain) or (tags.get("fen") and _SET_UP.fullmatch(plain))):
            raise ChessworthError(f"variant {variant[:40]!r} is not supported")
    if not tags.get("fen"):
        if tags.get("setup") == "1":
            raise ChessworthError("the SetUp tag promises a FEN tag, but there is none")
        return chess.Board()
    try:
        board = parse_fen(tags["fen"])
    except ChessworthError:
        if _is_chess960(tags):
            raise ChessworthError("Chess960 is not supported (the FEN has its castling)") from None
        board = parse_fen(_without_stale_rights(tags["fen"]))
    if max(board.halfmove_clock, board.fullmove_number) > 1_000_000:
        raise ChessworthError("the FEN's move counters are too large")
    return board


def _without_stale_rights(fen: str) -> str:
    """Whoever takes a rook off the board for an odds game seldom takes away its castling right."""
    try:
        return chess.Board(fen).fen() if "~" not in fen else fen
    except ValueError:
        return fen


def _as_chess960(fen: str) -> chess.Board | None:
    """The position by the rules of Chess960, if those allow castling that the standard does not."""
    try:
        board = chess.Board(fen, chess960=True)
    except ValueError:
        return None
    return board if board.has_chess960_castling_rights() else None


def _is_chess960(tags: dict[str, str]) -> bool:
    """An odd castling right alone is no proof, as board editors leave such rights behind."""
    board = _as_chess960(tags["fen"])
    if board is None or "position" in tags.get("variant", "").lower():
        return False
    names_files = re.search(r"\s[wb]\s+\S*[A-Ha-h]", tags["fen"])
    return bool(names_files) or board.chess960_pos(ignore_castling=True) is not None


def _main_line(draft: Draft, start: chess.Board) -> list[chess.Move] | Rejection:
    """Legal moves can still be the wrong ones if some were lost, which the last number shows."""

    def turns(ply: int) -> int:
        return (ply + (start.turn == chess.BLACK)) // 2

    first_ply, first_number, first_line = draft.numbers[0] if draft.numbers else (0, 1, 0)
    last_ply, last_number, last_line = draft.numbers[-1] if draft.numbers else (0, 1, 0)
    # From a set-up position, people number from the FEN's counter or from 1.
    base = first_number - turns(first_ply) if draft.tags.get("fen") else min(first_number, 1)
    misnumbered = last_number != base + turns(last_ply)
    if misnumbered and first_ply == 0 and first_number != base:
        return Rejection(first_line, f"the moves start at number {first_number}, with no FEN tag")
    try:
        moves = read_moves(start, draft.words)
    except MoveError as error:
        if is_castling(draft.words[error.ply]) and _as_chess960(draft.tags.get("fen", "")):
            reason = "Chess960 is not supported (the game uses its castling)"
            return Rejection(draft.word_lines[error.ply], reason)
        dots = "." if (start.turn == chess.WHITE) == (error.ply % 2 == 0) else "..."
        move = f"{base + turns(error.ply)}{dots} {draft.words[error.ply][:30]!r}"
        return Rejection(draft.word_lines[error.ply], f"move {move} {error}")
    if misnumbered:
        reason = f"moves are missing or repeated before move number {last_number}"
        return Rejection(last_line, reason)
    if draft.numbers and last_ply == len(moves) and draft.result is None:
        return Rejection(last_line, f"cut short after the move number {last_number}")
    return _other_reading(draft, start, moves) or moves


def _is_legal(start: chess.Board, words: list[str]) -> bool:
    try:
        read_moves(start, words)
    except MoveError:
        return False
    return True


def _other_reading(draft: Draft, start: chess.Board, moves: list[chess.Move]) -> Rejection | None:
    """What was passed over as a symbol or a comment must not make sense as part of the game."""
    words = draft.words
    apart = [
        (ply, letter)
        for ply, letter in draft.letters
        if "".join(words[ply : ply + 1])[:1].islower()
    ]
    for count, (ply, letter) in enumerate(apart):
        glued = [*words[:ply], letter + words[ply], *words[ply + 1 :]]
        if count == _MAX_DOUBTS or _is_legal(start, glued):
            reason = f"'{letter} {words[ply][:30]}' may be one move, or a symbol and a move"
            return Rejection(draft.word_lines[ply], reason)
    first, last = (draft.numbers[0][0], draft.numbers[-1][0]) if draft.numbers else (0, -1)
    for ply, line, swallowed in draft.swallowed[-_MAX_DOUBTS:]:
        if ply <= last and (first < ply or not draft.tags.get("fen")):
            continue  # a later move number has shown that no move is missing
        board = start.copy()
        for move in moves[:ply]:
            board.push(move)
        board.clear_stack()
        if any(_is_legal(board, swallowed[skip : skip + 2]) for skip in range(len(swallowed))):
            return Rejection(line, "unclosed comment: a { has no }, and moves follow it")
    return None


def _take_forfeit(draft: Draft, start: chess.Board) -> None:
    """A last word such as 0-0 or ½-0 may be the result, though the first looks like castling."""
    if draft.result or not draft.words or not _FORFEIT.fullmatch(draft.words[-1]):
        return
    tag, before = draft.tags.get("result", "*"), len(draft.words) - 1
    if draft.words[-1] == "0-0":
        if standard_result(tag) in DECIDED or (draft.numbers and draft.numbers[-1][0] >= before):
            return
        lacks_number = draft.numbers and (start.turn == chess.WHITE) == (before % 2 == 0)
        spelt_with_letters = any(word.startswith("O-O") for word in draft.words)
        if not (re.fullmatch(r"0\W+0", tag) or lacks_number or spelt_with_letters or not before):
            return
    draft.result = "*"
    del draft.words[-1], draft.word_lines[-1]


def _finish(draft: Draft, ending: Ending) -> Game | Rejection:
    try:
        start = _start(draft.tags)
    except ChessworthError as error:
        return Rejection(draft.line, str(error).rstrip("."))
    last_line = max(draft.word_lines, default=draft.line)
    if ending != "cut":
        _take_forfeit(draft, start)
    if ending == "cut" and draft.result is None:
        return Rejection(last_line, "cut short: the archive is truncated")
    if draft.fault:
        return draft.fault
    if draft.depth:
        return Rejection(last_line, "unclosed variation: a ( has no )")
    if not (draft.words or draft.result or "fen" in draft.tags):
        return Rejection(draft.line, "tags with no moves and no result")

    moves = _main_line(draft, start)
    if isinstance(moves, Rejection):
        return moves

    tagged = standard_result(draft.tags.get("result", "*"))
    if draft.result is None and not _is_over(start, moves):
        ply_count = draft.tags.get("plycount", "")[:9]
        promised = int(ply_count) if ply_count.isdecimal() else None
        if promised and promised > len(moves):
            return Rejection(last_line, f"cut short: {len(moves)} plies of the {promised} tagged")
        if ending == "doubtful" and "result" in draft.tags and promised != len(moves):
            return Rejection(last_line, "cut short: the moves break off before the game's result")
    if tagged in DECIDED and draft.result in DECIDED and tagged != draft.result:
        return Rejection(last_line, f"the Result tag is {tagged}, but the moves end {draft.result}")
    result = draft.result if draft.result in DECIDED else tagged
    notes = draft.evals, draft.clocks, draft.move_times
    return Game(draft.line, draft.tags, start, moves, str(result), *notes, bool(draft.result))


def _is_over(start: chess.Board, moves: list[chess.Move]) -> bool:
    board = start.copy()
    for move in moves:
        board.push(move)
    return board.is_game_over()


def read_passage(text: str, line: int = 1, ending: Ending = "sound") -> Iterator[Game | Rejection]:
    """Each game in `text`, which starts at `line` of its file: whole and legal, or rejected.

    Variations are skipped unchecked.
    """
    if len(text) > MAX_LINE:
        for offset, row in enumerate(text.split("\n")):
            if len(row) > MAX_LINE:
                yield Rejection(line + offset, f"a line is longer than {MAX_LINE:,} characters")
                return
    if len(text) > MAX_GAME:
        yield Rejection(line, f"the game is longer than {MAX_GAME:,} characters")
        return
    drafts = read_drafts(text, line)
    has_results = ending != "sound" or any(draft.result for draft in drafts)
    for draft in drafts:
        if ending == "cut" and draft is drafts[-1]:
            yield _finish(draft, "cut")
        else:
            yield _finish(draft, "doubtful" if has_results else "sound")
