import pytest

from chessworth.compute.errors import ChessworthError
from chessworth.games.players import match_player

PEOPLE = {
    "magnus carlsen": [
        "Carlsen,M",
        "Carlsen, Magnus",
        "CARLSEN Magnus",
        "M. Carlsen",
        "GM Magnus Carlsen",
    ],
    "Carlsen, Henrik": ["Carlsen,H"],
    "Kasparov": ["Kasparov Garry", "Kasparov Gary (RUS)", "Kasparov Gary RUS", "Kasparow"],
    "Genrikh Kasparian": ["Kasparian Genrikh (ARM)", "Kasparyan, G"],
    "Viktor Korchnoi": ["Kortchnoi, V. L", "Kortschnoj V", "Korchnoi Victor", "Viktor Kortchnoi"],
    "Robert Hübner": ["Huebner Robert Dr (GER)", "Hubner, R", "Hu\u0308bner, Robert"],
    "Ståhlberg, Gideon": ["St\x06hlberg Gideon", "Stahlberg G"],
    "John van der Wiel": ["Van der Wiel John T.H. (NED)", "Van_der_Wiel, J"],
    "Maxime Vachier-Lagrave": ["Vachier Lagrave,M", "Vachier-Lagrave, Maxime"],
    "Peter Heine Nielsen": ["Nielsen,PH", "Nielsen, Peter Heine"],
    "Le Quang Liem": ["Le,Quang Liem", "Le Quang Liem"],
    "Vladimir Fedoseev": ["Fedoseev,Vl3"],
    "Wang Yue": ["Wang Yue", "Wang, Yue"],
    "Wang Yu": ["Wang Yu"],
    "Daniel King": ["King, Daniel J"],
    "Daniela King": ["King, Daniela"],
    "Milan Vidmar": ["Vidmar, M", "Vidmar Milan sr"],
    "Vidmar, Milan Jr": ["Vidmar M Jr"],
    "Judit Polgar": ["Polgar Judit (GM) (HUN)", "Polgar, Judith", "Polgar J"],
    "Istvan Polgar": ["Polgar I"],
    "Ann Reed": ["CM Ann Reed", "WCM Reed, Ann", "Reed, Ann NM", "Reed, WCM Ann", "nm ann reed"],
    "Carl M. Holt": ["Holt, CM"],
    "rookie": ["NM rookie", "Rookie"],
    "Stockfish 16": ["Stockfish 16", "BOT stockfish 16"],
    "Stockfish 16.1": ["Stockfish 16.1"],
    "Lc0 v0.30": ["Lc0 v0.30"],
    "Player 1": ["Player 1"],
    "Player 10": ["Player 10"],
    "drnykterstein": ["DrNykterstein"],
    "johny": ["Johny"],
    "johnny": ["johnny"],
    "chess_king": ["chess_king"],
    "chessking": ["ChessKing"],
    "Карпов, Анатолий": ["Карпов А."],
}
OTHERS = ["Kasparov's Gambit", "Kasparov & allies", "Carlsson,M", "Magnus, C", "?"]
OTHERS += ["Stockfish 161", "Stockfish 16 dev", "Stockfish", "Lc0 v0.30.1"]
NAMES = dict.fromkeys([*(name for names in PEOPLE.values() for name in names), *OTHERS], 5)


@pytest.mark.parametrize("query", PEOPLE)
def test_a_name_finds_all_its_spellings_and_nobody_else(query):
    assert match_player([query], NAMES) == sorted(PEOPLE[query])


def test_aliases_add_up_with_the_most_games_first(capsys):
    names = {"Carlsen,M": 5, "DrNykterstein": 9, "Carlsen,H": 1}
    queries = ["Magnus Carlsen", "DrNykterstein", "DrDrunkenstein"]
    assert match_player(queries, names) == ["DrNykterstein", "Carlsen,M"]
    assert "No player matches 'DrDrunkenstein'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("Carlsen", {"Carlsen,M": 5653, "Carlsen,H": 1}),
        ("Stockfish", {"Stockfish 16": 9, "Stockfish 16.1": 2}),
        ("Carlsen,M", {"Carlsen, Magnus": 9, "Carlsen, Martin": 2}),
        ("Tigran Petrosian", {"Petrosian, Tigran V": 9, "Petrosian,TL": 2}),
        ("Magnus Carlsen", {"Carlsen,M": 9, "Carlsen, Martin": 2}),
    ],
)
def test_a_conflict_lists_the_candidates(query, names):
    with pytest.raises(ChessworthError, match="more than one player") as error:
        match_player([query], names)
    assert all(f"{name!r} ({count:,})" in str(error.value) for name, count in names.items())


def test_an_initial_that_fits_two_people_is_left_out_unless_asked_for(capsys):
    names = {"Polgar Zsuzsa": 9, "Polgar Zsofia": 5, "Polgar Zsu": 2, "Polgar Z": 1}
    assert match_player(["Zsuzsa Polgar"], names) == ["Polgar Zsuzsa", "Polgar Zsu"]
    assert "left out 'Polgar Z' (1)" in capsys.readouterr().err
    assert "Polgar Z" in match_player(["Zsuzsa Polgar", "=Polgar Z"], names)
    assert capsys.readouterr().err == ""


def test_one_slip_of_the_pen_is_no_second_person():
    names = {"Hort Vlastimil": 1538, "Hort V": 858, "Hort Vastmil": 1}
    assert match_player(["Vlastimil Hort"], names) == ["Hort Vlastimil", "Hort V"]


def test_no_match_offers_similar_names():
    with pytest.raises(ChessworthError, match=r"'Carlson'\. Similar names: 'Carlsen,M' \(2\)\.$"):
        match_player(["Carlson"], {"Carlsen,M": 2, "Tal, M": 9})
