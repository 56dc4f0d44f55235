"""The search's rules on python-chess, with none of its code: minimax, and alpha-beta for speed."""

import chess

MATE, WORTH, PHASE = 1 << 40, (0, 1, 3, 3, 5, 9, 0), (0, 0, 1, 1, 2, 4, 0)


def evaluate(board, values):
    """For the side to move, in 24,000ths of a pawn. `values` is [phase][piece][square]."""
    sums, phase = [0, 0], 0
    for square, piece in board.piece_map().items():
        sign, seen = 1 if piece.color == board.turn else -1, square if piece.color else square ^ 56
        phase += PHASE[piece.piece_type]
        for index in (0, 1):
            sums[index] += sign * round(1000 * values[index][piece.piece_type - 1][seen])
    phase = min(phase, 24)
    return sums[0] * phase + sums[1] * (24 - phase)


def _is_risky(board, move):
    """A capture of a cheaper piece that is defended."""
    victim = board.piece_type_at(move.to_square) or chess.PAWN
    occupied = board.occupied ^ chess.BB_SQUARES[move.from_square]
    return WORTH[board.piece_type_at(move.from_square)] > WORTH[victim] and bool(
        board.attackers_mask(not board.turn, move.to_square, occupied)
    )


def _is_forcing(board, move):
    if move.promotion:
        return move.promotion == chess.QUEEN
    return board.is_capture(move) and not _is_risky(board, move)


class PlainSearch:
    def __init__(self, values, prune):
        self.values, self.prune, self.nodes = values.tolist(), prune, 0

    def score(self, board, depth, ply=0, alpha=-MATE, beta=MATE):
        self.nodes += 1
        if ply and (
            board.is_insufficient_material() or board.is_repetition(2) or board.is_fifty_moves()
        ):
            return 0
        if depth > 0 or board.is_check():
            best, moves = -MATE, list(board.legal_moves)
            if not moves:
                return ply - MATE if board.is_check() else 0
        else:
            best = evaluate(board, self.values)
            if self.prune and best >= beta:
                return best
            moves = [move for move in board.legal_moves if _is_forcing(board, move)]
        for move in sorted(moves, key=lambda m: -(board.piece_type_at(m.to_square) or 0)):
            board.push(move)
            best = max(best, -self.score(board, depth - 1, ply + 1, -beta, -max(alpha, best)))
            board.pop()
            if self.prune and best >= beta:
                break
        return best


def net_pawns(board, net):
    """An NNUE net's value for the side to move, in floats."""
    units = []
    for colour in (board.turn, not board.turn):
        accumulator = net.bias.astype(float)
        for square, piece in board.piece_map().items():
            rank, file = divmod(square, 8)
            rank = rank if colour else 7 - rank
            file = file if chess.square_file(board.king(colour)) < 4 else 7 - file
            row = 384 * (piece.color != colour) + 64 * (piece.piece_type - 1) + 8 * rank + file
            accumulator += net.features[row]
        units += [min(max(unit, 0), 1) ** 2 for unit in accumulator]
    share = min(sum(PHASE[piece.piece_type] for piece in board.piece_map().values()), 24) / 24
    middlegame, endgame = net.outputs @ units + net.output_bias
    return evaluate(board, net.table) / 24_000 + share * middlegame + (1 - share) * endgame
