name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # PyPI's torch for Linux brings gigabytes of CUDA libraries, which a runner has no room or use for.
      - run: |
          python -m venv .venv
          .venv/bin/pip install torch torchvision --index-url https://download.pytorch.org/whl/cpu
      - run: make test

  windows:
    runs-on: windows-latest
    timeout-minutes: 60
    env:
      DRJIT_LIBLLVM_PATH: C:\Program Files\LLVM\bin\LLVM-C.dll
      OMP_NUM_THREADS: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: if (-not (Test-Path $env:DRJIT_LIBLLVM_PATH)) { choco install llvm --yes --no-progress }
      - run: python -m pip install -e ".[dev]"
      - run: tomatoforge doctor
      # The stand-in for the Unreal editor is a script with a #! line, which Windows cannot start.
      - run: pytest -q -n 2 --dist loadfile --ignore tests/unreal
