"""What a sweep tunes. A study subclasses `Problem`, and declares the class in its `sweeps`."""

import copy
import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from chessworth.compute.errors import ChessworthError
from chessworth.compute.settings import Settings
from chessworth.lab.code import code_files, digests
from chessworth.lab.params import section, update_params
from chessworth.lab.provenance import file_hash
from chessworth.lab.sweeps.settings import Search
from chessworth.learning.settings import Choice, Space

if TYPE_CHECKING:
    import optuna

    from chessworth.lab.sweeps.trials import TrackedTrial

Tuned = TypeVar("Tuned", bound=Settings)


@dataclass(frozen=True)
class Objective:
    metric: str
    """A trial's value is logged to MLflow as best_METRIC."""
    label: str
    """Its name within a sentence."""
    maximise: bool = False
    digits: int = 5

    def shown(self, value: float) -> str:
        return f"{value:.{self.digits}f}"


def _overlaid(params: dict[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of nested params, with values set by their dotted names."""
    params = copy.deepcopy(params)
    for name, value in values.items():
        *parents, last = name.split(".")
        node = params
        for key in parents:
            if not isinstance(node.get(key), dict):
                node[key] = {}
            node = node[key]
        node[last] = value
    return params


def _dotted(params: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in params.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{name}": inner for name, inner in _dotted(value).items()}
        else:
            flat[key] = value
    return flat


class Problem(ABC, Generic[Tuned]):
    """One arm of one study, as params.yaml, the code and the data now have it.

    A subclass is built from an arm's name, or None for its default. Worker processes get it
    pickled, so it loads its data only when it first evaluates.
    """

    study: ClassVar[str]
    objective: ClassVar[Objective]
    tuned: ClassVar[type[Settings]]
    """The settings whose fields `sweep.STUDY.space` may name."""
    irrelevant: ClassVar[Collection[str]] = ()
    """The fields that play no part in a trial."""

    def __init__(
        self,
        arm: str,
        *,
        key: str,
        current: Tuned,
        datasets: Mapping[str, Path],
        code: Iterable[str],
        fixed: Any = None,
        space: Space | None = None,
        unused: Collection[str] = (),
    ) -> None:
        """`key` is where params.yaml holds `current`, dotted. `space` replaces the study's, from
        which the `unused` params are otherwise dropped.

        Trials are comparable as long as the `datasets`, the modules in `code` with their imports,
        the params outside the space and the JSON in `fixed` stay the same.
        """
        self.arm, self.key, self.current, self.datasets = arm, key, current, datasets
        self._code, self._fixed = list(code), fixed
        self.search = section(f"sweep.{self.study}", Search)
        if space:
            self.check_space(space, f"params.yaml: {key}.space", current)
        shared, used = self.search.space.items(), dict(current).keys() - set(unused)
        self.space = space or {n: v for n, v in shared if n.partition(".")[0] in used}
        if not self.space:
            raise ChessworthError(
                f"sweep.{self.study}.space has no param of the arm '{arm}'. Add one."
            )

    @abstractmethod
    def evaluate(self, settings: Tuned, trial: "TrackedTrial") -> float:
        """The objective's value. It is ignored if `trial.report` has pruned the trial."""

    @classmethod
    def check_space(cls, space: Space, where: str, base: Settings | None = None) -> None:
        kind, params = (type(base), base.model_dump()) if base else (cls.tuned, {})
        for name, values in space.items():
            for value in values.choices or values.ends:
                kind.checked(_overlaid(params, {name: value}), where)

    @cached_property
    def name(self) -> str:
        """The Optuna study's name. It changes with all that makes trials incomparable."""
        params = _dotted(self.current.model_dump(mode="json", exclude=set(self.irrelevant)))
        identity = [
            [file_hash(path) for path in self.datasets.values()],
            digests(code_files(self._code)),
            {name: values.model_dump() for name, values in self.space.items()},
            self.search.model_dump(exclude={"space"}),
            {name: value for name, value in params.items() if name not in self.space},
            self._fixed,
        ]
        digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
        return f"{self.study}-{self.arm}-{digest[:8]}"

    @cached_property
    def start(self) -> dict[str, Choice]:
        """The current values of the params that are searched, but for options left unset."""
        params = _dotted(self.current.model_dump())
        return {name: params[name] for name in self.space if name in params}

    def suggest(self, trial: "optuna.Trial", name: str) -> Choice:
        values = self.space[name]
        if values.choices:
            return trial.suggest_categorical(name, values.choices)
        (low, high), kind = values.ends, type(self.start.get(name, sum(values.ends)))
        if kind is int and low == int(low) and high == int(high):
            return trial.suggest_int(name, int(low), int(high), log=values.log)
        return trial.suggest_float(name, low, high, log=values.log)

    def settings(self, values: Mapping[str, Choice]) -> Tuned:
        return self.current.checked(_overlaid(self.current.model_dump(), values), self.key)

    def apply(self, values: Mapping[str, Choice]) -> None:
        """Write those that differ from the current ones into params.yaml."""
        changes: dict[str, dict[str, Choice]] = {}
        for name, value in values.items():
            if (name, value) not in self.start.items():
                parent, _, last = f"{self.key}.{name}".rpartition(".")
                changes.setdefault(parent, {})[last] = value
        for parent, changed in changes.items():
            update_params(parent, changed)
