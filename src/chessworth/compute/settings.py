"""The base of every group of settings, and readable messages for bad ones."""

import difflib
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from chessworth.compute.errors import ChessworthError


class Settings(BaseModel):
    """Frozen, validated values. A docstring under each field is its line of help."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        for key, value in values.items():
            if key not in cls.model_fields:
                close = difflib.get_close_matches(str(key), cls.model_fields, n=1)
                hint = f"did you mean '{close[0]}'?" if close else ", ".join(cls.model_fields)
                raise ValueError(f"unknown key '{key}' ({'' if close else 'known: '}{hint})")
            if isinstance(value, bool) and cls.model_fields[key].annotation in (int, float):
                raise ValueError(f"'{key}' must be a number, not {str(value).lower()}")
        return values

    @classmethod
    def checked(cls, values: Any, where: str = "") -> Self:
        """Validate `values`; a ChessworthError names each bad key, under the prefix `where`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = []
            for problem in error.errors():
                key = ".".join(str(part) for part in (where, *problem["loc"]) if part != "")
                message = problem["msg"].removeprefix("Value error, ")
                if not isinstance(problem["input"], Mapping):
                    message += f", got {problem['input']!r}"
                problems.append(f"{key}: {message}" if key else message)
            raise ChessworthError("; ".join(problems)) from None
