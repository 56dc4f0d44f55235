import math

import pytest

from chessworth.compute.errors import ChessworthError
from chessworth.evaluators.sheets import as_number, read_sheet


@pytest.mark.parametrize(
    ("text", "encoding", "lines"),
    [
        ('piece,value\npawn,"1,5"\nrook,"-0,25"\n', "utf-8", [2, 3]),
        ("sep=;\r\nPiece;Value\r\npawn;1,5\r\nrook;-0,25\r\n", "utf-8-sig", [3, 4]),
        ("Values, by me,,\n,,\npiece,value,\npawn,1.5,\n,,\nrook,−0.25,\n", "utf-8", [4, 6]),
        ("\tvalue\tnote\tpiece\n0\t+1,5\té\tpawn\n1\t'-2,5E-01\t\trook\n", "utf-16", [2, 3]),
        ("piece;value;note\npawn;1,5;Réti\n# a note\nrook;–0,25;\n", "cp1252", [2, 4]),
    ],
)
def test_sheets_as_they_are_saved(tmp_path, text, encoding, lines):
    (path := tmp_path / "a.csv").write_bytes(text.encode(encoding))
    rows = read_sheet(path, ("piece", "value"))
    found = [(line, piece, as_number(value)) for line, (piece, value) in rows]
    assert found == [(lines[0], "pawn", 1.5), (lines[1], "rook", -0.25)]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("pawn,1\n", "no header. It must be piece,value"),
        ("piece,value,value\n", "two `value` columns"),
        ("piece,value\npawn,1,5\n", "line 2: it has 3 cells, and the header has 2"),
    ],
)
def test_an_unsure_sheet_is_refused(tmp_path, text, reason):
    (path := tmp_path / "a.csv").write_text(text)
    with pytest.raises(ChessworthError, match=reason):
        list(read_sheet(path, ("piece", "value")))


@pytest.mark.parametrize("cell", ["", "nan", "inf", "1_0", "1,234.5", "one"])
def test_what_is_no_plain_number_is_nan(cell):
    assert math.isnan(as_number(cell))
