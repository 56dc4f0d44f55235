import io
import json
import sys
from pathlib import Path

import chess.pgn
import numpy as np
import polars as pl
import pytest

from chessworth.board.notation import to_fens
from chessworth.board.position import from_frame, piece_count
from chessworth.cli.main import main
from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import STAMP
from chessworth.games import ingest as streaming
from chessworth.games import reading
from chessworth.games.passages import MAX_GAME, passages
from chessworth.games.reader import read_game
from chessworth.games.reading import find_files
from chessworth.games.settings import Corpus
from chessworth.games.text import read_text
from chessworth.lab.stages import ingest as stage

STARTER = Path(__file__).parents[2] / "data" / "starter"


def game(moves="1. e4 e5 1-0", **tags):
    return "".join(f'[{name} "{value}"]\n' for name, value in tags.items()) + f"\n{moves}\n\n"


def oracle(text, count=10**6):
    stream = io.StringIO(text)
    while count and (found := chess.pgn.read_game(stream)) is not None:
        count -= 1
        yield found


def test_real_games_agree_with_python_chess(read):
    path = STARTER / "masters.pgn.zst"
    result = read(path, max_games=100)
    games = list(oracle(read_text(path), 100))
    assert result.moves == [" ".join(m.uci() for m in g.mainline_moves()) for g in games]
    assert result.games.select("white", "black", "result", "date", "final_fen").rows() == [
        (*(g.headers[tag] for tag in ("White", "Black", "Result", "Date")), g.end().board().fen())
        for g in games
    ]
    assert result.positions.select("game", "ply").rows() == [
        (number, ply)
        for number, plies in enumerate(result.games["plies"])
        for ply in range(plies + 1)
    ]


def test_the_starter_is_what_its_readme_says(read):
    masters, kasparov = (read(STARTER / f"{n}.pgn.zst").games for n in ("masters", "kasparov"))
    assert (masters.height, kasparov.height) == (6000, 500)
    assert pl.concat([masters, kasparov])["moves_hash"].n_unique() == 6500
    assert read(STARTER / "kasparov.pgn.zst", players="Garry Kasparov").counts.games == 500
    endgames = read(STARTER / "endgames.pgn.zst", max_pieces=5)
    positions = from_frame(endgames.positions)
    fens = {fen.removesuffix(" 0 1") for fen in to_fens(positions[piece_count(positions) > 2])}
    assert endgames.counts.games == 3718
    assert fens == set(pl.read_csv(read_text(STARTER / "endgame-wdl.csv.zst").encode())["fen"])
    assert sum(path.stat().st_size for path in STARTER.iterdir()) < 3e6


def test_the_reference_cases(read, shared):
    folder = shared / "data" / "pgn-cases"
    for name, expected in json.loads((folder / "expected.json").read_bytes()).items():
        result = read(folder / name)
        placements = [fen.split()[0] for fen in result.games["final_fen"]]
        assert placements == expected["final_placements"], name
        assert result.counts.rejected == expected["rejected"], name
        assert set(result.games["white"]) == {expected["white"]}, name


def test_the_public_test_files_agree_with_python_chess_or_name_a_cause(read, shared):
    causes = "variant|null move|cut short|no moves|SetUp|Result tag|'Kx' is not|'0-0-0' is illegal"
    kept = 0
    for path in sorted((shared / "data" / "pgn-public").glob("*/*.pgn")):
        result, games = read(path), list(oracle(read_text(path)))
        assert result.counts.games + result.counts.rejected == len(games), path.name
        assert set(result.games["final_fen"]) <= {g.end().board().fen() for g in games}, path.name
        assert result.rejected["reason"].str.contains(causes).all(), path.name
        kept += result.counts.games
    assert kept == 39


def test_lichess_evaluations_agree_with_python_chess(read, shared):
    path = shared / "data" / "games" / "lichess-evals.pgn.zst"
    text = read_text(path)[:400_000].rpartition("[Event")[0]
    scores = [n.eval() and n.eval().white() for g in oracle(text) for n in (g, *g.mainline())]
    positions = read(text).positions
    assert positions["mate"].to_list() == [s and s.mate() for s in scores]
    assert positions["mate"].count() > 20
    pawns = [np.nan if s is None or s.is_mate() else s.score() / 100 for s in scores]
    assert np.allclose(positions["eval"].to_numpy(), pawns, equal_nan=True)


@pytest.mark.parametrize("aside", ["", "(1. d4 {[%eval 9]})"], ids=["fast", "strict"])
def test_every_form_of_eval(read, aside):
    forms = {
        "0.25": (0.25, None),
        "+.5": (0.5, None),
        "-3": (-3, None),
        "0.75,22": (0.75, None),
        "-150,18": (-1.5, None),
        "#3": (None, 3),
        "#-3": (None, -3),
        "#+2,30": (None, 2),
        "-M4": (None, -4),
        "nan": (None, None),
    }
    text = "".join(game(f"1. e4 {{[%eval {form}]}} {aside} e5 *", Event="x") for form in forms)
    positions = read(text).positions
    assert positions.filter(ply=1).select("eval", "mate").rows() == list(forms.values())
    assert set(positions.filter(pl.col("ply") != 1).select("eval", "mate").rows()) == {(None, None)}


def test_duplicates_share_start_and_moves_whatever_their_spelling(read, tmp_path):
    other_start = game(FEN="4k3/4p3/8/8/8/8/4P3/4K3 w - - 0 1")
    (tmp_path / "a.pgn").write_text(game(White="first") + game("1. e2e4 e7e5 *", White="second"))
    (tmp_path / "b.pgn").write_text(game(White="third") + other_start + game("1. e4 *", White="x"))
    result = read(tmp_path, keep_duplicates=False)
    assert result.games.select("game", "source", "line", "white").rows() == [
        (0, "a.pgn", 1, "first"),
        (1, "b.pgn", 5, "?"),
        (2, "b.pgn", 9, "x"),
    ]
    assert (result.counts.duplicates, result.games["start"].n_unique()) == (2, 2)
    assert result.positions["game"].to_list() == [0, 0, 0, 1, 1, 1, 2, 2]


def test_seen_hashes_agree_with_a_set():
    rng, seen, truth = np.random.default_rng(0), reading.SeenHashes(), set()
    for size in rng.integers(0, 60, 50):
        hashes = rng.integers(0, 1000, size).astype(np.uint64)
        assert seen.add(hashes).tolist() == [not (h in truth or truth.add(h)) for h in hashes]


@pytest.mark.parametrize("moves", ["1. e4 e5 *", "1. e2e4 e7e5 *"], ids=["fast", "strict"])
@pytest.mark.parametrize(
    ("filters", "kept"),
    [
        ({"min_rating": 2000}, "ac"),
        ({"max_rating": 2100}, "ab"),
        ({"since": "2019-06"}, "bd"),
        ({"since": "2019", "until": "2019"}, "abc"),
        ({"until": "2019.6.30"}, "ab"),
        ({"time_controls": ["bullet", "classical"]}, "ac"),
        ({"time_controls": "rapid"}, "b"),
        ({"players": "magnus carlsen"}, "ab"),
        ({"max_games": 3}, "abc"),
        ({"max_pieces": 31}, ""),
    ],
)
def test_filters(read, moves, filters, kept):
    rows = [
        ("a", "Carlsen,M", 2000, 2100, "2019.05.31", "60+1"),
        ("b", "Carlsen, Magnus", 1999, 2100, "2019.06.30", "300+5"),
        ("c", "Carlsen,H", 2500, 2400, "2019.??.??", "40/7200:3600"),
        ("d", "Carlsson,M", "?", 0, "03/02/2020", "?"),
    ]
    tags = ("Event", "Black", "WhiteElo", "BlackElo", "Date", "TimeControl")
    result = read("".join(game(moves, **dict(zip(tags, r, strict=True))) for r in rows), **filters)
    assert "".join(result.games["event"]) == kept
    assert result.counts.filtered == (0 if "max_games" in filters else 4 - len(kept))


def test_a_file_that_writes_no_results_is_read_with_a_warning(read, capsys):
    unended = game("1. e4 e5", Event="x", Result="1-0")
    assert read(unended * 2).games["result"].to_list() == ["1-0", "1-0"]
    assert "2 of the games have no result" in capsys.readouterr().err


@pytest.mark.parametrize("order", ["wb", "bw", "wbw", "wbbw"])
@pytest.mark.parametrize("gap", ["\n\n", " ", ""])
def test_a_game_that_breaks_off_is_never_kept(read, order, gap):
    broken = game("1. d4 d5 2. c4", Event="x", Result="1-0").rstrip() + gap
    found = read("".join(game(Event="x") if kind == "w" else broken for kind in order))
    assert found.moves == ["e2e4 e7e5"] * order.count("w")
    assert found.rejected["reason"].str.contains("cut short").to_list() == [True] * order.count("b")


def test_a_game_without_its_result_is_kept_if_it_is_plainly_whole(read):
    mate = game("1. f3 e5 2. g4 Qh4#", Event="x", Result="0-1")
    counted = game("1. d4 d5", Event="x", Result="1-0", PlyCount=2)
    assert read(mate + counted + game(Event="x")).counts.games == 3


def test_a_cut_archive_fails_the_stage(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cut.pgn.zst").write_bytes((STARTER / "kasparov.pgn.zst").read_bytes()[:40_000])
    Path("params.yaml").write_text("ingest: {player: {games: cut.pgn.zst}}")
    with pytest.raises(ChessworthError, match=r"cut\.pgn\.zst is cut short"):
        stage.run("player")
    assert not Path("data/games/player/games.parquet").exists()
    Path("params.yaml").write_text("ingest: {player: {games: cut.pgn.zst, max_games: 10}}")
    stage.run("player")  # all that was asked for is there
    assert pl.read_parquet("data/games/player/games.parquet").height == 10


def test_an_endless_game_is_held_in_bounded_memory_and_lines_stay_right():
    stream = iter([game("1. e4", Event="x"), *["junk\n" * 100_000] * 20, game(Event="next")])
    blocks = list(passages(stream, 500_000))
    assert MAX_GAME < len(blocks[0].texts[0]) < 2 * MAX_GAME
    assert blocks[-1].lines[-1] == 2_000_005


def test_a_failure_leaves_the_folder_as_it_was(read, tmp_path):
    read(game())
    out = tmp_path / "out"
    (out / "mine.txt").write_text("keep me")
    before = {path: path.read_bytes() for path in out.iterdir()}
    (tmp_path / "empty.pgn").touch()
    with pytest.raises(ChessworthError, match="empty"):
        streaming.ingest([STARTER / "kasparov.pgn.zst", tmp_path / "empty.pgn"], out)
    assert {path: path.read_bytes() for path in out.iterdir()} == before
    assert STAMP.items() <= pl.read_parquet_metadata(out / "positions.parquet").items()


def test_a_full_disk_is_a_clear_error_and_leaves_nothing(tmp_path):
    resource = pytest.importorskip("resource")
    files = [STARTER / "kasparov.pgn.zst"]
    streaming.ingest(files, tmp_path / "warm")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(ChessworthError, match=r"Cannot write .*out: .*Free some space"):
            streaming.ingest(files, tmp_path / "out")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not (tmp_path / "out").exists()


def test_a_file_name_stays_text_in_a_spreadsheet(read):
    assert read(game("1. e5 *"), name="=1+1.pgn").rejected["source"].item() == "'=1+1.pgn"


def test_one_game_by_its_number(tmp_path):
    path, fen = tmp_path / "g.pgn", "4k3/8/8/8/8/8/4P3/4K3 b - - 3 9"
    path.write_text(game(Event="a") + game("1. e5 *", Event="b") + game("9... Kd7 *", FEN=fen))
    assert read_game(path) == (chess.Board(), list(map(chess.Move.from_uci, ["e2e4", "e7e5"])))
    assert read_game(path, 3) == (chess.Board(fen), [chess.Move.from_uci("e8d7")])
    with pytest.raises(ChessworthError, match=r"line 7: move 1\. 'e5' is illegal"):
        read_game(path, 2)
    with pytest.raises(ChessworthError, match="from 1 to 3"):
        read_game(path, 4)


def test_files_folders_and_patterns(tmp_path):
    names = ["a [1].PGN", "b/c.pgn.gz", "d.zip", "._a.pgn", "notes.txt"]
    (tmp_path / "b").mkdir()
    for name in names:
        (tmp_path / name).touch()
    paths = [tmp_path / name for name in names]
    assert find_files([tmp_path, paths[0]]) == paths[:3]
    assert find_files([f"{tmp_path}/**/*.gz"]) == [paths[1]]
    assert find_files([tmp_path], ["*.txt", "*.zip"]) == [paths[4], paths[2]]
    with pytest.raises(ChessworthError, match="No file matches"):
        find_files([tmp_path], ["*.xz"])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"games": "club/2024/*.pgn"}, r'`games: club/2024` and `glob: "\*.pgn"`'),
        ({"games": ["a.pgn", "b.pgn"]}, "under `glob`"),
        ({"games": "club", "glob": "../*.pgn"}, "stay inside"),
        ({"games": "a", "since": 2019.1}, "since: write a date"),
        ({"games": "a", "until": "2019-13"}, "until: month"),
        ({"games": "a", "min_rating": 2, "max_rating": 1}, "swap"),
        ({"games": "a", "time_controls": "quick"}, "blitz"),
    ],
)
def test_bad_settings_are_named(values, message):
    with pytest.raises(ChessworthError, match=message):
        Corpus.checked(values)


def test_the_stage_and_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("club.pgn").write_text(game(Date="2020.01.02") * 2 + game("1. e5 *", Date="2021"))
    Path("params.yaml").write_text("ingest: {player: {games: club.pgn, since: 2020-01-02}}")
    stage.run("player")
    monkeypatch.setattr(sys, "argv", ["chessworth", "ingest", "*.pgn", "--out", "mine", "--json"])
    with pytest.raises(SystemExit, match="0"):
        main()
    counts = {"games": 1, "positions": 3, "rejected": 1, "duplicates": 1, "filtered": 0}
    assert json.loads(capsys.readouterr().out) == counts
    for name in ("games.parquet", "positions.parquet", "rejected.csv"):
        assert Path("mine", name).read_bytes() == Path("data/games/player", name).read_bytes()

    Path("params.yaml").write_text("ingest: {player: {games: club.pgn, min_rating: 2000}}")
    with pytest.raises(ChessworthError, match=r"No game of club\.pgn is left"):
        stage.run("player")
