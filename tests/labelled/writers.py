"""Games with made-up labels, and a binpack writer that rests on python-chess alone."""

import chess

POINTS = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}


def material(board):
    return sum(
        points * (len(board.pieces(kind, chess.WHITE)) - len(board.pieces(kind, chess.BLACK)))
        for kind, points in POINTS.items()
    )


def _unsigned(value):
    return 2 * value if value >= 0 else -2 * value - 1


def _bits(value, width):
    return f"{value:0{width}b}" if width else ""


def _index(item, items):
    return _bits(items.index(item), (len(items) - 1).bit_length())


def _piece_code(board, square):
    piece = board.piece_at(square)
    if board.has_legal_en_passant() and square == board.ep_square ^ 8:
        return 12
    if board.clean_castling_rights() >> square & 1:
        return 13 if piece.color else 14
    if piece.symbol() == "k" and not board.turn:
        return 15
    return 2 * (piece.piece_type - 1) + (not piece.color)


def _stem(board, move, score, result):
    codes = [_piece_code(board, square) for square in chess.SquareSet(board.occupied)]
    pieces = sum(code << 4 * index for index, code in enumerate(codes))
    kind, end = 1 if move.promotion else 3 * board.is_en_passant(move), move.to_square
    if board.is_castling(move):
        kind, end = 2, end | 7 if board.is_kingside_castling(move) else end & 56
    words = (
        kind << 14 | move.from_square << 8 | end << 2 | (move.promotion or 2) - 2,
        _unsigned(score),
        _unsigned(result) << 14 | board.ply() + 1,
        board.halfmove_clock,
    )
    numbers = b"".join(word.to_bytes(2) for word in words)
    return board.occupied.to_bytes(8) + pieces.to_bytes(16, "little") + numbers


def _move_bits(board, move):
    own, start = board.occupied_co[board.turn], move.from_square
    if board.piece_type_at(start) == chess.PAWN:
        moves = board.generate_pseudo_legal_moves(from_mask=1 << start)
        legal_ep = board.has_legal_en_passant()
        options = sorted(
            (each.to_square, each.promotion)
            for each in moves
            if legal_ep or not board.is_en_passant(each)
        )
    else:
        options = [(end, None) for end in chess.SquareSet(board.attacks_mask(start) & ~own)]
    if board.piece_type_at(start) == chess.KING:
        options += [(start - 2, None)] * board.has_queenside_castling_rights(board.turn)
        options += [(start + 2, None)] * board.has_kingside_castling_rights(board.turn)
    piece = _index(start, list(chess.SquareSet(own)))
    return piece + _index((move.to_square, move.promotion), options)


def _score_bits(change):
    code = _unsigned(change)
    groups = [code >> shift & 15 for shift in range(0, code.bit_length() or 1, 4)]
    return "".join(f"1{group:04b}" for group in groups[:-1]) + f"0{groups[-1]:04b}"


def chain(rows, result):
    """One game's rows of (board, move, the mover's score), and the first mover's 1, 0 or -1."""
    bits = ""
    for (_, _, previous), (board, move, score) in zip(rows, rows[1:], strict=False):  # noqa: RUF007
        change = (score + previous + 32768) % 65536 - 32768
        bits += _move_bits(board, move) + _score_bits(change)
    size = (len(bits) + 7) // 8
    text = int(bits.ljust(8 * size, "0") or "0", 2).to_bytes(size)
    return _stem(*rows[0], result) + (len(rows) - 1).to_bytes(2) + text


def block(chains):
    return b"BINP" + len(chains).to_bytes(4, "little") + chains
