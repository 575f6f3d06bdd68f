PYTHON ?= python3
BIN := .venv/bin
SUDO := $(shell [ "$$(id -u)" = 0 ] || echo sudo)
RENDERER_LOADS := $(BIN)/python -c "import tomatoforge.generator.embedded.runtime"

.PHONY: demo test llvm

demo: .venv/train.installed
	@$(MAKE) --no-print-directory llvm
	$(BIN)/tomatoforge demo --out runs/demo

test: .venv/dev.installed
	@$(MAKE) --no-print-directory llvm
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile

.venv/%.installed: pyproject.toml
	[ -x $(BIN)/python ] || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -e ".[$*]"
	touch $@

# The renderer needs libLLVM 15 or newer, unless it has a GPU.
llvm:
	@$(RENDERER_LOADS) 2>/dev/null || { \
	  if command -v apt-get >/dev/null; then \
	    $(SUDO) apt-get update && \
	    $(SUDO) apt-get install -y "$$(apt-cache pkgnames libllvm | grep -Ex 'libllvm[0-9]+(t64)?' | sort -V | tail -n 1)"; \
	  elif command -v brew >/dev/null; then brew install llvm; fi; \
	  $(RENDERER_LOADS); }
