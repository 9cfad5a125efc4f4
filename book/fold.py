"""Fold in JupyterLab what the book folds, since JupyterLab does not read the book's tags.

python book/fold.py notebooks/*.ipynb
"""

import sys

import nbformat

FOLDS = {
    "hide-input": {"source_hidden": True},
    "remove-input": {"source_hidden": True},
    "remove-cell": {"source_hidden": True},  # its output gives the numbers in the prose below
    "hide-cell": {"source_hidden": True, "outputs_hidden": True},
}

for path in sys.argv[1:]:
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        cell.metadata.pop("jupyter", None)
        for tag in FOLDS.keys() & cell.metadata.get("tags", []):
            cell.metadata["jupyter"] = FOLDS[tag]
    nbformat.write(notebook, path)
