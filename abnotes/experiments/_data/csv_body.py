"""The rows of a CSV file, copied so that DuckDB sees one encoding and one kind of line end."""

import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

QUOTES: dict[str, Any] = {"quotechar": '"', "escapechar": '"', "comment": "", "skiprows": 0}

_TRUTHS = {"true", "false", "yes", "no", "t", "f", "y", "n"}
_GROUPED = re.compile(rb"_(?<=\d_)\d")  # DuckDB would read 2026_05 as a number
_CLEAR_MARK = re.compile(r"[-+]?\d*([.,])(\d\d?|\d{4,})")  # 1,234 could be read two ways


class Body:
    """The copy, and what was counted while making it."""

    def __init__(self, path: Path, sample: list[str], rest: Iterable[str], delimiter: str) -> None:
        self.path, self.sample, self.delimiter = path, sample, delimiter
        self.lines = self.delimiters = 0
        self.quoted = self.grouped = False
        with path.open("wb") as copy:
            for text in chain(["".join(sample)], rest):
                chunk = text.encode()
                copy.write(chunk)
                codes = np.frombuffer(chunk, np.uint8)
                self.lines += int(np.count_nonzero(codes == ord("\n")))
                self.delimiters += int(np.count_nonzero(codes == ord(delimiter)))
                self.quoted |= b'"' in chunk
                self.grouped = self.grouped or (b"_" in chunk and bool(_GROUPED.search(chunk)))
        self.lines += not chunk.endswith(b"\n")

    def parse(self, connection: duckdb.DuckDBPyConnection, **options: Any) -> Any:
        """The rows as a relation, with nothing left for DuckDB to guess."""
        fixed = {"auto_detect": False, "header": False, "hive_partitioning": False, **QUOTES}
        return connection.read_csv(str(self.path), sep=self.delimiter, **fixed, **options)

    def typed(self, cells: list[str], numbers: list[str], decimal: str | None) -> dict[str, Any]:
        """Options that parse the ``numbers`` as such, or none if a doubt could then pass unseen."""
        rows = (line.rstrip("\n").replace('"', "").split(self.delimiter) for line in self.sample)
        first = [dict(zip(cells, row, strict=False)) for row in rows]
        seen = {cell: [row.get(cell, "").lower() for row in first] for cell in numbers}
        marks = (_CLEAR_MARK.fullmatch(text) for texts in seen.values() for text in texts)
        usual = "." if self.delimiter == "," else None
        mark = decimal or next((found[1] for found in marks if found), usual)
        if self.delimiters != self.lines * (len(cells) - 1) or self.grouped or mark is None:
            return {}
        types = {cell: "boolean" if _TRUTHS & {*seen[cell]} else "double" for cell in seen}
        return {"columns": dict.fromkeys(cells, "varchar") | types, "decimal": mark}
