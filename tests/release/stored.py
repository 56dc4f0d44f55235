"""The values in a project's stored data. It runs on a release and on the present code alike."""

import dataclasses
import hashlib
import math

import chess
import numpy as np
import polars as pl

import chessworth
from chessworth.board.notation import from_boards
from chessworth.lab.results import load_results

FENS = ["8/8/8/4k3/8/8/3PK3/8 w - - 0 1", "8/8/1r6/4k3/8/8/3QK3/8 b - - 0 1"]


def column_digests(frame):
    return {
        column.name: hashlib.sha256(repr(column.to_list()).encode()).hexdigest()[:12]
        for column in frame
    }


def dataset(folder, name):
    return column_digests(chessworth.load_dataset(name, project=folder))


def model_scores(model):
    return [value.score for value in chessworth.evaluate(FENS, evaluator=model)]


def table_pawns(path):
    boards = [chess.Board(fen) for fen in FENS]
    return chessworth.load_table(path).evaluate(from_boards(boards)).pawns.tolist()


def numbers(value):
    """Every finite number in a result, however it is nested."""
    if isinstance(value, np.ndarray | pl.Series):
        value = value.ravel().tolist() if isinstance(value, np.ndarray) else value.to_list()
    elif isinstance(value, pl.DataFrame):
        value = value.get_columns()
    elif dataclasses.is_dataclass(value):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    elif hasattr(value, "__dict__"):
        value = vars(value)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple | frozenset):
        return [number for item in value for number in numbers(item)]
    return [value] if isinstance(value, float) and math.isfinite(value) else []


def result_total(name):
    """The count and the sum of the decimals in a stage's results. Call it inside the project."""
    found = numbers(load_results(name))
    return [len(found), math.fsum(found)]
