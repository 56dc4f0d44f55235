"""What commands print on standard output."""

from collections.abc import Iterable, Sequence
from typing import Any

from chessworth.compute.atomic import to_json

MANY_ROWS = 1000
"""Beyond this, layout would take longer than the work: a row gets one plain line."""


def _print_plain(header: Sequence[str], rows: list[Sequence[str]], title: str, left: int) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    cells = (f"{{:{'<' if index < left else '>'}{width}}}" for index, width in enumerate(widths))
    line = "   ".join(cells).format
    top = [title] if title else []
    print("\n".join([*top, line(*header), "─" * len(line(*header)), *(line(*row) for row in rows)]))


def print_json(value: Any) -> None:
    """Print dictionaries, lists, dataclasses and NumPy values as one strict JSON value."""
    print(to_json(value))


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], *, title: str = "", left: int = 1
) -> None:
    """Print text cells, never read as markup. All but the first `left` columns align right."""
    if len(rows := list(rows)) > MANY_ROWS:
        _print_plain(header, rows, title, left)
        return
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
