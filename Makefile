PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run test lint lint-imports bench

install: .venv/installed

# torch goes first, so that pip takes the pinned build and nothing asks for a newer one.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt torch
	$(BIN)/pip install --quiet -c constraints.txt -e '.[teacher,dask,dev]'
	touch $@

run: install
	$(BIN)/microseg run $(RECIPE)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(MAKE) lint-imports

# import-linter follows folders, so it gets a tree of links in which flows/ is microseg/flows.
lint-imports:
	rm -rf build/imports && mkdir -p build/imports/microseg
	ln -s "$(CURDIR)"/microseg/* "$(CURDIR)/flows" build/imports/microseg
	cd build/imports && ../../$(BIN)/lint-imports ../../pyproject.toml

test: lint
	$(BIN)/pytest -n 2 --dist loadfile

bench: install
	$(BIN)/pip install --quiet -c constraints.txt -e '.[bench]'
	$(BIN)/python benchmarks/peers.py
	$(BIN)/python benchmarks/normalising.py
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/command.py
