# make run [FOLDER=~/Pictures]   open the web page on a folder, or on sample photos
# make demo [FOLDER=...]         index, find and show in the terminal
# make test                      run the tests
# make lint                      ruff, mypy and the import layers
# make benchmarks                write every published figure to benchmarks/results/

PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt --editable
SAMPLES := build/samples

.PHONY: run demo test lint benchmarks

# The folder goes through the environment, so that any name is safe. Samples get their own library.
export FOLDER
FOLDER_ = "$${FOLDER:-$(SAMPLES)}"
PHOTOLORE = $(BIN)/photolore $(if $(FOLDER),,--library $(SAMPLES).sqlite)

run: .venv/installed $(SAMPLES)
	$(PHOTOLORE) serve $(FOLDER_)

demo: .venv/installed $(SAMPLES)
	$(PHOTOLORE) index $(FOLDER_)
	$(PHOTOLORE) find "$${QUERY:-a rocket on a launch pad}" --top 1 -0 | xargs -0 $(PHOTOLORE) show

test: .venv/installed-dev
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/installed-benchmarks
	$(BIN)/python -m benchmarks

$(SAMPLES): | .venv/installed
	$(BIN)/python -m scripts.copy_samples $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@ .venv/installed
