import pytest

from chessworth.compute.errors import ChessworthError
from chessworth.studies.shapley.check import check
from chessworth.studies.shapley.settings import Shapley
from tests.conftest import ROOT


def settings(tmp_path, text):
    (tmp_path / "positions.yaml").write_text(text)
    return Shapley.checked({"positions": str(tmp_path / "positions.yaml")})


def test_a_position_without_a_king_is_refused_by_name(tmp_path):
    with pytest.raises(ChessworthError, match=r"shapley\.positions.*'Mine'.*a king is missing"):
        check(settings(tmp_path, "- {name: Mine, fen: 8/8/8/8/8/8/4P3/4K3 w}"))


def test_so_is_a_bad_position_to_compare(tmp_path):
    values = {"positions": [{"name": "a", "fen": "k7/8/8/8/8/8/8/K7 w"}], "compare": {"fen": "e4"}}
    with pytest.raises(ChessworthError, match=r"shapley\.compare\.fen: 'e4' is not a FEN"):
        check(Shapley.checked(values))


def test_the_stage_goes_stale_with_the_positions_and_not_with_comments(tmp_path):
    text = (ROOT / "data/starter/shapley.yaml").read_text()
    before = check(settings(tmp_path, text))
    assert check(settings(tmp_path, text + "# a remark\n")) == before
    assert check(settings(tmp_path, text.replace("0.282", "0.283"))) != before


@pytest.mark.parametrize("text", ["", "- name: [", "name: Mine", "- {name: Mine}"])
def test_a_malformed_file_names_the_key(tmp_path, text):
    with pytest.raises(ChessworthError, match="positions"):
        settings(tmp_path, text)
