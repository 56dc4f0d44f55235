"""What commands print on standard output."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

from chessworth.compute.atomic import to_json


def print_json(value: Any) -> None:
    """Print dictionaries, lists, dataclasses and NumPy values as one strict JSON value."""

    def plain(item: Any) -> Any:
        is_record = dataclasses.is_dataclass(item) and not isinstance(item, type)
        return dataclasses.asdict(item) if is_record else item

    print(to_json([plain(item) for item in value] if isinstance(value, list) else plain(value)))


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], *, title: str = "", left: int = 1
) -> None:
    """Print text cells, never read as markup. All but the first `left` columns align right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200  # a pipe or a file should get whole lines
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(header):
        table.add_column(name, justify="left" if index < left else "right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    if title:
        console.print(title)
    console.print(table)
