# Every target sets up .venv by itself. Choose the interpreter with `make PYTHON=python3.13 ...`.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed

# `make notebooks ONLY=02` refreshes the chapters whose names start with 02.
ONLY ?=
CHAPTERS := $(wildcard notebooks/$(ONLY)*.py)

SPARK := pyspark==4.3.0

# Tests and notebooks run one to a core, so BLAS threads would only compete.
export OPENBLAS_NUM_THREADS ?= 1

.PHONY: book test test-spark lint notebooks lab bench requirements clean

book: $(READY)
	$(BIN)/jupyter-book build . --all --warningiserror --nitpick --keep-going

test: $(READY)
	$(BIN)/pytest -q -n auto
	$(BIN)/pytest -q -n auto --dist loadscope --nbval --nbval-current-env $(CHAPTERS:.py=.ipynb)

# Needs Java 17 or later. PySpark is large, so only this target installs it.
test-spark: $(READY)
	$(BIN)/python -m pip install --quiet --constraint requirements.txt $(SPARK)
	$(BIN)/pytest -q -m spark tests

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

notebooks: $(READY)
	$(BIN)/jupytext --sync $(CHAPTERS)
	$(BIN)/jupyter nbconvert --to notebook --execute --inplace --coalesce-streams \
		--ExecutePreprocessor.record_timing=False $(CHAPTERS:.py=.ipynb)
	touch $(CHAPTERS)

lab: $(READY)
	$(BIN)/jupyter lab notebooks

bench: $(READY)
	$(BIN)/python benchmarks/speed.py

# Needs uv. Run it after changing the dependencies in pyproject.toml.
requirements:
	uv pip compile pyproject.toml --universal --python-version 3.11 --all-extras \
		--no-header --no-annotate --quiet --output-file requirements.txt

clean:
	rm -rf _build

$(READY): requirements.txt
	$(PYTHON) -c 'import sys; sys.exit("abnotes needs Python 3.11 or later" if sys.version_info < (3, 11) else 0)'
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@
