import chess
import numpy as np
import polars as pl
import pytest

from chessworth.board import rules
from chessworth.board.notation import from_boards, to_board, to_fens
from chessworth.board.position import from_frame, to_frame
from chessworth.compute.errors import ChessworthError
from chessworth.games.ingest import ingest
from chessworth.games.settings import GameFilter
from chessworth.games.split import Split, game_groups, split_by_game
from tests.conftest import ROOT


def starter(folder, name, **filters):
    ingest([ROOT / f"data/starter/{name}.pgn.zst"], folder, GameFilter(**filters))
    return pl.read_parquet(folder / "positions.parquet")


@pytest.fixture(scope="module")
def masters(tmp_path_factory):
    return starter(tmp_path_factory.mktemp("masters"), "masters", max_games=100)


def images(board):
    """Every mirror image, by python-chess alone."""
    found = [board, board.mirror()]
    flips = [chess.flip_horizontal, chess.flip_vertical, chess.flip_diagonal]
    for flip in flips[: 0 if board.castling_rights else 1 if board.pawns else 3]:
        found += [image.transform(flip) for image in found]
    return found


def test_no_position_or_mirror_image_leaks(tmp_path):
    real = starter(tmp_path, "endgames", max_pieces=5, max_games=80)
    # Each game again, with a different image of each position, so that there is much to leak.
    rng = np.random.default_rng(0)
    mirrored = from_boards(rng.choice(images(to_board(row))[1:]) for row in from_frame(real))
    copies = to_frame(mirrored).with_columns(game=real["game"] + 80)
    both = pl.concat([real.select(copies.columns), copies])
    frame, counts = split_by_game(both, Split(validation=0.3, test=0.3))

    seen = {}
    for row, part in zip(from_frame(frame), frame["split"], strict=True):
        key = min(image.epd() for image in images(to_board(row)))
        assert seen.setdefault(key, part) == part
    assert (
        counts["validation_dropped"] + counts["test_dropped"] == 2 * real.height - frame.height > 0
    )
    assert frame.group_by("game").agg(pl.col("split").n_unique())["split"].max() == 1


def test_real_games_agree_with_python_chess(masters):
    positions = from_frame(masters)[::10]
    parents, _, after = rules.children(positions)
    expected = set()
    for index, row in enumerate(positions):
        board = to_board(row)
        for move in board.legal_moves:
            board.push(move)
            expected.add((index, board.epd() + " 0 1"))
            board.pop()
    assert set(zip(parents.tolist(), to_fens(after), strict=True)) == expected


def test_near_copies_share_a_group_and_other_games_do_not(masters):
    game = masters.filter(game=masters.sort("ply")["game"][-1])
    cut_short = game.head(game.height * 2 // 3).with_columns(game=pl.lit(100, pl.UInt32))
    mistyped = game.filter(~pl.col("ply").is_between(30, 35)).with_columns(
        game=pl.lit(101, pl.UInt32)
    )
    same_opening = game.head(20).with_columns(game=pl.lit(102, pl.UInt32))
    frame = pl.concat([masters, cut_short, mistyped, same_opening])
    groups = dict(zip(frame["game"], game_groups(frame), strict=True))
    assert groups[100] == groups[101] == groups[game["game"][0]]
    assert len(set(groups.values())) == 101


def test_more_games_move_no_game_but_the_seed_does(masters):
    def parts(frame, seed):
        return set(split_by_game(frame, Split(seed=seed))[0].select("game", "split").rows())

    assert parts(masters.filter(pl.col("game") >= 30), 0) < parts(masters, 0) != parts(masters, 1)


def test_too_few_games_is_an_error(masters):
    with pytest.raises(ChessworthError, match="Give more games"):
        split_by_game(masters.filter(game=0), Split())
