"""The edges: FEN, UCI moves and python-chess boards, to and from packed positions."""

from collections.abc import Iterable

import chess
import numpy as np
from numpy.typing import NDArray

from chessworth.board.fen import parse_fen as parse_fen
from chessworth.board.movegen import CASTLING_ROOKS
from chessworth.board.position import EP_SHIFT, STATE, WHITE, Positions
from chessworth.compute.kernels import kernel


def from_boards(boards: Iterable[chess.Board]) -> Positions:
    def words(board: chess.Board) -> tuple[int, ...]:
        rights = board.clean_castling_rights()
        state = int(board.turn)
        state |= sum(2 << right for right, rook in enumerate(CASTLING_ROOKS) if rights >> rook & 1)
        if board.ep_square is not None and board.has_legal_en_passant():
            state |= board.ep_square << int(EP_SHIFT)
        kinds = board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings
        return *kinds, board.occupied_co[chess.WHITE], state

    return np.array([words(board) for board in boards], np.uint64).reshape(-1, 8)


def from_fens(fens: Iterable[str]) -> Positions:
    """Pack typed FENs, each checked by `parse_fen`."""
    return from_boards(map(parse_fen, fens))


def to_board(position: NDArray[np.uint64]) -> chess.Board:
    """One row, shape (8,), as a python-chess board with its clocks at zero."""
    *kinds, white, state = position.tolist()
    board = chess.Board.empty()
    board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings = kinds
    board.occupied = sum(kinds)
    board.occupied_co[chess.WHITE] = white
    board.occupied_co[chess.BLACK] = board.occupied ^ white
    board.turn = bool(state & 1)
    board.castling_rights = sum(
        1 << rook for right, rook in enumerate(CASTLING_ROOKS) if state & 2 << right
    )
    board.ep_square = state >> int(EP_SHIFT) or None
    return board


_LETTERS = np.frombuffer(b"PNBRQKpnbrqk", np.uint8)
_RIGHTS = np.frombuffer(b"KQkq", np.uint8)
_CLOCKS = np.frombuffer(b" 0 1\n", np.uint8)


@kernel
def _fen_lines(positions: Positions) -> NDArray[np.uint8]:
    text = np.empty(len(positions) * 96, np.uint8)
    end = 0
    for index in range(len(positions)):
        for rank in range(7, -1, -1):
            for file in range(8):
                mask = np.uint64(1) << np.uint64(8 * rank + file)
                letter = ord("1")
                for kind in range(6):
                    if positions[index, kind] & mask:
                        letter = _LETTERS[kind if positions[index, WHITE] & mask else kind + 6]
                if letter == ord("1") and file and text[end - 1] < ord("9"):
                    text[end - 1] += 1
                else:
                    text[end] = letter
                    end += 1
            text[end] = ord("/") if rank else ord(" ")
            end += 1
        state = np.int64(positions[index, STATE])
        text[end], text[end + 1], text[end + 2] = ord("w") if state & 1 else ord("b"), 32, ord("-")
        end += 2 if state & 0b11110 else 3
        for right in range(4):
            if state & 2 << right:
                text[end] = _RIGHTS[right]
                end += 1
        square = state >> 8
        text[end], text[end + 1] = ord(" "), ord("a") + square % 8 if square else ord("-")
        text[end + 2] = ord("1") + square // 8
        end += 3 if square else 2
        for letter in _CLOCKS:
            text[end] = letter
            end += 1
    return text[:end]


def to_fens(positions: Positions) -> list[str]:
    """Six-field FENs with the clocks at "0 1"."""
    text = _fen_lines(np.require(positions, requirements=["C", "W"]))
    return text.tobytes().decode().splitlines()


def from_move(move: chess.Move) -> int:
    """The uint16 code of a move; see `board.movegen`."""
    return move.from_square | move.to_square << 6 | ((move.promotion or 1) - 1) << 12


def to_move(code: int) -> chess.Move:
    code = int(code)
    return chess.Move(code & 63, code >> 6 & 63, (code >> 12) + 1 if code >> 12 else None)
