"""From legal games to the rows of games.parquet and positions.parquet."""

from collections.abc import Iterator

import chess
import numpy as np
import polars as pl
from numpy.typing import NDArray

from chessworth.board.attacks import load, occupancy, store
from chessworth.board.bits import mix, popcount
from chessworth.board.movegen import play
from chessworth.board.notation import from_boards, to_fens
from chessworth.board.position import PAWNS, Positions, piece_count, to_frame
from chessworth.compute.kernels import kernel
from chessworth.games.clocks import read_clocks, with_times

_START = from_boards([chess.Board()])


@kernel
def _replay(
    starts: Positions, moves: NDArray[np.uint16], plies: NDArray[np.int64]
) -> tuple[Positions, NDArray[np.uint64], NDArray[np.int64]]:
    """All positions; each game's hashes of its start and of the whole; its last quiet plies."""
    positions = np.empty((len(moves) + len(starts), 8), np.uint64)
    hashes = np.empty((len(starts), 2), np.uint64)
    quiet = np.zeros(len(starts), np.int64)
    at = 0
    for game in range(len(starts)):
        row = load(starts, game)
        key = np.uint64(1)
        for word in row:
            key = mix(key ^ word)
        hashes[game, 0] = key
        store(positions, at + game, row)
        for move in moves[at : at + plies[game]]:
            after = play(row, move)
            captures = popcount(occupancy(after)) < popcount(occupancy(row))
            quiet[game] = 0 if captures or after[PAWNS] != row[PAWNS] else quiet[game] + 1
            row, key = after, mix(key ^ np.uint64(move))
            at += 1
            store(positions, at + game, row)
        hashes[game, 1] = key
    return positions, hashes, quiet


def parse_evals(texts: pl.Series) -> pl.DataFrame:
    """`eval` in pawns and `mate` in moves, from White's side, for what stood in [%eval ...].

    A search depth may follow a comma. A whole number with a depth is ChessBase's form, which is
    in centipawns. What cannot be read gives two nulls.
    """
    text = pl.col("text").str.replace_all("−", "-").str.replace_all(r"[\s+]", "")
    value = text.str.replace(r"[,/][0-9]+$", "")
    number = pl.when(value.str.contains(r"^-?(?:[0-9]{1,6}|[0-9]{0,6}\.[0-9]+)$")).then(value)
    centipawns = text.str.contains(r"^-?[0-9]+,[0-9]+$")
    mate = pl.when(value.str.contains(r"^(?:[#M]-?|-[#M])[0-9]+$")).then(value)
    return texts.to_frame("text").select(
        eval=(number.cast(pl.Float64) / pl.when(centipawns).then(100).otherwise(1)).cast(
            pl.Float32
        ),
        mate=mate.str.replace("[#M]", "").cast(pl.Int16, strict=False),
    )


class Replay:
    """A batch of the reader's games, played through."""

    def __init__(self, games: pl.DataFrame) -> None:
        games = with_times(games)
        self._clocks, unclear = read_clocks(games)
        self._games = games.with_columns(unclear_clocks=unclear)
        self._plies = games["moves"].list.len().to_numpy().astype(np.int64)
        self._moves = np.array(games["moves"].explode(empty_as_null=False), np.uint16)
        starts = np.repeat(_START, games.height, axis=0)
        self._counters = np.zeros((games.height, 2), np.int64)
        for index in games["fen"].is_not_null().arg_true():
            board = chess.Board(games["fen"][index])
            starts[index] = from_boards([board])[0]
            self._counters[index] = board.halfmove_clock, board.ply()
        self._positions, self._hashes, self._quiet = _replay(starts, self._moves, self._plies)
        self._last = np.cumsum(self._plies + 1) - 1

    @property
    def hashes(self) -> NDArray[np.uint64]:
        """Per game, 64 bits that stand for its start and moves."""
        return self._hashes[:, 1]

    @property
    def fewest_pieces(self) -> NDArray[np.uint8]:
        return piece_count(self._positions[self._last])

    def games(self, keep: NDArray[np.bool_]) -> pl.DataFrame:
        """The kept games `with_times`, and with what only playing them through shows."""
        halfmoves = self._quiet + np.where(self._quiet == self._plies, self._counters[:, 0], 0)
        fullmoves = (self._counters[:, 1] + self._plies) // 2 + 1
        fens = pl.Series(to_fens(self._positions[self._last]), dtype=pl.String)
        return self._games.with_columns(
            plies=pl.Series(self._plies, dtype=pl.UInt16),
            final_fen=pl.format(
                "{}{} {}", fens.str.strip_suffix("0 1"), pl.Series(halfmoves), pl.Series(fullmoves)
            ),
            start_clock=pl.Series(self._counters[:, 0], dtype=pl.UInt32),
            start=self._hashes[:, 0],
            moves_hash=self.hashes,
        ).filter(keep)

    def positions(
        self, keep: NDArray[np.bool_], first: int, max_pieces: int | None
    ) -> pl.DataFrame:
        """The positions of the kept games, which are numbered from `first`."""
        size, firsts = len(self._positions), self._last - self._plies
        numbers = (first + np.cumsum(keep) - 1).astype(np.uint32)
        moves = np.insert(self._moves, np.cumsum(self._plies), 0)
        frame = to_frame(self._positions).select(
            pl.Series("game", np.repeat(numbers, self._plies + 1)),
            pl.Series(
                "ply", (np.arange(size) - np.repeat(firsts, self._plies + 1)).astype(np.uint16)
            ),
            pl.all(),
            pl.Series("move", moves),
            *self._notes(firsts),
        )
        rows = np.repeat(keep, self._plies + 1)
        if max_pieces is not None:
            rows &= piece_count(self._positions) <= max_pieces
        return frame if rows.all() else frame.filter(rows)

    def _notes(self, firsts: NDArray[np.int64]) -> Iterator[pl.Series]:
        """The columns `eval`, `mate` and `clock`. Of two notes on one move, the first counts."""
        evals = (
            self._games.select("note_plies", "evals", first=firsts)
            .explode("note_plies", "evals")
            .select("evals", row=pl.col("first") + pl.col("note_plies"))
            .drop_nulls("evals")
            .filter(pl.col("row").diff().fill_null(1) != 0)
        )
        size = len(self._positions)
        for column in parse_evals(evals["evals"]):
            yield column.clear(size).scatter(evals["row"], column)
        clocks = self._clocks["clock"]
        rows = firsts[self._clocks["index"].to_numpy()] + self._clocks["ply"].to_numpy()
        yield clocks.clear(size).scatter(rows, clocks)
