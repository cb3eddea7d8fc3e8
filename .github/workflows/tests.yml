name: Tests

on: [push, pull_request]

permissions:
  contents: read

jobs:
  nox:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      BIN: ${{ matrix.os == 'windows-latest' && '.venv/Scripts' || '.venv/bin' }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - shell: bash
        run: python -m venv .venv && "$BIN/pip" install -q -e ".[dev]" && "$BIN/nox"
