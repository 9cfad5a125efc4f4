"""The checks on the book that nbval leaves out, and proof that each guard can fail."""

import re
import subprocess
import sys
from pathlib import Path

import jupytext
import nbformat
import pytest

ROOT = Path(__file__).parents[2]
CHAPTERS = sorted({path.stem for path in (ROOT / "notebooks").glob("[0-9]*")})
chapters = pytest.mark.parametrize("chapter", CHAPTERS)


def read(chapter, suffix=".ipynb"):
    return jupytext.read(ROOT / "notebooks" / f"{chapter}{suffix}")


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def check_in_sync(script, notebook):
    def content(cells):
        return [
            (c.cell_type, c.source, c.metadata.get("tags"), c.metadata.get("mystnb")) for c in cells
        ]

    assert content(script.cells) == content(notebook.cells), "out of sync; run make notebooks"


def check_executed(notebook):
    counts = [cell.execution_count for cell in code_cells(notebook)]
    assert counts == list(range(1, len(counts) + 1)), "not run top to bottom; run make notebooks"


@chapters
def test_the_pair_is_in_sync(chapter):
    check_in_sync(read(chapter, ".py"), read(chapter))


@chapters
def test_every_cell_was_executed_in_order(chapter):
    check_executed(read(chapter))


@chapters
def test_no_cell_escapes_nbval_or_warns(chapter):
    for cell in code_cells(read(chapter)):
        assert "nbval" not in f"{cell.source} {cell.metadata.get('tags')}".lower()
        assert not any(o.output_type == "error" or o.get("name") == "stderr" for o in cell.outputs)


@chapters
def test_every_figure_has_a_name_a_caption_and_alt_text(chapter):
    for cell in code_cells(read(chapter)):
        if images := sum("image/png" in output.get("data", {}) for output in cell.outputs):
            options = cell.metadata["mystnb"]
            assert images == 1
            assert all(
                [options["figure"]["name"], options["figure"]["caption"], options["image"]["alt"]]
            )


@chapters
def test_every_exercise_has_a_folded_solution(chapter):
    cells = read(chapter).cells
    starts = [i for i, cell in enumerate(cells) if re.search(r"\*\*Exercise \d", cell.source)]
    for start in starts:
        solution = next(cell for cell in cells[start:] if cell.cell_type == "code")
        assert "hide-cell" in solution.metadata["tags"]
        assert solution.outputs
    assert len(starts) >= 3 or not any("## Summary" in cell.source for cell in cells)


@chapters
def test_jupyterlab_folds_what_the_book_folds(chapter):
    for cell in code_cells(read(chapter)):
        folded = cell.metadata.get("jupyter", {}).get("source_hidden", False)
        assert folded == bool(cell.metadata.get("tags")), "run make notebooks"


@chapters
def test_the_chapter_is_in_the_table_of_contents(chapter):
    assert f"notebooks/{chapter}\n" in (ROOT / "_toc.yml").read_text(encoding="utf-8")


def test_a_pair_out_of_sync_fails():
    script = read("00_welcome", ".py")
    script.cells[0].source += " One more sentence."
    with pytest.raises(AssertionError, match="out of sync"):
        check_in_sync(script, read("00_welcome"))


def test_a_cell_never_executed_fails():
    notebook = read("00_welcome")
    code_cells(notebook)[-1].update(execution_count=None, outputs=[])
    with pytest.raises(AssertionError, match="not run top to bottom"):
        check_executed(notebook)


def test_a_changed_number_fails_under_the_makefiles_nbval_flags(tmp_path):
    notebook = read("00_welcome")
    _, printed, _, quoted = code_cells(notebook)
    table, in_prose = printed.outputs[0].data, quoted.outputs[0].data
    table["text/html"] = table["text/html"].replace("0.9163", "0.9164")
    in_prose["application/papermill.record/text/plain"] = "'0.085'"
    nbformat.write(notebook, tmp_path / "changed.ipynb")

    flags = re.findall(r"--nbval\S*", (ROOT / "Makefile").read_text(encoding="utf-8"))
    command = [sys.executable, "-m", "pytest", "-q", *flags, "changed.ipynb"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "2 failed, 2 passed" in run.stdout
