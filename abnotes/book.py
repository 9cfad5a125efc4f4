"""What the book's notebooks use to put checked numbers into prose and tables.

It needs the ``book`` extra, and is no part of analysing an experiment.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from IPython.display import Markdown
from myst_nb import glue

__all__ = ["quote", "table"]


def quote(chapter: str, /, **numbers: str) -> None:
    """Make formatted numbers available to the prose, as ``{glue:text}`chapter.name```.

    They are printed too, because JupyterLab shows the prose's placeholders unfilled. Only text
    is accepted, so that each number is rounded before nbval compares it.
    """
    for name, text in numbers.items():
        if not isinstance(text, str):
            raise TypeError(f"{name}={text!r} must be formatted first, like f'{{{name}:.3f}}'.")
        glue(f"{chapter}.{name}", text, display=False)
    print("\n".join(f"{chapter}.{name} = {text}" for name, text in numbers.items()))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Any:
    """A Markdown table of formatted cells. Columns that start with a number are right-aligned."""
    body = [list(row) for row in rows]
    if not all(isinstance(cell, str) for row in body for cell in row):
        raise TypeError("Each cell must be formatted first, like f'{x:.3f}'.")
    rule = [
        "--:" if all(cell[:1] in "0123456789+-−–<>[€" for cell in column) else ":--"
        for _, *column in zip(header, *body, strict=True)
    ]
    return Markdown("\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *body]))
