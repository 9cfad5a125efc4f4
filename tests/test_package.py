"""The package as a whole: what it loads, and what it documents."""

import subprocess
import sys
from pathlib import Path

import pytest

import abnotes as ab

API_PAGE = (Path(__file__).parents[1] / "book" / "api.md").read_text(encoding="utf-8")


def test_importing_loads_only_numpy_and_scipy_special():
    code = (
        "import sys, numpy, scipy.special; before = set(sys.modules); import abnotes; "
        "print(*set(sys.modules) - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name.split(".")[0] for name in loaded} - sys.stdlib_module_names == {"abnotes"}


@pytest.mark.parametrize("name", ab.__all__)
def test_each_public_name_has_an_example_and_a_place_in_the_reference(name):
    assert ">>>" in getattr(ab, name).__doc__
    assert f":: abnotes.{name}\n" in API_PAGE
