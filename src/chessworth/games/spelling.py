"""Moves as people write them. A spelling that could mean two things is refused, never guessed."""

import re
from collections.abc import Sequence

import chess

LANGUAGES = {
    "English": "NBRQKP",  # P is a pawn here, but a knight in Dutch
    "German": "SLTDK",  # also Danish, Norwegian and Swedish
    "French": "CFTDR",
    "Spanish": "CATDR",  # also Italian
    "Portuguese": "CBTDR",
    "Dutch": "PLTDK",
    "Polish": "SGWHK",
    "Czech": "JSVDK",
    "Hungarian": "HFBVK",
}
"""The letters for knight, bishop, rook, queen and king, and perhaps pawn."""

_ENGLISH = dict(zip("PNBRQK", chess.PIECE_TYPES, strict=True))
_EITHER_CASE = _ENGLISH | {letter.lower(): kind for letter, kind in _ENGLISH.items()}
_FIGURINES = str.maketrans("♘♗♖♕♔♞♝♜♛♚×", "NBRQKNBRQKx", "♙♟\ufe0e\ufe0f")

_SUFFIX = r"(?:e\.?p\.?)?[+#†‡]{0,2}(?:e\.?p\.?)?[!?‼⁇⁈⁉]{0,3}(?:N|[-+=/±∓⩲⩱∞~]{1,3})?"
_MOVE = re.compile(
    r"(?P<piece>[A-Znrqk])?(?P<file>[a-h])?(?P<rank>[1-8])?(?P<link>[-x:])?"
    rf"(?P<to>[a-h][1-8]):?(?:[=/]?(?P<promotion>[A-Znbrq]))?{_SUFFIX}"
)
_CASTLING = re.compile(rf"[O0oО]-?[O0oО](?P<long>-?[O0oО])?{_SUFFIX}")
_NULL = re.compile(r"(?:--|Z0|0000|@@@@|null|pass)[+#!?]*")


class MoveError(ValueError):
    """The move at index `ply` cannot be read; the message completes a sentence about it."""

    def __init__(self, ply: int, problem: str) -> None:
        super().__init__(problem)
        self.ply = ply


def is_castling(word: str) -> bool:
    return bool(_CASTLING.fullmatch(word))


def looks_like_move(word: str) -> bool:
    word = word.translate(_FIGURINES)
    return bool(_MOVE.fullmatch(word) or ("-" in word and is_castling(word)))


def _meanings(
    board: chess.Board, word: str, letters: dict[str, chess.PieceType]
) -> list[chess.Move]:
    """The legal moves that fit a word whose piece letters are all in `letters`."""
    if castling := _CASTLING.fullmatch(word):
        long = bool(castling["long"])
        return [
            m for m in board.generate_castling_moves() if board.is_queenside_castling(m) == long
        ]
    parts = _MOVE.fullmatch(word)
    if parts is None:
        return []
    piece, file, rank, link, to, promoted = parts.groups()
    target = chess.parse_square(to)
    origins = chess.BB_ALL
    if rank:
        origins &= chess.BB_RANKS[int(rank) - 1]
    if file or not piece:
        origins &= chess.BB_FILES["abcdefgh".index(file or to[0])]
    if piece or not (file and rank):
        origins &= board.pieces_mask(letters[piece] if piece else chess.PAWN, board.turn)
    promotion = letters.get(promoted.upper()) if promoted else None
    if promoted == "N" and (piece or to[1] not in "18"):
        promotion = None  # the mark of a novelty
    elif promoted and promotion is None:
        return []
    moves = [
        move
        for move in board.generate_legal_moves(origins, chess.BB_SQUARES[target])
        if not board.is_castling(move)
        and move.promotion == promotion
        and (link != "x" or board.is_capture(move))
    ]
    if file and rank and origins & board.kings:
        # Coordinates give castling as the king's move of two squares, or onto its rook.
        for move in board.generate_castling_moves(origins):
            rook = move.from_square + (3 if board.is_kingside_castling(move) else -4)
            moves += [move] if target in (move.to_square, rook) and not promotion else []
    return moves


def _play(
    start: chess.Board,
    words: Sequence[str],
    letters: dict[str, chess.PieceType],
    small_bishops: bool = False,
) -> list[chess.Move]:
    board = start.copy()
    for ply, word in enumerate(words):
        meanings = _meanings(board, word, letters)
        if small_bishops and word.startswith("b"):
            meanings = list({*meanings, *_meanings(board, "B" + word[1:], letters)})
        if len(meanings) != 1:
            readable = looks_like_move(word) or is_castling(word)
            problem = "is ambiguous" if meanings else "is illegal" if readable else "is not a move"
            raise MoveError(ply, problem)
        board.push(meanings[0])
    return board.move_stack


def read_moves(start: chess.Board, written: Sequence[str]) -> list[chess.Move]:
    """The moves of one main line: SAN, long algebraic or UCI, in letters or figurines.

    A game keeps to one alphabet. English is assumed when its letters suffice; another language
    is taken only if all those that fit the letters and the rules agree. Raises MoveError.
    """
    words = [word.translate(_FIGURINES) for word in written]
    first_use: dict[str, int] = {}
    for ply, word in enumerate(words):
        if _NULL.fullmatch(word):
            raise MoveError(ply, "is a null move")
        if re.match(r"[A-Z]?@[a-h]", word):
            raise MoveError(ply, "is a piece drop, from a variant such as crazyhouse")
        if parts := _MOVE.fullmatch(word):
            promotion = (parts["promotion"] or "").strip("nbrq")
            for letter in (parts["piece"] or "") + promotion:
                first_use.setdefault(letter, ply)

    used = set(first_use)
    if used <= set("NBRQK"):
        return _play(start, words, _ENGLISH)
    if used <= set("NBRQKnrqk"):
        # With no capital B anywhere, `bxc3` may be the bishop's move as well as the pawn's.
        capital = any(word.startswith("B") for word in words)
        return _play(start, words, _EITHER_CASE, small_bishops=not capital)

    readings, errors = [], []
    for alphabet in LANGUAGES.values():
        if used <= set(alphabet):
            try:
                letters = dict(zip(alphabet, [*chess.PIECE_TYPES[1:], chess.PAWN], strict=False))
                readings.append(_play(start, words, letters))
            except MoveError as error:
                errors.append(error)
    foreign = min(ply for letter, ply in first_use.items() if letter not in "NBRQKnrqk")
    if any(reading != readings[0] for reading in readings):
        raise MoveError(foreign, "has a piece letter that fits more than one language")
    if readings:
        return readings[0]
    if errors:
        raise max(errors, key=lambda error: error.ply)
    raise MoveError(foreign, "has a piece letter that is not English, or mixes languages")
