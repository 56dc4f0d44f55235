"""The strict PGN reader, for all that the fast one leaves: slow, and it accounts for every word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import chess

from chessworth.board.notation import parse_fen
from chessworth.compute.errors import ChessworthError
from chessworth.games.drafts import Draft, Rejection, read_drafts, standard_result
from chessworth.games.limits import MAX_GAME, MAX_LINE
from chessworth.games.passages import Ending
from chessworth.games.spelling import MoveError, read_moves

_STANDARD = ("", "?", "standard", "normal", "chess", "classical", "from position")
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
    ended: bool
    """Whether a result follows the moves. Without one, the game may be incomplete."""


def _start(tags: dict[str, str]) -> chess.Board:
    """The first position. A ChessworthError gives the reason to reject the game."""
    for name in ("variant", "rules"):
        variant = tags.get(name, "")
        if re.search(r"960|fis?cher|freestyle|^frc$", variant, re.IGNORECASE):
            raise ChessworthError(f"Chess960 is not supported (variant {variant[:40]!r})")
        if variant.lower() not in _STANDARD:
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


def _main_line(draft: Draft, start: chess.Board) -> list[chess.Move] | Rejection:
    """Legal moves can still be the wrong ones if some were lost, which the last number shows."""

    def turns(ply: int) -> int:
        return (ply + (start.turn == chess.BLACK)) // 2

    first_ply, first_number, first_line = draft.numbers[0] if draft.numbers else (0, 1, 0)
    last_ply, last_number, last_line = draft.numbers[-1] if draft.numbers else (0, 1, 0)
    # From a set-up position, people number from the FEN's counter or from 1.
    base = first_number - turns(first_ply) if draft.tags.get("fen") else 1
    misnumbered = last_number != base + turns(last_ply)
    if misnumbered and first_ply == 0 and first_number != base:
        return Rejection(first_line, f"the moves start at number {first_number}, with no FEN tag")
    try:
        moves = read_moves(start, draft.words)
    except MoveError as error:
        dots = "." if (start.turn == chess.WHITE) == (error.ply % 2 == 0) else "..."
        move = f"{base + turns(error.ply)}{dots} {draft.words[error.ply][:30]!r}"
        return Rejection(draft.word_lines[error.ply], f"move {move} {error}")
    if misnumbered:
        reason = f"moves are missing or repeated before move number {last_number}"
        return Rejection(last_line, reason)
    if draft.numbers and last_ply == len(moves) and draft.result is None:
        return Rejection(last_line, f"cut short after the move number {last_number}")
    return moves


def _finish(draft: Draft, ending: Ending) -> Game | Rejection:
    try:
        start = _start(draft.tags)
    except ChessworthError as error:
        return Rejection(draft.line, str(error).rstrip("."))
    last_line = max(draft.word_lines, default=draft.line)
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
        promised = draft.tags.get("plycount", "")[:9]
        if promised.isdecimal() and int(promised) > len(moves):
            return Rejection(last_line, f"cut short: {len(moves)} plies of the {promised} tagged")
        if ending == "doubtful" and "result" in draft.tags:
            return Rejection(last_line, "cut short: the file ends before the game's result")
    if tagged in DECIDED and draft.result in DECIDED and tagged != draft.result:
        return Rejection(last_line, f"the Result tag is {tagged}, but the moves end {draft.result}")
    result = draft.result if draft.result in DECIDED else tagged
    notes = draft.evals, draft.clocks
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
    for draft in drafts:
        yield _finish(draft, ending if draft is drafts[-1] else "sound")
