"""Engines other than plain Stockfish: their options, their limits, and whose labels are whose."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import chess
import chess.engine
import numpy as np
import pytest
from typer.testing import CliRunner

from chessworth.board.notation import from_fens, to_board, to_move
from chessworth.cli.main import build_app
from chessworth.compute.errors import ChessworthError
from chessworth.evaluators import engine as engines
from chessworth.evaluators.engine import Engine
from chessworth.evaluators.settings import EngineSettings
from chessworth.evaluators.uci import TRIAL_POSITION, Answer, read_answer
from chessworth.lab.engine import check

MATE_IN_TWO = "r2qkb1r/pp2nppp/3p4/2pNN1B1/2BnP3/3P4/PPP2PPP/R2bK2R w KQkq - 0 1"
DECLARED = """Fake
option name Hash type spin default 64 min 32 max 128
option name Style type combo default Very Solid var Very Solid var Wild
option name Weights File type string default <empty>
option name LogFile type string default
option name Learn type check default false""".replace("\n", "\\n")


def installed(name):
    path = shutil.which(name) or shutil.which(name, path="/usr/games")
    return Path(path) if path else pytest.skip(f"needs Debian's {name}")


def script(path, line):
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def wrapper(stockfish, tmp_path):
    """Stockfish with its nodes spread over three lines, under Stockfish's name."""
    line = f"(echo 'setoption name MultiPV value 3'; cat) | '{stockfish}'"
    return script(tmp_path / "three lines", line)


def python_chess_pawns(path, positions, limit, options, lines=1):
    with chess.engine.SimpleEngine.popen_uci(str(path)) as engine:
        engine.configure(options)
        infos = [
            engine.analyse(to_board(row), limit, multipv=lines, game=object())[0]
            for row in positions
        ]
    return [info["score"].white().score(mate_score=0) / 100 for info in infos]


def test_programs_with_one_name_keep_their_own_labels(stockfish, wrapper, positions, tmp_path):
    def pawns(path, **uci):
        engine = Engine(path, nodes=300, store=tmp_path / "labels.sqlite", **uci)
        return engine.evaluate(positions[:3]).pawns.tolist()

    limit = chess.engine.Limit(nodes=300)
    truth = python_chess_pawns(stockfish, positions[:3], limit, {"Hash": 1}, lines=3)
    assert pawns(stockfish) != truth
    assert pawns(wrapper) == pawns(stockfish, options={"MultiPV": 3}) == truth


def test_the_key_follows_the_program_its_options_and_their_files(fake_engine, tmp_path):
    program, net, log = fake_engine(name=DECLARED), tmp_path / "net", tmp_path / "log"
    wrapping = script(tmp_path / "wrapping", 'exec "$(dirname "$0")/inner"')

    def key(path=program, depth=None, **options):
        return check(EngineSettings(path=path, depth=depth, options=options))["engine"]

    keys = [key(), key(style="wild"), key(depth=1)]
    for text in ("one", "two"):
        net.write_text(text)
        shutil.copy(fake_engine(name=DECLARED, fault=f"pass  # {text}"), tmp_path / "inner")
        fake_engine(name=DECLARED)
        keys += [key(**{"Weights File": net}), key(wrapping), key(tmp_path / "inner")]
    assert len(set(keys)) == len(keys)
    assert key(style="very solid", hash=32, learn=False) == keys[0]
    before = key(logfile=log)
    log.write_text("a search")
    assert key(logfile=log) == before


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"Stile": "Wild"}, "no option 'Stile'. Did you mean 'Style'"),
        ({"Style": "Calm"}, "takes Very Solid or Wild"),
        ({"Hash": 1}, "from 32 to 128"),
        ({"Learn": "yes"}, "true or false"),
        ({"LogFile": "a\nquit"}, "line break"),
    ],
)
def test_options_are_checked_against_the_engine(fake_engine, options, reason):
    with pytest.raises(ChessworthError, match=reason):
        Engine(fake_engine(name=DECLARED), nodes=1, options=options)


def test_an_engine_rebuilt_during_a_run_is_noticed(fake_engine, positions):
    engine = Engine(fake_engine(), nodes=1)
    fake_engine(fault="pass  # rebuilt")
    with pytest.raises(ChessworthError, match="changed during the run"):
        engine.evaluate(positions)


@pytest.mark.parametrize("value", ["nett.pb", "{here}/gone", "{here}:{here}/gone"])
def test_an_option_that_names_a_missing_file_or_folder_is_refused(fake_engine, tmp_path, value):
    path = fake_engine(name=DECLARED)
    with pytest.raises(ChessworthError, match=r"(nett.pb|gone), which does not exist"):
        Engine(path, nodes=1, options={"Weights File": value.format(here=tmp_path)})
    present = {"Weights File": f"{tmp_path}:{path}", "LogFile": tmp_path / "new.log"}
    assert str(tmp_path) in Engine(path, nodes=1, options=present).name


@pytest.mark.parametrize(
    ("fen", "written", "meant"),
    [
        ("r3k2r/8/8/8/8/8/8/R3K2R w KQkq", "e1h1", "e1g1"),
        ("r3k2r/8/8/8/8/8/8/R3K2R b KQkq", "e8a8", "e8c8"),
        ("k7/8/8/8/8/8/1K6/4R3 w", "e1h1", "e1h1"),
        ("8/P1k5/8/8/8/8/8/K7 w", "a7a8Q", "a7a8q"),
        ("8/P1k5/8/8/8/8/8/K7 w", "a7-a8=N", "a7a8n"),
    ],
)
def test_moves_as_other_engines_write_them(fake_engine, fen, written, meant):
    (code,) = Engine(fake_engine(move=written), nodes=1).evaluate(from_fens([fen])).best_move
    assert to_move(code).uci() == meant


def test_what_a_dying_engine_says_is_shown(tmp_path):
    path = script(tmp_path / "dying", "read line; echo 'no net found' >&2; exit 3")
    with pytest.raises(ChessworthError, match="status 3, saying 'no net found'"):
        Engine(path, nodes=1)


def test_a_silent_engine_is_told_of_the_timeout(fake_engine):
    with pytest.raises(ChessworthError, match=r"no answer in 0\.2 s.*--timeout.*--engine-depth"):
        Engine(fake_engine("True", "time.sleep(60)"), nodes=1, timeout=0.2)


@pytest.mark.parametrize("name", ["ethereal-chess", "toga2"])
def test_an_engine_that_ignores_nodes_is_refused_and_works_by_depth(name):
    path = installed(name)
    with pytest.raises(ChessworthError, match=r"does not obey `go nodes`.*--engine-depth"):
        Engine(path, nodes=5_000_000)
    words = ["evaluate", TRIAL_POSITION, f"--with={path}", "--engine-depth=6", "--option=Hash=8"]
    result = CliRunner().invoke(build_app(), [*words, "--json"], catch_exceptions=False)
    options = {"Hash": 8} | ({"OwnBook": False} if name == "toga2" else {})
    truth = python_chess_pawns(
        path, from_fens([TRIAL_POSITION]), chess.engine.Limit(depth=6), options
    )
    assert [value["pawns"] for value in json.loads(result.stdout)] == truth


@pytest.mark.parametrize("name", ["stockfish", "glaurung"])
@pytest.mark.parametrize("nodes", [1, 30, 1000, 10**9])
def test_an_engine_that_obeys_nodes_is_accepted(name, nodes):
    assert Engine(installed(name), nodes=nodes).name.endswith(
        f", {nodes:,} node" + "s" * (nodes > 1)
    )


def test_with_several_lines_the_best_is_the_label(stockfish):
    engine = Engine(nodes=5000, options={"multipv": 3})
    assert engine.evaluate(from_fens([MATE_IN_TWO])).mate.tolist() == [2]
    assert "(MultiPV=3)" in engine.name
    reply = b"info score cp 5 multipv 1\ninfo score cp -9 multipv 10\ninfo string a score cp 7\n"
    assert read_answer(reply + b"bestmove e2e4\n") == Answer(5, None, "e2e4")


def test_a_move_with_no_score_is_called_so(fake_engine, positions):
    mute = 'print("bestmove a1a2", flush=True); continue'
    with pytest.raises(ChessworthError, match="no score"):
        Engine(fake_engine("True", mute), nodes=1)
    engine = Engine(fake_engine(f"' b ' in fen and {TRIAL_POSITION!r} not in fen", mute), nodes=1)
    with pytest.raises(ChessworthError, match=r"over 1%.* gave no score"):
        engine.evaluate(positions)


def test_labels_stored_by_name_go_only_to_an_engine_that_reproduces_them(
    stockfish, wrapper, positions, tmp_path, monkeypatch
):
    store = tmp_path / "labels.sqlite"
    maker = Engine(nodes=300, store=store)
    pawns = maker.evaluate(positions).pawns
    with closing(sqlite3.connect(store)) as database, database:
        database.execute("UPDATE searches SET engine = ?", (maker.engine,))
    label, sent = engines._label_shard, []
    monkeypatch.setattr(engines, "_label_shard", lambda *a: sent.extend(a[-1]) or label(*a))

    other = Engine(wrapper, nodes=300, store=store)
    assert not np.array_equal(other.evaluate(positions).pawns, pawns)
    assert other.searched == maker.searched > 50
    for sample in (range(20, 41), [0]):
        sent.clear()
        same = Engine(nodes=300, store=store)
        assert np.array_equal(same.evaluate(positions).pawns, pawns)
        assert (same.searched, len(sent) in sample) == (0, True)
