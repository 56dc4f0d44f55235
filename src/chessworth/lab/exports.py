"""A trained net as an ONNX file."""

import contextlib
import io
import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch

from chessworth.compute.errors import ChessworthError
from chessworth.lab.references import locate
from chessworth.lab.registry import declared, load
from chessworth.lab.task import Network
from chessworth.learning.saved import SavedModel, damaged

_PLANES = (
    "float32 of shape (n, 12, 8, 8): the mover's pawns, knights, bishops, rooks, queens and king, "
    "then the opponent's, by rank and file. Rank 0 is the mover's back rank."
)


class _Forward(torch.nn.Module):
    """Only a net's `forward`, whatever its class and however it names its arguments."""

    def __init__(self, net: torch.nn.Module) -> None:
        super().__init__()
        self.net = net

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.net(*inputs)


def _program(network: Network) -> Any:
    inputs = tuple(torch.tensor(np.asarray(array)) for array in network.inputs.values())
    rows = torch.export.Dim("n")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            exported = torch.export.export(
                _Forward(network.net).eval(),
                inputs,
                dynamic_shapes=(tuple({0: rows} for _ in inputs),),
            )
            return torch.onnx.export(
                exported, input_names=list(network.inputs), output_names=["output"], verbose=False
            )
    except Exception as error:  # a plug-in's `forward` may fail to trace in any way
        cause = error.__cause__ or error
        reason = str(cause).strip().partition("\n")[0][:200].rstrip(".")
        raise ChessworthError(
            f"Torch cannot trace its `forward` ({type(cause).__name__}: {reason}). Use only "
            "torch's operations there, with no branch on the inputs' values."
        ) from error


def export_onnx(model: str | Path, path: Path) -> None:
    """Write a net for any number of rows. The file's metadata describes its inputs and output."""
    located = locate(model)
    saved = SavedModel.load(located.folder)
    try:
        if saved.study not in declared("tasks"):
            raise ChessworthError(f"The study {saved.study} trains no net.")
        with located.plugins():
            network: Network = load("tasks", saved.study).network(saved)
        program = _program(network)
    except ChessworthError as error:
        raise ChessworthError(f"Cannot export {located.name} as ONNX. {error}") from None
    except (KeyError, ValueError, TypeError, RuntimeError) as error:
        raise damaged(located.folder, error) from error
    inputs = {f"input.{name}": network.notes.get(name, _PLANES) for name in network.inputs}
    program.model.metadata_props.update(
        inputs | {"output": network.output, "study": saved.study, "chessworth_format": "1"}
    )
    program.save(path, external_data=False)
