"""The short printed form of results, for terminals and notebooks. Only this module rounds."""

import html
import math
import textwrap
from datetime import datetime
from typing import Any, TypeAlias

import numpy as np

from abnotes._numeric import Real

Notes: TypeAlias = tuple[str, ...]  # whole sentences, for the reader of a result
Rows: TypeAlias = list[tuple[str, str]]
Display: TypeAlias = tuple[str, Rows]  # a title, then labelled lines

_WIDTH = 80


class Printable:
    """Prints ``_display()`` as aligned lines, or as a small table in a notebook."""

    def _display(self) -> Display:
        raise NotImplementedError

    def _grid(self) -> list[list[str]]:
        """A table, header first, to show under the labelled lines."""
        return []

    def __repr__(self) -> str:
        title, rows = self._display()
        indent = max((len(label) for label, _ in rows), default=0) + 4
        lines = [title]
        for label, text in rows:
            wrapped = textwrap.wrap(text, max(_WIDTH - indent, 40), break_on_hyphens=False)
            lines.append(f"  {label}".ljust(indent) + ("\n" + " " * indent).join(wrapped))
        if grid := self._grid():
            widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
            lines.append("")
            for name, *cells in grid:
                padded = (cell.rjust(w) for cell, w in zip(cells, widths[1:], strict=True))
                lines.append("  ".join(["", name.ljust(widths[0]), *padded]).rstrip())
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        title, rows = self._display()
        # The two "ignore" classes stop MathJax from reading a $ in someone's label as math.
        parts = [
            f'<div class="abnotes mathjax_ignore tex2jax_ignore"><b>{_escape(title)}</b><table>'
        ]
        parts += [f"<tr>{_cell('th', label)}{_cell('td', text)}</tr>" for label, text in rows]
        parts.append("</table>")
        if grid := self._grid():
            parts.append('<table class="grid">')
            for index, (name, *cells) in enumerate(grid):
                # Each cell names its column, so that a narrow page can stack a wide row.
                labelled = zip(cells, grid[0][1:], strict=True)
                others = "".join(_figure("td" if index else "th", *each) for each in labelled)
                parts.append(f"<tr>{_cell('th', name)}{others}</tr>")
            parts.append("</table>")
        return "\n".join([*parts, "</div>"])


def _escape(text: str) -> str:
    # JupyterLab pairs up dollar signs before it looks at classes, but not across elements.
    return html.escape(text).replace("$", "<span>$</span>")


def _cell(tag: str, text: str) -> str:
    return f'<{tag} style="text-align: left">{_escape(text)}</{tag}>'


def _figure(tag: str, text: str, column: str) -> str:
    style = f'style="text-align: right" data-column="{html.escape(column)}"'
    return f"<{tag} {style}>{_escape(text)}</{tag}>"


def batch(title: str, values: Real) -> Display:
    """The display of a result that holds many experiments."""
    return title, [("batch", f"{np.size(values):,} experiments; each field is an array")]


def number(value: float, digits: int = 4) -> str:
    """A number to some significant digits, with whole thousands written out."""
    if 10**digits <= abs(value) < 1e15 or (1000 <= abs(value) < 1e15 and value % 1 == 0):
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"


def to_precision(*values: float, precision: float) -> list[str]:
    """Numbers rounded to one decimal place: the one that shows three digits of ``precision``."""
    if not 0 < precision < math.inf:
        return [number(value) for value in values]
    place = math.floor(math.log10(precision) + 1e-9) - 2
    if -9 <= place <= 9:
        return [f"{value:z,.{max(-place, 0)}f}" for value in values]
    digits = (round(math.log10(min(abs(value), 1e308) or 1)) - place for value in values)
    return [number(v, min(max(count, 3), 17)) for v, count in zip(values, digits, strict=True)]


def percents(*shares: float) -> list[str]:
    """Signed percentages, with enough decimals to tell the largest from zero and the others."""
    finite = [100 * share for share in shares if math.isfinite(share)]
    span = max(finite) - min(finite) or abs(finite[0]) or 1
    decimals = min(max(1 - math.floor(math.log10(span)), 1), 12)
    return [f"{s:+z,.{decimals}%}" if math.isfinite(s) else f"{s:+}" for s in shares]


def level(share: float) -> str:
    """A confidence level: '95%'."""
    return f"{100 * share:.10g}%"


def pvalue(p: float) -> str:
    """A p-value to three digits, or more where three would land it on a usual threshold."""
    if p < 1e-300:
        return "< 1e-300"
    digits = 3
    while digits < 8 and float(f"{p:.{digits}g}") in {0.1, 0.05, 0.01, 0.001} - {round(p, 12)}:
        digits += 1
    return f"{p:.{digits}g}"


def significance(p: float, symbol: str, statistic: float, *dfs: float, digits: int = 4) -> str:
    """A p-value with its statistic: '0.0344 (t = 2.119, df = 790.1)'."""
    df = f", df = {' and '.join(map(number, dfs))}" if dfs else ""
    return f"{pvalue(p)} ({symbol} = {number(statistic, digits)}{df})"


def probability(p: float, equals: str = "= ") -> str:
    """A posterior probability, which is never shown as certain."""
    if p < 0.0001:
        return "< 0.0001"
    return "> 0.9999" if p > 0.9999 else f"{equals}{p:.4f}"


def moment(when: datetime) -> str:
    """A date, with its time of day unless that is midnight."""
    return f"{when:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def plural(count: Any, noun: str) -> str:
    """A count with its noun: '1 pair', '2,000 pairs'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def notes(sentences: Notes) -> Rows:
    """A labelled line for each note."""
    return [("note", sentence) for sentence in sentences]
