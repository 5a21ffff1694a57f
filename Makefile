PYTHON ?= python$(shell cat .python-version)
SHARED ?= ../shared
BUDGET ?= 42
BIN := .venv/bin

.PHONY: install demo test lint accuracy merging speed wheel-check oldest-check fine-tuning models paper-a paper-b papers-page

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

# A wheel, in a clean environment outside the checkout.
wheel-check:
	work=$$(mktemp -d) && trap 'rm -rf "$$work"' EXIT && $(PYTHON) -m venv $$work/venv \
	&& $$work/venv/bin/pip wheel --quiet --no-deps --wheel-dir $$work . && cd $$work && venv/bin/pip install --quiet *.whl \
	&& venv/bin/linepatrol demo && venv/bin/linepatrol inspect linepatrol-demo/photos --out again

# The oldest versions that pyproject.toml allows, without train and ray.
OLDEST_TESTS ?= tests/datasets/test_round_trips.py tests/evaluation tests/media tests/reports/test_outputs.py \
	tests/review/test_server.py tests/runs/test_bags.py tests/runtime tests/survey/test_tower_list.py
oldest-check:
	work=$$(mktemp -d) && trap 'rm -rf "$$work"' EXIT && $(PYTHON) -m venv $$work && . $$work/bin/activate \
	&& pip install --quiet uv && uv pip install --quiet --resolution lowest-direct --only-binary :all: \
		--no-binary font-roboto -r pyproject.toml --extra onnxruntime --extra review --extra ros --extra video \
	&& uv pip install --quiet . httpx hypothesis playwright pytest \
	&& linepatrol inspect --help >/dev/null && linepatrol demo --out $$work/demo && pytest -q $(OLDEST_TESTS)

accuracy: .venv/.base
	$(BIN)/python benchmarks/accuracy.py --shared $(SHARED)
	$(BIN)/python benchmarks/conditions.py --shared $(SHARED)
	$(BIN)/python benchmarks/rendered_strings.py --shared $(SHARED)
	$(BIN)/python benchmarks/zoom.py --shared $(SHARED)

merging: .venv/.base
	$(BIN)/python benchmarks/merging.py --shared $(SHARED)

fine-tuning: .venv/.dev
	$(BIN)/python benchmarks/fine_tuning.py --shared $(SHARED)

FLIGHT = $(SHARED)/data/flight/test/images
speed: .venv/.dev .venv-peer/.ready
	$(BIN)/python benchmarks/speed.py $(FLIGHT) --peer-python .venv-peer/bin/python
	$(BIN)/python benchmarks/features.py --shared $(SHARED)
	$(BIN)/python benchmarks/archive.py $(FLIGHT)
	$(BIN)/python benchmarks/video.py $(FLIGHT) --peer-python .venv-peer/bin/python
	$(BIN)/python benchmarks/live.py $(FLIGHT)
	$(BIN)/python benchmarks/large_survey.py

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
