import pytest


@pytest.fixture
def write_games(tmp_path):
    """Write games, each its movetext and its tags, to a file."""

    def write(*games, name="games.pgn"):
        usual = {"White": "Anna", "Black": "Boris"}
        texts = [
            "".join(f'[{tag} "{value}"]\n' for tag, value in (usual | tags).items())
            + f"\n{moves}\n"
            for moves, tags in games
        ]
        (tmp_path / name).write_text("\n".join(texts), encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def blunders(write_games):
    """Anna gives away her queen, is mated, and loses a won game on time. Her foes have odd tags."""
    timed = {"TimeControl": "60+0", "Termination": "Normal"}
    return write_games(
        (
            "1. e4 e5 2. Qh5 Nf6 3. Bc4 Nxh5 0-1",
            {"Black": "<img src=x onerror=alert(1)>", "Site": "javascript:alert(1)", **timed},
        ),
        (
            "1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0",
            {
                "White": 'a \\"b\\" {c}',
                "Black": "Anna",
                "Site": "https://lichess.org/abcd1234",
                **timed,
            },
        ),
        ("1. d4 e6 2. Nf3 Qh4 0-1", {**timed, "Termination": "Time forfeit"}),
    )
