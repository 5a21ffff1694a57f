PYTHON ?= python3
SHARED ?= ../shared
BUDGET ?= 42
BIN := .venv/bin

.PHONY: install demo test lint accuracy merging speed large-survey fine-tuning models paper-a paper-b papers-page

install: .venv/.base

demo: .venv/.base
	$(BIN)/linepatrol demo

test: .venv/.dev
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

accuracy: .venv/.base
	$(BIN)/python benchmarks/accuracy.py --shared $(SHARED)
	$(BIN)/python benchmarks/zoom.py --shared $(SHARED)

merging: .venv/.base
	$(BIN)/python benchmarks/merging.py --shared $(SHARED)

large-survey: .venv/.dev
	$(BIN)/python benchmarks/large_survey.py

fine-tuning: .venv/.dev
	$(BIN)/python benchmarks/fine_tuning.py --shared $(SHARED)

speed: .venv/.base .venv-peer/.ready
	$(BIN)/python benchmarks/speed.py $(SHARED)/data/flight/test/images --peer-python .venv-peer/bin/python

models: .venv/.dev
	PATH="$(CURDIR)/$(BIN):$$PATH" bash recipes/shipped.sh $(SHARED)/data work

paper-a: .venv/.dev
	$(BIN)/linepatrol paper a $(addprefix $(SHARED)/data/,rope steel) --out work/paper-a --budget $(BUDGET)

PAPER_B = $(BIN)/linepatrol paper b $(addprefix $(SHARED)/data/,cplid porcelain flight cplid-pasted strips) \
	--out work/paper-b --budget $(BUDGET)
paper-b: .venv/.dev .venv-peer/.ready
	$(PAPER_B)
	.venv-peer/bin/python benchmarks/ultralytics_rows.py work/paper-b
	$(PAPER_B)

papers-page: .venv/.dev
	$(BIN)/python benchmarks/papers_page.py --data $(SHARED)/data

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e ".[dev]"
	touch $@ .venv/.base

# The peer is AGPL, so it never shares an environment with the product.
.venv-peer/.ready: benchmarks/peer-requirements.txt
	$(PYTHON) -m venv .venv-peer
	.venv-peer/bin/pip install --quiet -r $<
	touch $@
