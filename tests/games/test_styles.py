"""Random legal games, written in random styles, must come back as they were."""

import bz2
import gzip
import lzma
import random
import re

import chess
import numpy as np
import pytest

from chessworth.board.notation import from_boards, from_move
from chessworth.board.position import from_frame
from chessworth.games.fast import plain_games, replayed
from chessworth.games.passages import passages
from chessworth.games.strict import Game, read_passage
from chessworth.games.text import zstd

STARTS = [
    "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1",
    "n1n5/PPPk4/8/8/8/8/4Kppp/5N1N b - - 7 31",
    "4k3/1p1p1p1p/8/P1P1P1P1/p1p1p1p1/8/1P1P1P1P/4K3 w - - 0 20",
]
SPELLINGS = [
    lambda board, move: board.san(move),
    lambda board, move: board.lan(move),
    lambda board, move: move.uci(),
    lambda board, move: board.san(move).translate(str.maketrans("NBRQK", "♘♗♖♕♔")),
    lambda board, move: board.san(move).replace("O", "0").replace("=", "").rstrip("+#"),
    lambda board, move: board.san(move).replace("x", ":") + " e.p." * board.is_en_passant(move),
]
ASIDES = ["$14", "{a (b}", "{1-0 e4\n\n1. d4}", "{[%clk 0:01:00]}", "{[%emt 0:0:5]}"]
HARD_ASIDES = ["; a { b\n", "(1. a3 {)} (1. h3) a6)", '{see\n[Event "x"]\n[White "y"]\n}', "+-"]


def random_game(rng, plain):
    """A game's text, its final board, and its evaluations by ply."""
    board = chess.Board(chess.STARTING_FEN if plain or rng.random() < 0.5 else rng.choice(STARTS))
    tags = ['[Event "Club"]', '[White "Müller"]']
    tags += [f'[FEN "{board.fen()}"]'] * (board.fen() != chess.STARTING_FEN)
    spell = SPELLINGS[0] if plain else rng.choice(SPELLINGS)
    asides, numbers = ASIDES + HARD_ASIDES * (not plain), plain or rng.random() < 0.8
    words, evals = [], {}
    for ply in range(1, rng.randint(3, 70)):
        if not (moves := list(board.legal_moves)):
            break
        special = [m for m in moves if board.is_castling(m) or board.is_en_passant(m)]
        move = rng.choice(special or moves)
        number = f"{board.fullmove_number}{'.' if board.turn else '...'}{rng.choice(['', ' '])}"
        word = spell(board, move) + rng.choice(["", "", "", "!?"])
        words.append(number * (numbers and (board.turn or rng.random() < 0.2)) + word)
        board.push(move)
        if rng.random() < 0.1:
            words.append(rng.choice(asides))
        if rng.random() < 0.2:
            evals[ply] = rng.randint(-40, 40) / 4
            words.append(f"{{ [%eval {evals[ply]}] }}")
    words.append(rng.choice(["1-0", "0-1", "1/2-1/2", "*"]))
    body = "".join(word + rng.choice([" "] * 8 + ["\n", "\n\n", "  "]) for word in words)
    return rng.choice(["\n", " \n"]).join(tags) + rng.choice(["\n", "\n\n"]) + body, board, evals


def random_file(rng, count):
    games = [random_game(rng, plain=rng.random() < 0.5) for _ in range(count)]
    gaps = ["\n", "\n\n", "\n\n", "\n\nRound 2, a fine game\n\n"]
    return "".join(text + rng.choice(gaps) for text, _, _ in games), games


@pytest.mark.parametrize("seed", range(4))
def test_random_games_in_random_styles_come_back(read, seed):
    rng = random.Random(seed)
    text, games = random_file(rng, 25)
    data = text.replace("\n", ["\n", "\r\n", "\r", "\r\n"][seed])
    data = data.encode(["utf-8", "utf-8-sig", "utf-16", "utf-16-be"][seed])
    result = read([gzip.compress, bz2.compress, lzma.compress, zstd.compress][seed](data))

    assert result.rejected.is_empty()
    assert result.games["final_fen"].to_list() == [board.fen() for _, board, _ in games]
    assert set(result.games["white"]) == {"Müller"}
    boards, evals = [], []
    for _, final, scores in games:
        board = final.root()
        boards.append(board.copy())
        for move in final.move_stack:
            board.push(move)
            boards.append(board.copy(stack=False))
        evals += [scores.get(ply) for ply in range(len(final.move_stack) + 1)]
    assert np.array_equal(from_frame(result.positions), from_boards(boards))
    assert result.positions["eval"].to_list() == evals


def test_a_game_with_a_piece_of_it_lost_is_never_kept_wrong(read):
    rng = random.Random(0)
    texts = []
    for _ in range(60):
        text = re.sub(r"\{[^}]*\}", "", random_game(rng, plain=True)[0])
        starts = [found.start() for found in re.finditer(r"(?<=\s)\d+\.(?!\.)", text)]
        if len(starts) > 2:
            first, last = sorted(rng.sample(starts, 2))
            texts.append(text[:first] + text[last:])
    counts = read("\n\n".join(texts)).counts
    assert (counts.games, counts.rejected) == (0, len(texts))


def test_passages_do_not_depend_on_where_blocks_end():
    text = random_file(random.Random(9), 20)[0] * 30

    def cut(block):
        stream = (text[at : at + 997] for at in range(0, len(text), 997))
        blocks = list(passages(stream, block))
        return len(blocks), [pair for b in blocks for pair in zip(b.lines, b.texts, strict=True)]

    (many, small), (one, large) = cut(5000), cut(10**7)
    assert many > 10 > one
    assert small == large
    assert "".join(passage for _, passage in small) == text


def test_the_fast_reader_accepts_only_what_the_strict_one_reads_alike():
    rng = random.Random(1)
    games = [random_game(rng, plain=True)[0][:150].rpartition(" ")[0] + " *\n" for _ in range(15)]
    texts = []
    for text in games * 40:
        at = rng.randrange(len(text))
        slip = rng.choice([*'{}()[]"\\;%$.x=+-*01289abhNKO \n', "", "\n\n", "♘", "\xa0", "1-0"])
        texts.append(text[:at] + slip + text[at + rng.randint(0, 2) :])
    fast = replayed(plain_games(texts))
    assert 50 < fast.height < 400
    for row in fast.iter_rows(named=True):
        (game,) = read_passage(texts[row["passage"]])
        assert isinstance(game, Game), texts[row["passage"]]
        assert (row["moves"], row["result"]) == (list(map(from_move, game.moves)), game.result)
        assert (row["white"], row["event"]) == (game.tags.get("white"), game.tags.get("event"))
        for name in ("evals", "clocks", "move_times"):
            notes = list(zip(row["note_plies"] or [], row[name] or [], strict=True))
            assert {ply: text for ply, text in reversed(notes) if text} == getattr(game, name)
