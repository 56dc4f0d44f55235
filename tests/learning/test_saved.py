import json

import numpy as np
import pytest

from chessworth.compute.errors import ChessworthError
from chessworth.lab.models import load_evaluator
from chessworth.learning.saved import SavedModel


@pytest.fixture
def folder(tmp_path):
    weights = {"table": np.zeros((2, 768)), "move": np.zeros(2)}
    SavedModel("squares", {"method": "adjusted"}, weights).save(tmp_path / "model")
    assert load_evaluator(tmp_path / "model").name.endswith("model")
    return tmp_path / "model"


@pytest.mark.parametrize("name", ["model.json", "weights.npz"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_file_cut_short_is_named_as_damage(folder, name, kept):
    content = (folder / name).read_bytes()
    (folder / name).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(ChessworthError, match=r"damaged.*dvc checkout"):
        load_evaluator(folder)


def test_a_pickle_is_never_loaded(folder):
    np.savez(folder / "weights.npz", table=np.array([{}]), move=np.zeros(2))
    with pytest.raises(ChessworthError, match="allow_pickle"):
        load_evaluator(folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 2}, "Upgrade"), ({"study": "os"}, "no study"), ({"config": {}}, "damaged")],
)
def test_a_header_that_cannot_be_followed_is_named(folder, change, message):
    header = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(header | change))
    with pytest.raises(ChessworthError, match=message):
        load_evaluator(folder)
