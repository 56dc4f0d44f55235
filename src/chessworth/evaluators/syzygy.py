"""Now in `exact`."""

from chessworth.evaluators.exact import Syzygy, tables_needed

__all__ = ["Syzygy", "tables_needed"]
