"""A table as a saved model, which MLflow registers and `--with` opens."""

import numpy as np

from chessworth.learning.saved import SavedModel
from chessworth.search.table import PieceSquareTable


def to_saved(table: PieceSquareTable) -> SavedModel:
    return SavedModel("arena", {"method": table.name}, {"table": table.values})


def from_saved(model: SavedModel, name: str) -> PieceSquareTable:
    values = model.weights["table"].astype(np.float64).reshape(2, 6, 64)
    if not np.isfinite(values).all():
        raise ValueError("the table must be finite")
    return PieceSquareTable(name, values)
